# SPDX-License-Identifier: MIT
# Linux programs that must print in a guest what they print on a real x86 CPU.

NATIVE_FLAGS := -std=gnu11 -D_GNU_SOURCE $(WARNINGS)
NATIVE_PROGRAMS := $(addprefix $(B)/guest-tests/native/,vectors random-code strings remapped-code)

TEST_INPUTS += $(NATIVE_PROGRAMS)
$(call tidy,$(wildcard guest-tests/native/*.c),$(NATIVE_FLAGS))

$(B)/guest-tests/native/vectors: guest-tests/native/vector-forms.S
$(NATIVE_PROGRAMS): $(B)/%: %.c guest-tests/native/native.h
	$(call step,CC)
	$(Q)$(CC) $(NATIVE_FLAGS) -O2 -o $@ $(filter-out %.h,$^)
