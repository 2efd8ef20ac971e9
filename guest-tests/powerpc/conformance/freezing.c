// SPDX-License-Identifier: MIT
/* Every way to stop a counter. */
#include "program.h"
#include "test.h"

/* Sets of counters. */
#define ALL 0x7eU
#define FIRST_FOUR 0x1eU
#define LAST_TWO 0x60U

/* The frozen counters must count in the states that are left to them, the others in both. */
static void check(const struct program *program, struct setup setup, unsigned int frozen,
		  unsigned int states_left)
{
	setup.mmcr1 = usual_mmcr1();
	program_run(program, &setup);
	for_each_pmc(pmc)
		expect_eq(mfspr(PMC(pmc)),
			  program_events(program, usual_counts[pmc],
					 frozen & BIT(pmc) ? states_left : BOTH_STATES),
			  "PMC%u with MMCR0 %#lx, MMCR2 %#lx, PMM %d, run latch %d", pmc,
			  setup.mmcr0, setup.mmcr2, setup.marked, !setup.waiting);
}

GUEST_TEST(mmcr0_freezes_all_counters_or_a_group)
{
	check(&mixed_program, (struct setup){ .mmcr0 = MMCR0_FC }, ALL, 0);
	check(&mixed_program, (struct setup){ .mmcr0 = MMCR0_FC14 }, FIRST_FOUR, 0);
	check(&mixed_program, (struct setup){ .mmcr0 = MMCR0_FC56 }, LAST_TWO, 0);
}

GUEST_TEST(mmcr0_freezes_by_privilege)
{
	check(&mixed_program, (struct setup){ .mmcr0 = MMCR0_FCS }, ALL, PROBLEM);
	check(&mixed_program, (struct setup){ .mmcr0 = MMCR0_FCP }, ALL, SUPERVISOR);
	/* A guest is never in hypervisor state. */
	check(&mixed_program, (struct setup){ .mmcr0 = MMCR0_FCH }, 0, 0);
}

GUEST_TEST(mmcr2_freezes_each_counter_by_privilege)
{
	for_each_pmc(pmc) {
		uint64_t supervisor = MMCR2_FIELD(pmc, MMCR2_FCS);
		uint64_t problem = MMCR2_FIELD(pmc, MMCR2_FCP);

		check(&mixed_program, (struct setup){ .mmcr2 = supervisor }, BIT(pmc), PROBLEM);
		check(&mixed_program, (struct setup){ .mmcr2 = problem }, BIT(pmc), SUPERVISOR);
		check(&mixed_program, (struct setup){ .mmcr2 = supervisor | problem }, BIT(pmc), 0);
		check(&mixed_program, (struct setup){ .mmcr2 = MMCR2_FIELD(pmc, MMCR2_FCH) }, 0, 0);
	}
}

static void check_mark(struct setup setup, bool freezing_mark, unsigned int counters)
{
	setup.marked = freezing_mark;
	check(&supervisor_program, setup, counters, 0);
	setup.marked = !freezing_mark;
	check(&supervisor_program, setup, 0, 0);
}

GUEST_TEST(the_mark_freezes_as_mmcr0_and_mmcr2_say)
{
	check_mark((struct setup){ .mmcr0 = MMCR0_FCM1 }, true, ALL);
	check_mark((struct setup){ .mmcr0 = MMCR0_FCM0 }, false, ALL);
	for_each_pmc(pmc) {
		check_mark((struct setup){ .mmcr2 = MMCR2_FIELD(pmc, MMCR2_FCM1) }, true, BIT(pmc));
		check_mark((struct setup){ .mmcr2 = MMCR2_FIELD(pmc, MMCR2_FCM0) }, false,
			   BIT(pmc));
	}
}

/* Only the branch at the vector runs unmarked, and then the mtmsrd that puts the mark back. */
GUEST_TEST(an_interrupt_clears_the_mark_and_rfid_carries_it)
{
	struct setup setup = { .mmcr0 = MMCR0_FCM1, .mmcr1 = usual_mmcr1(), .marked = true };

	program_run(&mixed_program, &setup);
	expect_eq(mfspr(PMC(2)), 1, "unmarked branches");
	setup.mmcr0 = MMCR0_FCM0 | MMCR0_FCS;
	program_run(&mixed_program, &setup);
	expect_eq(mfspr(PMC(1)), program_events(&mixed_program, INSTRUCTIONS, PROBLEM),
		  "marked instructions in problem state");
}

GUEST_TEST(pmc5_and_pmc6_need_the_run_latch_unless_c56run_is_set)
{
	check(&mixed_program, (struct setup){ .waiting = true }, LAST_TWO, 0);
	check(&mixed_program, (struct setup){ .mmcr0 = MMCR0_C56RUN, .waiting = true }, 0, 0);
	check(&mixed_program, (struct setup){ .mmcr0 = MMCR0_C56RUN }, 0, 0);
}

GUEST_TEST(run_events_need_the_run_latch)
{
	program_run(&mixed_program,
		    &(struct setup){
			    .mmcr0 = MMCR0_C56RUN,
			    .mmcr1 = mmcr1_for(2, PM_RUN_CYC) | mmcr1_for(4, PM_RUN_INST_CMPL),
			    .waiting = true,
		    });
	expect_eq(mfspr(PMC(2)), 0, "run cycles");
	expect_eq(mfspr(PMC(4)), 0, "run instructions");
}

GUEST_TEST(the_wait_bits_freeze_while_the_run_latch_is_off)
{
	check(&mixed_program, (struct setup){ .mmcr0 = MMCR0_FCWAIT }, 0, 0);
	check(&mixed_program, (struct setup){ .mmcr0 = MMCR0_FCWAIT, .waiting = true }, ALL, 0);
	for_each_pmc(pmc) {
		struct setup setup = { .mmcr0 = MMCR0_C56RUN,
				       .mmcr2 = MMCR2_FIELD(pmc, MMCR2_FCWAIT) };

		check(&mixed_program, setup, 0, 0);
		setup.waiting = true;
		check(&mixed_program, setup, BIT(pmc), 0);
	}
}

/* Of the six instructions that precede the last, the write that stops and its nop are left out. */
#define STOP_AND_GO(spr, stop, go)                                                           \
	asm volatile("mtspr %0, %2; nop; mtspr %1, %3; nop; mtspr %1, %4; nop; mtspr %0, %5" \
		     :                                                                       \
		     : "i"(MMCR0), "i"(spr), "r"(0), "r"(stop), "r"(go), "r"(MMCR0_FC))

GUEST_TEST(ctrl_and_mmcr2_take_effect_at_their_own_mtspr)
{
	STOP_AND_GO(CTRL_WRITE, 0, CTRL_RUN);
	expect_eq(mfspr(PMC(5)), 4, "instructions round a gap in the run latch");
	expect_eq(mfspr(CTRL_READ) & CTRL_RUN, CTRL_RUN, "the run latch");
	pmu_clear();
	STOP_AND_GO(MMCR2, MMCR2_FIELD(5, MMCR2_FCS), 0);
	expect_eq(mfspr(PMC(5)), 4, "instructions round a freeze in MMCR2");
}

GUEST_TEST(trigger_holds_the_others_until_pmc1_is_negative)
{
	const struct program *program = &mixed_program;
	struct setup setup = { .mmcr0 = MMCR0_TRIGGER, .mmcr1 = usual_mmcr1() };

	check(program, setup, ALL & ~BIT(1), 0);
	for (const struct step *step = program->steps + 1; step < program->last; step++) {
		uint64_t before = step - program->steps;

		setup.pmc[1] = PMC_NEGATIVE - before;
		expect_eq(program_run(program, &setup), 0, "MMCR0 after %lu instructions", before);
		for (unsigned int pmc = 2; pmc <= PMC_COUNT; pmc++)
			expect_eq(
				mfspr(PMC(pmc)),
				events_between(step, program->last, usual_counts[pmc], BOTH_STATES),
				"PMC%u, started after %lu instructions", pmc, before);
	}
}
