# SPDX-License-Identifier: MIT
# The example VMM, and the tests' probe of KVM. host/sources/build.mk builds the front end.

EXAMPLE_FLAGS := -std=c11 -D_GNU_SOURCE -Iinclude -iquote host $(WARNINGS)

EXTRAS += $(B)/examples/kvm-vmm
TEST_INPUTS += $(B)/tests/kvm-lacks
$(call tidy,$(wildcard host/kvm/example/*.c host/tests/kvm/*.c),$(EXAMPLE_FLAGS))

$(B)/examples/kvm-vmm: $(wildcard host/kvm/example/*.[ch]) $(LIBVPMU_HOST)
	$(call step,CC)
	$(Q)$(CC) $(EXAMPLE_FLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^) $(LIBVPMU_HOST_LIBS)

$(B)/tests/kvm-lacks: host/tests/kvm/lacks.c
	$(call step,CC)
	$(Q)$(CC) $(EXAMPLE_FLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $<
