# SPDX-License-Identifier: MIT
# The program that `vpmu doctor --selftest` runs in its guest. Static, so that it needs no files.

COUNTED_FILES := $(wildcard host/counted/*.[ch])

PRODUCT += $(B)/share/vpmu/selftest
EXTRAS += $(B)/share/vpmu/ppc64el/selftest
$(call tidy,$(filter %.c,$(COUNTED_FILES)),$(AGENT_FLAGS))

$(B)/share/vpmu/selftest: $(COUNTED_FILES) host/arch/x86/counted.S
	$(call step,CC)
	$(Q)$(CC) $(AGENT_FLAGS) $(CFLAGS) $(LDFLAGS) -static -s -o $@ $(filter-out %.h,$^)

$(B)/share/vpmu/ppc64el/selftest: $(COUNTED_FILES) host/arch/power/counted.S
	$(call step,CC)
	$(Q)$(POWERPC_CROSS)gcc $(AGENT_FLAGS) -O2 -static -s -o $@ $(filter-out %.h,$^)
