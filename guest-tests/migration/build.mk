# SPDX-License-Identifier: MIT
# The guests that test_migration.py migrates and snapshots.

MIGRATION_OUT := $(B)/guest-tests/migration
MIGRATION_INIT_FLAGS := -std=gnu11 $(WARNINGS)

$(call x86_kernel,migration/survival,guest-tests/migration/survival.c guest-tests/migration/sled.S)
$(call x86_kernel,migration/odometer,guest-tests/migration/odometer.c guest-tests/migration/sled.S)

TEST_INPUTS += $(addprefix $(MIGRATION_OUT)/,init power-init echo)
$(call tidy,$(wildcard guest-tests/migration/*init.c),$(MIGRATION_INIT_FLAGS))

$(MIGRATION_OUT)/init: guest-tests/migration/init.c
	$(call step,CC)
	$(Q)$(CC) $(MIGRATION_INIT_FLAGS) -O2 -static -o $@ $<

$(MIGRATION_OUT)/power-init: guest-tests/migration/power-init.c
	$(call step,CC)
	$(Q)$(POWERPC_CROSS)gcc $(MIGRATION_INIT_FLAGS) -O2 -static -o $@ $<

$(MIGRATION_OUT)/echo: guest-tests/migration/echo.S $(wildcard guest-tests/linux/counted/*.h)
	$(call step,AS)
	$(Q)$(CC) -Iguest-tests/linux/counted -nostdlib -static -o $@ $<
