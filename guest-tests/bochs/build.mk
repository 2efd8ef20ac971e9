# SPDX-License-Identifier: MIT
# What host/tests/support/intel_rig.py boots.

TEST_INPUTS += $(B)/guest-tests/bochs/boot-sector

$(B)/guest-tests/bochs/boot-sector: guest-tests/bochs/boot-sector.S
	$(call step,AS)
	$(Q)$(CC) -c -o $@.o $<
	$(Q)$(LD) -Ttext=0x7c00 --oformat=binary -o $@ $@.o
