# SPDX-License-Identifier: MIT
# libvpmu, the engine.

ENGINE_SOURCES := $(sort $(shell find vpmu -name '*.c' ! -path 'vpmu/tests/*'))
ENGINE_FLAGS := -std=c11 -Iinclude -Ivpmu -I$(B)/obj/vpmu $(WARNINGS)
BUILT_IN_CORES := $(B)/obj/vpmu/built-in-cores.inc
LIBVPMU := $(B)/lib/libvpmu.so
# How a program in $(B)/bin links with it.
LIBVPMU_LIBS := -L$(B)/lib -lvpmu -Wl,-rpath,'$$ORIGIN/../lib'
# The same for the library that host/sources/build.mk builds on it.
LIBVPMU_HOST := $(B)/lib/libvpmu-host.so
LIBVPMU_HOST_LIBS := -lvpmu-host $(LIBVPMU_LIBS)

PRODUCT += $(LIBVPMU) $(LIBVPMU:.so=.a)
$(call tidy,$(ENGINE_SOURCES),$(ENGINE_FLAGS))

# A row for each core, with its name and the text of its file. The folder changes when one goes.
$(BUILT_IN_CORES): $(sort $(wildcard vpmu/cores/*.core)) vpmu/cores
	$(call step,GEN)
	$(Q)for file in $(filter %.core,$^); do \
		echo "{ \"$$(basename $$file .core)\"," && \
		sed '/SPDX/d; s/[\\"]/\\&/g; s/.*/"&\\n"/' $$file && echo '},' || exit; \
	done >$@

$(patsubst %,$(B)/obj/%/timing/core-file.o,vpmu sanitized/vpmu races/vpmu fuzz/vpmu): $(BUILT_IN_CORES)
tidy/vpmu/timing/core-file.c: $(BUILT_IN_CORES)

# See take_step(). Unaligned, its loop ran up to 40% slower at some addresses than at others.
$(B)/obj/vpmu/timing/run.o: ENGINE_FLAGS += -fno-jump-tables -fno-tree-vectorize -falign-functions=64

$(B)/obj/vpmu/%.o: vpmu/%.c
	$(call step,CC)
	$(Q)$(CC) $(ENGINE_FLAGS) $(CFLAGS) -fPIC -fno-semantic-interposition -MMD -MP -c -o $@ $<

$(LIBVPMU).0: $(ENGINE_SOURCES:%.c=$(B)/obj/%.o) vpmu/libvpmu.map
	$(call step,LD)
	$(Q)$(CC) $(LDFLAGS) -shared -Wl,-soname,$(@F),--version-script=vpmu/libvpmu.map,-z,defs \
		-o $@ $(filter %.o,$^)

$(LIBVPMU): $(LIBVPMU).0
	$(Q)ln -sf $(<F) $@

$(LIBVPMU:.so=.a): $(ENGINE_SOURCES:%.c=$(B)/obj/%.o)

# An archive holds one object, so that all names but the API's can be local to it.
$(B)/lib/%.a:
	$(call step,AR)
	$(Q)$(CC) -r -o $(B)/obj/$*.o $^
	$(Q)objcopy --wildcard --keep-global-symbol='vpmu_*' $(B)/obj/$*.o
	$(Q)rm -f $@ && $(AR) rcsD $@ $(B)/obj/$*.o
