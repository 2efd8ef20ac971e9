// SPDX-License-Identifier: MIT
/* The total of every event over every program, and what a read sees. */
#include "program.h"
#include "test.h"

static void check_event(const struct program *program, const struct event *event, unsigned int pmc)
{
	for (unsigned int states = 0; states <= BOTH_STATES; states++) {
		program_run(program,
			    &(struct setup){
				    .mmcr0 = freeze_all_but(states) | (pmc <= 4 ? MMCR0_FC56 : 0),
				    .mmcr1 = mmcr1_for(pmc, event->code),
			    });
		expect_eq(mfspr(PMC(pmc)), program_events(program, event->counts, states),
			  "%s: event %#x on PMC%u in %s", program->name, event->code, pmc,
			  states_name(states));
	}
}

GUEST_TEST(each_event_alone_counts_each_program_exactly)
{
	for (const struct program *program = NULL; (program = next_program(program));) {
		for (const struct event *event = NULL; (event = next_event(event));)
			check_event(program, event, EVENT_PMC(event->code) ?: 3);
	}
}

GUEST_TEST(an_event_that_names_no_pmc_counts_on_any_of_the_four)
{
	for (const struct event *event = NULL; (event = next_event(event));) {
		for (unsigned int pmc = 1; pmc <= 4 && !EVENT_PMC(event->code); pmc++)
			check_event(&mixed_program, event, pmc);
	}
}

GUEST_TEST(six_counters_count_at_once_from_their_own_values)
{
	struct setup setup = { .mmcr1 = usual_mmcr1() };

	for_each_pmc(pmc)
		setup.pmc[pmc] = pmc * 0x1000000;
	for (const struct program *program = NULL; (program = next_program(program));) {
		program_run(program, &setup);
		for_each_pmc(pmc)
			expect_eq(mfspr(PMC(pmc)) - setup.pmc[pmc],
				  program_events(program, usual_counts[pmc], BOTH_STATES),
				  "%s: PMC%u", program->name, pmc);
	}
}

/* 0x200f4 is run cycles, but 0x100f4 is floating-point operations. */
GUEST_TEST(a_selector_means_what_its_pmc_makes_of_it)
{
	program_run(&mixed_program, &(struct setup){ .mmcr1 = mmcr1_for(1, PM_RUN_CYC) });
	expect_eq(mfspr(PMC(1)), 0, "selector 0xf4 on PMC1");
	for (unsigned int pmc = 2; pmc <= 4; pmc++)
		expect_eq(mfspr(PMC(pmc)), 0, "PMC%u, with no event", pmc);
}

GUEST_TEST(a_counter_wraps_at_32_bits)
{
	struct setup setup = { .mmcr1 = usual_mmcr1() };

	for_each_pmc(pmc)
		setup.pmc[pmc] = -3;
	program_run(&mixed_program, &setup);
	for_each_pmc(pmc)
		expect_eq(mfspr(PMC(pmc)),
			  program_events(&mixed_program, usual_counts[pmc], BOTH_STATES) - 3,
			  "PMC%u", pmc);
}

GUEST_TEST(a_read_sees_what_came_before_it_and_a_write_counts_itself)
{
	uint64_t first, second, after_write;

	asm volatile("mtspr %[mmcr0], %[go]; mfspr %0, %[pmc5]; nop; nop; mfspr %1, %[pmc5];"
		     "mtspr %[pmc5], %[value]; mfspr %2, %[pmc5]"
		     : "=&r"(first), "=&r"(second), "=&r"(after_write)
		     : [mmcr0] "i"(MMCR0), [pmc5] "i"(PMC(5)), [go] "r"(0), [value] "r"(1000));
	expect_eq(first, 1, "just after the mtspr that unfreezes");
	expect_eq(second, 4, "after that read and two more instructions");
	expect_eq(after_write, 1001, "just after a write of 1000");
}

GUEST_TEST(a_new_event_counts_on_from_the_old_value)
{
	mtspr(MMCR1, mmcr1_for(1, PM_INST_CMPL));
	asm volatile("mtspr %0, %2; nop; nop; mtspr %1, %3; nop; mtspr %0, %4"
		     :
		     : "i"(MMCR0), "i"(MMCR1), "r"(0), "r"(mmcr1_for(1, PM_CYC)), "r"(MMCR0_FC));
	expect_eq(mfspr(PMC(1)), 3 + COST_SPR + 1, "3 instructions, then the cycles of 2");
}
