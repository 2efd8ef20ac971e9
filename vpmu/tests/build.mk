# SPDX-License-Identifier: MIT
# The engine's tests: each test-*.c is a program, built with the engine under the sanitizers.

SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
HARNESS := $(B)/obj/kselftest/kselftest_harness.h
UNIT_SOURCES := $(wildcard vpmu/tests/test-*.c)
UNIT_FLAGS := -std=gnu11 -Iinclude -iquote vpmu -isystem $(dir $(HARNESS)) $(WARNINGS)
UNIT_RIGS := $(wildcard vpmu/tests/*rig.c)
UNIT_SUPPORT := $(patsubst %.c,$(B)/obj/sanitized/%.o,$(ENGINE_SOURCES) $(UNIT_RIGS))

TEST_INPUTS += $(UNIT_SOURCES:vpmu/tests/%.c=$(B)/tests/engine/%)
$(call tidy,$(UNIT_SOURCES) $(UNIT_RIGS),$(UNIT_FLAGS))
.SECONDARY: $(UNIT_SUPPORT)

$(HARNESS): scripts/fetch-kselftest
	$(Q)scripts/fetch-kselftest $(@D)

$(B)/obj/sanitized/%.o: %.c
	$(call step,CC)
	$(Q)$(CC) $(ENGINE_FLAGS) $(SANITIZE) -MMD -MP -c -o $@ $<

$(B)/tests/engine/test-events: UNIT_LIBS := -lpfm
$(addprefix $(B)/tests/engine/test-,state context-saved power shared recording top-down): UNIT_LIBS := -lz
$(B)/tests/engine/test-sums: UNIT_LIBS := -Wl,--wrap=vpmu_base_event

$(B)/tests/engine/%: vpmu/tests/%.c $(UNIT_SUPPORT) $(HARNESS)
	$(call step,CC)
	$(Q)$(CC) $(UNIT_FLAGS) $(SANITIZE) -MMD -MP -MF $@.d -o $@ $< $(UNIT_SUPPORT) $(UNIT_LIBS)

# The test that has threads, again under ThreadSanitizer, which does not mix with the others.
RACE_FLAGS := -O1 -g -fsanitize=thread
TEST_INPUTS += $(B)/tests/races/test-context

$(B)/obj/races/%.o: %.c
	$(call step,CC)
	$(Q)$(CC) $(ENGINE_FLAGS) $(RACE_FLAGS) -MMD -MP -c -o $@ $<

$(B)/tests/races/test-context: vpmu/tests/test-context.c $(subst /sanitized/,/races/,$(UNIT_SUPPORT)) \
		$(HARNESS)
	$(call step,CC)
	$(Q)$(CC) $(UNIT_FLAGS) $(RACE_FLAGS) -MMD -MP -MF $@.d -o $@ $< $(filter %.o,$^)

TEST_INPUTS += $(B)/tests/long-count
$(call tidy,vpmu/tests/long-count.c,$(UNIT_FLAGS))

$(B)/tests/long-count: $(addprefix vpmu/tests/,long-count.c core-rig.c rig.c) \
		$(wildcard vpmu/tests/*rig.h) $(ENGINE_SOURCES:%.c=$(B)/obj/%.o)
	$(call step,CC)
	$(Q)$(CC) $(UNIT_FLAGS) $(CFLAGS) -o $@ $(filter-out %.h,$^)
