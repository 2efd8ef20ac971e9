# SPDX-License-Identifier: MIT
# Programs that test how a guest sees the host's files.

RANDOM_OPERATIONS_SOURCES := $(addprefix guest-tests/linux/files/,random-operations.c \
	attributes.c choices.c contents.c describe.c descriptors.c mappings.c names.c)
RANDOM_OPERATIONS_FLAGS := $(LINUX_C_FLAGS) -D_GNU_SOURCE
RANDOM_OPERATIONS := $(LINUX_OUT)/files/random-operations
POWERPC_RANDOM_OPERATIONS := $(LINUX_OUT)/files/powerpc/random-operations

TEST_INPUTS += $(RANDOM_OPERATIONS) $(POWERPC_RANDOM_OPERATIONS)
$(call tidy,$(RANDOM_OPERATIONS_SOURCES),$(RANDOM_OPERATIONS_FLAGS))

$(RANDOM_OPERATIONS): $(RANDOM_OPERATIONS_SOURCES) guest-tests/linux/files/operations.h
	$(call step,CC)
	$(Q)$(CC) $(RANDOM_OPERATIONS_FLAGS) -O2 -static -o $@ $(filter %.c,$^)

$(POWERPC_RANDOM_OPERATIONS): $(RANDOM_OPERATIONS_SOURCES) guest-tests/linux/files/operations.h
	$(call step,CC)
	$(Q)$(POWERPC_CROSS)gcc $(RANDOM_OPERATIONS_FLAGS) -O2 -static -o $@ $(filter %.c,$^)
