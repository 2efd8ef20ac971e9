# SPDX-License-Identifier: MIT
# Linux's POWER PMU selftests, from Debian's kernel source. Their own makefiles would compile the
# shared files again for each program.

SELFTESTS := $(B)/guest-tests/selftests
SELFTEST_SOURCE := $(dir $(HARNESS))powerpc
SELFTEST_OBJ := $(B)/obj/selftests
SELFTEST_CC = $(POWERPC_CROSS)gcc -std=gnu99 -O2 -DGIT_VERSION='"debian"' -I$(SELFTEST_SOURCE)/include
SELFTEST_SHARED := $(patsubst %,$(SELFTEST_OBJ)/%.o,harness.c utils.c pmu/event.c pmu/lib.c pmu/loop.S) \
	$(SELFTEST_OBJ)/patience.o
SELFTEST_EBB := $(patsubst %,$(SELFTEST_OBJ)/pmu/ebb/%.o,ebb.c ebb_handler.S trace.c busy_loop.S)
SELFTEST_LINK = $(SELFTEST_CC) -no-pie -Wl,--wrap=alarm,--wrap=sleep $(SELFTEST_SHARED)

TEST_INPUTS += $(SELFTESTS)/count_instructions $(SELFTESTS)/ebb
$(call tidy,guest-tests/selftests/patience.c,-std=gnu11 $(WARNINGS))
.SECONDARY: $(SELFTEST_SHARED) $(SELFTEST_EBB)

$(SELFTEST_OBJ)/patience.o: guest-tests/selftests/patience.c
	$(call step,CC)
	$(Q)$(SELFTEST_CC) $(WARNINGS) -c -o $@ $<

$(SELFTEST_OBJ)/%.o: $(HARNESS)
	$(call step,CC)
	$(Q)$(SELFTEST_CC) -c -o $@ $(SELFTEST_SOURCE)/$*

$(SELFTESTS)/count_instructions: $(SELFTEST_SHARED)
	$(call step,CC)
	$(Q)$(SELFTEST_LINK) -o $@ $(SELFTEST_SOURCE)/pmu/$(@F).c

# Which tests there are is known only once they are unpacked.
$(SELFTESTS)/ebb: $(SELFTEST_SHARED) $(SELFTEST_EBB)
	$(call step,CC)
	$(Q)rm -rf $@ $@.partial && mkdir $@.partial
	$(Q)for source in $(SELFTEST_SOURCE)/pmu/ebb/*_test.c; do \
		$(SELFTEST_LINK) $(SELFTEST_EBB) -o $@.partial/$$(basename $$source .c) $$source || exit; \
	done
	$(Q)mv $@.partial $@
