// SPDX-License-Identifier: MIT
/* Counter masks, invert and edge, with each event in the last cycle of its instruction. */
#include "program.h"
#include "test.h"

static bool has_cost_model(void)
{
	return !under_kvm();
}

static uint64_t measure(unsigned int counts, uint64_t bits)
{
	struct event event = { .code = find_event(counts)->code | bits };
	struct counter counter = general_counter(0, &event);

	return program_measure(&mixed_program, &counter, BOTH_RINGS);
}

GUEST_TEST_IF(has_cost_model, a_counter_mask_counts_the_cycles_with_and_without_an_event)
{
	const unsigned int kinds[] = { INSTRUCTIONS, BRANCHES, FAR };
	uint64_t cycles = program_events(&mixed_program, CYCLES, BOTH_RINGS);

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		uint64_t events = program_events(&mixed_program, kinds[i], BOTH_RINGS);

		if (!find_event(kinds[i]))
			continue;
		expect_eq(measure(kinds[i], SELECT_CMASK(1)), events, "at least 1");
		expect_eq(measure(kinds[i], SELECT_CMASK(2)), 0, "at least 2");
		expect_eq(measure(kinds[i], SELECT_CMASK(1) | SELECT_INVERT), cycles - events,
			  "fewer than 1");
		expect_eq(measure(kinds[i], SELECT_CMASK(16) | SELECT_INVERT), cycles,
			  "fewer than 16");
		expect_eq(measure(kinds[i], SELECT_CMASK(1) | SELECT_EDGE), events, "edges");
	}
}
