# SPDX-License-Identifier: MIT
# The example VMM, and the benchmark that is built on it. host/sources/build.mk builds the front end.

EXAMPLE_VMM := $(B)/examples/kvm-vmm
KVM_BENCH := $(B)/tests/kvm-bench
EXAMPLE_PARTS := $(addprefix host/kvm/example/,machine.c machine.h pmu.c pmu.h)
EXAMPLE_FLAGS := -std=c11 -D_GNU_SOURCE -Iinclude -iquote host $(WARNINGS)

PRODUCT += $(EXAMPLE_VMM)
TEST_INPUTS += $(KVM_BENCH)
$(call tidy,$(wildcard host/kvm/example/*.c host/tests/kvm/*.c),$(EXAMPLE_FLAGS))

$(EXAMPLE_VMM): host/kvm/example/main.c
$(KVM_BENCH): host/tests/kvm/bench.c

$(EXAMPLE_VMM) $(KVM_BENCH): $(EXAMPLE_PARTS) $(LIBVPMU_HOST)
	$(call step,CC)
	$(Q)$(CC) $(EXAMPLE_FLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^) $(LIBVPMU_HOST_LIBS)

TEST_INPUTS += $(B)/tests/kvm-lacks
$(B)/tests/kvm-lacks: host/tests/kvm/lacks.c
	$(call step,CC)
	$(Q)$(CC) $(EXAMPLE_FLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $<

.PHONY: bench-kvm
bench-kvm: $(KVM_BENCH) $(B)/guest-tests/x86/kvm/accesses
	$(Q)$^
