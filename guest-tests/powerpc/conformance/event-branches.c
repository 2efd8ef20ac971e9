// SPDX-License-Identifier: MIT
/* The rules of BESCR. skid.c checks where the branches are taken. */
#include "program.h"
#include "test.h"

#define ARMED (MMCR0_EBE | MMCR0_PMCC(2) | MMCR0_FCS | MMCR0_FCECE | MMCR0_PMAE | MMCR0_PMC1CE)
#define ENABLED (BESCR_GE | BESCR_PME)
#define PERIOD 5

static uint64_t run_to_an_alert(uint64_t mmcr0, uint64_t bescr)
{
	return program_run(&mixed_program, &(struct setup){
						   .mmcr0 = mmcr0,
						   .mmcr1 = usual_mmcr1(),
						   .bescr = bescr,
						   .pmc[1] = PMC_NEGATIVE - PERIOD,
					   });
}

GUEST_TEST(the_branch_clears_ge_and_pme_and_sets_pmeo)
{
	run_to_an_alert(ARMED, ENABLED);
	if (!expect_eq(alert_count, 1, "alerts"))
		return;
	expect_eq(alerts[0].is_branch, true, "comes as a branch");
	expect_eq(alerts[0].bescr, BESCR_PMEO, "BESCR in the handler");
	expect_eq(alerts[0].mmcr0, MMCR0_FC | MMCR0_PMAO, "MMCR0 in the handler");
	expect_eq(mfspr(BESCR), BESCR_GE, "BESCR after rfebb 1");
}

GUEST_TEST(without_ebe_the_alert_is_an_interrupt)
{
	run_to_an_alert(ARMED & ~MMCR0_EBE, ENABLED);
	if (expect_eq(alert_count, 1, "alerts"))
		expect_eq(alerts[0].is_branch, false, "comes as a branch");
	expect_eq(mfspr(BESCR), ENABLED, "BESCR");
}

GUEST_TEST(with_ebe_but_not_both_enables_the_alert_only_waits)
{
	static const uint64_t values[] = { 0, BESCR_GE, BESCR_PME };

	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		expect_eq(run_to_an_alert(ARMED, values[i]),
			  (ARMED & ~MMCR0_PMAE) | MMCR0_FC | MMCR0_PMAO, "MMCR0 with BESCR %#lx",
			  values[i]);
		expect_eq(alert_count, 0, "alerts with BESCR %#lx", values[i]);
	}
}

/* Returns the address that follows its mtspr. */
static uint64_t set_bescr_bits(uint64_t bits)
{
	uint64_t after;

	asm volatile("lis %0, 1f@h; ori %0, %0, 1f@l; mtspr %1, %2; 1: nop"
		     : "=&r"(after)
		     : "i"(BESCRS), "r"(bits)
		     : "memory");
	return after;
}

GUEST_TEST(a_waiting_alert_branches_as_soon_as_the_user_enables_it)
{
	static const uint64_t missing[] = { BESCR_GE, BESCR_PME, ENABLED };

	for (size_t i = 0; i < ARRAY_SIZE(missing); i++) {
		uint64_t after;

		pmu_clear();
		alert_count = 0;
		mtspr(BESCR, ENABLED & ~missing[i]);
		mtspr(MMCR0, MMCR0_EBE | MMCR0_PMCC(2) | MMCR0_FC | MMCR0_PMAO);
		after = run_in_problem_state(set_bescr_bits, missing[i]);
		if (expect_eq(alert_count, 1, "alerts after setting %#lx", missing[i]))
			expect_eq(alerts[0].return_address, after, "EBBRR after setting %#lx",
				  missing[i]);
	}
}

static uint64_t periods_left;

/* Leaves PMAO set until the last time, so that the rfebb itself lets the next branch in. */
static void enable_again(void)
{
	if (!--periods_left)
		mtspr(USER_ALIAS(MMCR0), MMCR0_FC);
	mtspr(BESCRR, BESCR_PMEO);
	mtspr(BESCRS, BESCR_PME);
}

GUEST_TEST(the_branch_comes_again_at_once_while_pmao_is_set)
{
	periods_left = 3;
	record_alerts(enable_again);
	run_to_an_alert(ARMED, ENABLED);
	if (expect_eq(alert_count, 3, "alerts"))
		expect_eq(alerts[2].return_address, alerts[0].return_address, "the last EBBRR");
	expect_eq(mfspr(BESCR), ENABLED, "BESCR");
}

/* The operand is a bit of the instruction. r0 holds the opposite, in case it is taken for a
 * register. */
static uint64_t return_from_branch(uint64_t enable)
{
	uint64_t scratch;

	if (enable)
		asm volatile("lis %0, 1f@h; ori %0, %0, 1f@l; mtspr %1, %0; rfebb 1; 1:"
			     : "=&b"(scratch)
			     : "i"(EBBRR));
	else
		asm volatile("lis %0, 1f@h; ori %0, %0, 1f@l; mtspr %1, %0; li 0, 1; rfebb 0; 1:"
			     : "=&b"(scratch)
			     : "i"(EBBRR)
			     : "r0");
	return mfspr(BESCR);
}

GUEST_TEST(rfebb_sets_ge_to_its_operand)
{
	expect_eq(run_in_problem_state(return_from_branch, 1), BESCR_GE, "BESCR after rfebb 1");
	expect_eq(run_in_problem_state(return_from_branch, 0), 0, "BESCR after rfebb 0");
}

GUEST_TEST(four_registers_set_and_clear_bits_of_bescr)
{
	static const struct {
		unsigned int spr;
		uint64_t value, result;
	} writes[] = {
		{ BESCRS, BESCR_PMEO, BESCR_PMEO },
		{ BESCRS, BESCR_PME, BESCR_PME | BESCR_PMEO },
		{ BESCRSU, BESCR_GE >> 32, ENABLED | BESCR_PMEO },
		{ BESCRR, BESCR_PME, BESCR_GE | BESCR_PMEO },
		{ BESCRSU, BESCR_PME >> 32, ENABLED | BESCR_PMEO },
		{ BESCRR, BESCR_PMEO, ENABLED },
		{ BESCRRU, BESCR_GE >> 32, BESCR_PME },
	};

	for (size_t i = 0; i < ARRAY_SIZE(writes); i++) {
		mtspr(writes[i].spr, writes[i].value);
		expect_eq(mfspr(BESCR), writes[i].result, "BESCR after %#lx to SPR %u",
			  writes[i].value, writes[i].spr);
	}
	expect_eq(mfspr(BESCRS), BESCR_PME, "BESCRS");
	expect_eq(mfspr(BESCRR), BESCR_PME, "BESCRR");
	expect_eq(mfspr(BESCRSU), BESCR_PME >> 32, "BESCRSU");
	expect_eq(mfspr(BESCRRU), BESCR_PME >> 32, "BESCRRU");
}

static uint64_t vector_of_read(uint64_t spr)
{
	uint64_t value;

	return try_mfspr(spr, &value).vector;
}

GUEST_TEST(fscr_withholds_the_registers_and_the_branch)
{
	for (unsigned int spr = BESCRS; spr <= BESCR; spr++) {
		mtspr(SPR_FSCR, 0);
		expect_eq(run_in_problem_state(vector_of_read, spr), VECTOR_FACILITY_UNAVAILABLE,
			  "SPR %u: interrupt", spr);
		expect_eq(mfspr(SPR_FSCR) >> FSCR_CAUSE_SHIFT, FSCR_CAUSE_EBB, "SPR %u: cause",
			  spr);
	}
	run_to_an_alert(ARMED, ENABLED);
	expect_eq(alert_count, 0, "alerts");

	mtspr(MMCR0, MMCR0_EBE | MMCR0_PMCC(2) | MMCR0_FC | MMCR0_PMAO);
	mtspr(SPR_FSCR, FSCR_EBB);
	run_in_problem_state(vector_of_read, BESCR);
	expect_eq(alert_count, 1, "alerts once FSCR allows them");
}
