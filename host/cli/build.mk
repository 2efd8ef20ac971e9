# SPDX-License-Identifier: MIT
# The vpmu command, and the kernels and the perf that its guests run.

# The other files in an architecture's folder are for libvpmu-host and the guest's init.
ARCH_SOURCES := $(wildcard host/arch/*.c) $(filter-out %/view.c %/unwind.c %/frame.c %/agent.c,\
	$(wildcard host/arch/*/*.c))
CLI_SOURCES := $(wildcard $(patsubst %,host/%/*.c,cli bench bench/harnesses calibrate calibrate/x86 \
	measure selftest lab profile profile/* events vm base)) \
	$(ARCH_SOURCES)
CLI_LIBS = $$(pkgconf --libs $(CLI_PACKAGES)) -lm -lpfm -lZydis -liberty
CLI_PACKAGES := glib-2.0 libkmod libarchive libdw libbpf json-c ncursesw zlib
CLI_FLAGS := -std=c11 -D_GNU_SOURCE -Iinclude -iquote host $(WARNINGS)
CLI_INCLUDES = $(patsubst -I%,-isystem%,$(shell pkgconf --cflags-only-I $(CLI_PACKAGES) 2>/dev/null))
KERNELS := $(B)/share/vpmu/kernels
FETCHERS := $(addprefix $(B)/share/vpmu/scripts/,fetch-guest fetch-kernel lib/common.sh \
	lib/debian.sh lib/licences.sh)
GUEST_PERF := $(B)/share/vpmu/perf/bin/perf
NEWEST := $(B)/tests/newest
POWER_GUEST := $(addprefix $(B)/share/vpmu/ppc64el/,root kernels/6.1 kernels/6.12)

PRODUCT += $(B)/bin/vpmu $(KERNELS)/6.12/release $(GUEST_PERF) $(FETCHERS)
EXTRAS += $(KERNELS)/6.1/release
TEST_INPUTS += $(POWER_GUEST) $(NEWEST)/kernel/release $(NEWEST)/perf/bin/perf
$(call tidy,$(CLI_SOURCES),$(CLI_FLAGS) $(CLI_INCLUDES))

$(CLI_SOURCES:%.c=$(B)/obj/%.o): $(B)/obj/%.o: %.c
	$(call step,CC)
	$(Q)$(CC) $(CLI_FLAGS) $(CLI_INCLUDES) $(CFLAGS) -MMD -MP -c -o $@ $<

$(patsubst %,$(B)/obj/%/profile/views/embedded.o,host fuzz/host): \
	$(wildcard host/profile/views/*.js host/profile/views/*.css)

$(B)/obj/host/bench/harnesses/pytest.o: host/bench/harnesses/vpmu_bench.py

$(B)/bin/vpmu: $(CLI_SOURCES:%.c=$(B)/obj/%.o) $(B)/obj/host/agent/link.o \
		$(B)/obj/host/agent/modes.o $(LIBVPMU_HOST)
	$(call step,LD)
	$(Q)$(CC) $(LDFLAGS) -o $@ $(filter %.o,$^) $(LIBVPMU_HOST_LIBS) $(CLI_LIBS)

$(KERNELS)/%/release: scripts/fetch-kernel
	$(call step,KERNEL)
	$(Q)scripts/fetch-kernel $* $(@D)

$(NEWEST)/kernel/release: scripts/fetch-kernel
	$(call step,KERNEL)
	$(Q)scripts/fetch-kernel newest $(@D)

$(GUEST_PERF) $(NEWEST)/perf/bin/perf: %/bin/perf: scripts/fetch-perf
	$(call step,PERF)
	$(Q)scripts/fetch-perf $* $(if $(filter $(NEWEST)/%,$@),newest)

$(FETCHERS): $(B)/share/vpmu/%: %
	$(call step,COPY)
	$(Q)cp $< $@

# vpmu would fetch these on first use. The script runs each time, as the links' targets may be old.
.PHONY: power-guest $(POWER_GUEST)
power-guest: $(POWER_GUEST)

$(POWER_GUEST): $(B)/share/vpmu/ppc64el/%:
	$(Q)mkdir -p $(@D) && part=$$(scripts/fetch-guest ppc64el $*) && ln -sfn "$$part" $@
