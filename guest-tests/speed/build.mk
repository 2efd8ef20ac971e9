# SPDX-License-Identifier: MIT
# What scripts/bench_speed.py runs, besides Debian's programs.

SPEED_FLAGS := -std=gnu11 $(WARNINGS)

TEST_INPUTS += $(B)/guest-tests/speed/scalar-float
$(call tidy,guest-tests/speed/scalar-float.c,$(SPEED_FLAGS))

$(B)/guest-tests/speed/scalar-float: guest-tests/speed/scalar-float.c
	$(call step,CC)
	$(Q)$(CC) $(SPEED_FLAGS) -O2 -o $@ $< -lm
