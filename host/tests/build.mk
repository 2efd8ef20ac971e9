# SPDX-License-Identifier: MIT
# The fuzzers. `make check` gives each a short seeded run, and `make fuzz` a long one.

FUZZ_SECONDS ?= 600
FUZZERS := registers state context script control profile symbols events geometry core baseline \
	suite files
FUZZ_FLAGS = -std=gnu11 -D_GNU_SOURCE -Iinclude -Ivpmu -I$(B)/obj/vpmu -iquote host $(CLI_INCLUDES) \
	$(WARNINGS)
FUZZ_ENGINE := $(ENGINE_SOURCES:%.c=$(B)/obj/fuzz/%.o)
FUZZ_BASE := $(patsubst %.c,$(B)/obj/fuzz/%.o,$(wildcard host/base/*.c))
FUZZ_SEEDS_state := vpmu/tests/states
FUZZ_SEEDS_context := vpmu/tests/contexts
FUZZ_SEEDS_script := host/tests/scripts
FUZZ_SEEDS_profile := host/tests/stored/profiles host/tests/fuzz/profiles
FUZZ_SEEDS_events := host/tests/fuzz/event-names
FUZZ_SEEDS_geometry := vpmu/tests/geometries
FUZZ_SEEDS_core := vpmu/cores
FUZZ_SEEDS_baseline := host/tests/stored/baselines
FUZZ_SEEDS_suite := host/tests/fuzz/suites
# It is too slow to wait for libFuzzer to allow longer inputs.
FUZZ_OPTIONS_files := -len_control=0

TEST_INPUTS += $(FUZZERS:%=$(B)/tests/fuzz/%)
$(call tidy,$(wildcard vpmu/tests/fuzz-*.c host/tests/fuzz/fuzz-*.c),$(FUZZ_FLAGS))

$(B)/obj/fuzz/%.o: %.c
	$(call step,CC)
	$(Q)clang $(FUZZ_FLAGS) $(SANITIZE) -fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<

$(B)/tests/fuzz/registers: $(addprefix $(B)/obj/fuzz/vpmu/tests/,fuzz-registers.o rig.o)
$(B)/tests/fuzz/state: $(addprefix $(B)/obj/fuzz/vpmu/tests/,fuzz-state.o rig.o)
$(B)/tests/fuzz/context: $(addprefix $(B)/obj/fuzz/vpmu/tests/,fuzz-context.o context-rig.o rig.o)
$(B)/tests/fuzz/script: \
	$(patsubst %.c,$(B)/obj/fuzz/%.o,host/tests/fuzz/fuzz-script.c $(filter-out host/lab/repro%,$(wildcard host/lab/*.c))) \
	$(FUZZ_BASE)
$(B)/tests/fuzz/control: $(patsubst %.c,$(B)/obj/fuzz/%.o,host/tests/fuzz/fuzz-control.c \
	$(MONITOR_SOURCES) host/kvm/paging.c host/sources/config.c host/sources/error.c)
$(B)/tests/fuzz/profile $(B)/tests/fuzz/symbols: $(B)/tests/fuzz/%: \
	$(B)/obj/fuzz/host/tests/fuzz/fuzz-%.o $(patsubst %.c,$(B)/obj/fuzz/%.o,$(wildcard host/profile/*.c host/profile/*/*.c) \
	$(ARCH_SOURCES)) $(FUZZ_BASE)
$(B)/tests/fuzz/events: $(FUZZ_BASE) $(patsubst %.c,$(B)/obj/fuzz/%.o,host/tests/fuzz/fuzz-events.c \
	$(filter-out %/event-spelling.c,$(wildcard host/events/*.c)))
$(B)/tests/fuzz/geometry: $(B)/obj/fuzz/vpmu/tests/fuzz-geometry.o
$(B)/tests/fuzz/core: $(addprefix $(B)/obj/fuzz/vpmu/tests/,fuzz-core.o timing-rig.o rig.o)
$(B)/tests/fuzz/baseline: \
	$(patsubst %,$(B)/obj/fuzz/host/%.o,tests/fuzz/fuzz-baseline bench/baseline-file) $(FUZZ_BASE)
$(B)/tests/fuzz/suite: \
	$(patsubst %,$(B)/obj/fuzz/host/%.o,tests/fuzz/fuzz-suite bench/suite bench/spread) $(FUZZ_BASE)
$(B)/tests/fuzz/files: \
	$(patsubst %.c,$(B)/obj/fuzz/%.o,$(wildcard host/tests/fuzz/fuzz-files*.c) $(FILES_SOURCES))

$(FUZZERS:%=$(B)/tests/fuzz/%): $(FUZZ_ENGINE)
	$(call step,LD)
	$(Q)clang $(SANITIZE) -fsanitize=fuzzer -o $@ $^ $(CLI_LIBS) -lz

# What a fuzzer learns, and any input that it fails on, stay beside it.
.PHONY: $(FUZZERS:%=fuzz-%)
$(FUZZERS:%=fuzz-%): fuzz-%: $(B)/tests/fuzz/%
	@printf '  %-7s %s\n' FUZZ "$*, for $(FUZZ_SECONDS) s"; mkdir -p $<.corpus
	$(Q)$< -max_total_time=$(FUZZ_SECONDS) -timeout=60 -max_len=4096 -artifact_prefix=$<. \
		$(FUZZ_OPTIONS_$*) $<.corpus $(FUZZ_SEEDS_$*) 2>$<.log || { tail -n 60 $<.log; exit 1; }
	@printf '  %-7s %s: %s\n' FUZZ $* "$$(tail -n 1 $<.log)"

# GLib's own allocator would hide its lists and tables from the sanitizers.
fuzz-files: export G_SLICE := always-malloc

# A stand-in for a VMM, for the SMT policies.
FAKE_VCPU_FLAGS := -std=c11 -D_GNU_SOURCE -Iinclude $(WARNINGS)

TEST_INPUTS += $(B)/tests/sources/fake-vcpu
$(call tidy,host/tests/events/library-events.c,-std=c11 $(WARNINGS))
$(call tidy,host/tests/sources/fake-vcpu.c,$(FAKE_VCPU_FLAGS))

$(B)/tests/sources/fake-vcpu: host/tests/sources/fake-vcpu.c $(LIBVPMU_HOST)
	$(call step,CC)
	$(Q)$(CC) $(FAKE_VCPU_FLAGS) $(CFLAGS) -MMD -MP -MF $@.d -o $@ $< $(LIBVPMU_HOST_LIBS)

# The x86 decoder is built into QEMU, and here into its tests, under the sanitizers.
DECODER_SOURCES := $(wildcard host/arch/x86/decode/*.c)
DECODER_FLAGS := -std=c11 -Iinclude -iquote host $(WARNINGS)
DECODER_OBJECTS := $(DECODER_SOURCES:%.c=$(B)/obj/sanitized/%.o)
DECODER_TESTS := $(wildcard host/tests/decode/test-*.c)
DECODER_TEST_FLAGS := $(UNIT_FLAGS) -iquote host

TEST_INPUTS += $(DECODER_TESTS:host/%.c=$(B)/%)
$(call tidy,$(DECODER_SOURCES),$(DECODER_FLAGS))
$(call tidy,$(DECODER_TESTS),$(DECODER_TEST_FLAGS))

$(DECODER_OBJECTS): $(B)/obj/sanitized/%.o: %.c
	$(call step,CC)
	$(Q)$(CC) $(DECODER_FLAGS) $(SANITIZE) -MMD -MP -c -o $@ $<

$(B)/tests/decode/%: host/tests/decode/%.c $(DECODER_OBJECTS) $(HARNESS)
	$(call step,CC)
	$(Q)$(CC) $(DECODER_TEST_FLAGS) $(SANITIZE) -MMD -MP -MF $@.d -o $@ $< $(DECODER_OBJECTS) -lZydis

# The parts of `vpmu calibrate` that time nothing.
FITTING_FLAGS = $(UNIT_FLAGS) -iquote host $(CLI_INCLUDES)

TEST_INPUTS += $(addprefix $(B)/tests/calibrate/test-,fitting base)
$(call tidy,$(wildcard host/tests/calibrate/test-*.c),$(FITTING_FLAGS))

$(B)/tests/calibrate/test-fitting: host/tests/calibrate/test-fitting.c host/calibrate/curve.c \
		host/calibrate/setting.c $(wildcard host/calibrate/*.h) $(HARNESS)
	$(call step,CC)
	$(Q)$(CC) $(FITTING_FLAGS) $(SANITIZE) -o $@ $(filter %.c,$^) $$(pkgconf --libs glib-2.0) -lm

$(B)/tests/calibrate/test-base: host/tests/calibrate/test-base.c host/calibrate/x86/cpu.c \
		host/calibrate/x86/cpu.h host/calibrate/bench.h $(UNIT_SUPPORT) $(HARNESS)
	$(call step,CC)
	$(Q)$(CC) $(FITTING_FLAGS) $(SANITIZE) -o $@ $(filter %.c %.o,$^) $$(pkgconf --libs glib-2.0)
