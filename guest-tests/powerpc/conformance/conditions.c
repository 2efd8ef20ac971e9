// SPDX-License-Identifier: MIT
/* The counter-negative condition, and what MMCR0 makes of it. */
#include "program.h"
#include "test.h"

#define BOTH_ENABLES (MMCR0_PMC1CE | MMCR0_PMCJCE)

static uint64_t run_with_one_nearly_negative(unsigned int pmc, uint64_t mmcr0)
{
	struct setup setup = { .mmcr0 = mmcr0, .mmcr1 = usual_mmcr1() };

	setup.pmc[pmc] = PMC_NEGATIVE - 2;
	return program_run(&supervisor_program, &setup);
}

GUEST_TEST(a_negative_counter_is_a_condition_only_with_its_own_enable)
{
	for_each_pmc(pmc) {
		uint64_t mmcr0 = MMCR0_PMAE | MMCR0_FCECE | (BOTH_ENABLES & ~condition_enable(pmc));

		expect_eq(run_with_one_nearly_negative(pmc, mmcr0), mmcr0, "MMCR0 for PMC%u", pmc);
		expect_eq(alert_count, 0, "alerts from PMC%u", pmc);
		expect_eq(mfspr(PMC(pmc)) - (PMC_NEGATIVE - 2),
			  program_events(&supervisor_program, usual_counts[pmc], SUPERVISOR),
			  "what PMC%u counted", pmc);
	}
}

GUEST_TEST(fcece_freezes_without_an_alert)
{
	for_each_pmc(pmc) {
		uint64_t mmcr0 = MMCR0_FCECE | condition_enable(pmc);

		expect_eq(run_with_one_nearly_negative(pmc, mmcr0), mmcr0 | MMCR0_FC,
			  "MMCR0 for PMC%u", pmc);
		expect_eq(alert_count, 0, "alerts from PMC%u", pmc);
		/* The first instruction is an mtspr, whose cycles come all at once. */
		expect_eq(mfspr(PMC(pmc)) - (PMC_NEGATIVE - 2),
			  usual_counts[pmc] == CYCLES ? COST_SPR : 2, "what PMC%u counted", pmc);
	}
}

GUEST_TEST(an_alert_trades_pmae_for_pmao_and_freezes_only_with_fcece)
{
	for_each_pmc(pmc) {
		for (uint64_t fcece = 0; fcece <= MMCR0_FCECE; fcece += MMCR0_FCECE) {
			uint64_t mmcr0 = condition_enable(pmc) | fcece;

			run_with_one_nearly_negative(pmc, mmcr0 | MMCR0_PMAE);
			if (expect_eq(alert_count, 1, "alerts from PMC%u", pmc))
				expect_eq(alerts[0].mmcr0,
					  mmcr0 | MMCR0_PMAO | (fcece ? MMCR0_FC : 0),
					  "MMCR0 for PMC%u", pmc);
		}
	}
}

GUEST_TEST(the_condition_is_a_level)
{
	static const uint32_t values[] = { 0x80000000, 0xc0000000, 0xfff00000 };

	for_each_pmc(pmc) {
		uint64_t enable = condition_enable(pmc) | MMCR0_FCECE;
		uint64_t alerted = enable | MMCR0_FC | MMCR0_PMAO;

		for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
			pmu_clear();
			mtspr(PMC(pmc), values[i]);
			mtspr(MMCR0, enable | MMCR0_PMAE);
			expect_eq(mfspr(MMCR0), alerted, "PMC%u = %#x, then MMCR0", pmc, values[i]);
			mtspr(MMCR0, enable | MMCR0_PMAE);
			expect_eq(mfspr(MMCR0), alerted, "MMCR0 again, with PMC%u not reloaded",
				  pmc);

			mtspr(PMC(pmc), 0);
			mtspr(MMCR0, enable | MMCR0_PMAE);
			expect_eq(mfspr(MMCR0), enable | MMCR0_PMAE, "with PMC%u reloaded", pmc);
			mtspr(PMC(pmc), values[i]);
			expect_eq(mfspr(MMCR0), alerted, "MMCR0, then PMC%u = %#x", pmc, values[i]);
		}
	}
}

GUEST_TEST(pmcc_3_takes_pmc5_and_pmc6_out_of_the_conditions)
{
	uint64_t mmcr0 = MMCR0_PMAE | MMCR0_FCECE | BOTH_ENABLES | MMCR0_PMCC(3);

	for_each_pmc(pmc) {
		run_with_one_nearly_negative(pmc, mmcr0);
		expect_eq(alert_count, pmc <= 4, "alerts from PMC%u", pmc);
	}
}

GUEST_TEST(counters_that_turn_negative_together_share_an_alert)
{
	struct setup setup = { .mmcr0 = MMCR0_PMAE | MMCR0_FCECE | BOTH_ENABLES,
			       .mmcr1 = usual_mmcr1() };

	setup.pmc[1] = setup.pmc[4] = setup.pmc[5] = PMC_NEGATIVE - 7;
	program_run(&supervisor_program, &setup);
	expect_eq(alert_count, 1, "alerts");
	for_each_pmc(pmc) {
		if (setup.pmc[pmc])
			expect_eq(alerts[0].pmc[pmc], PMC_NEGATIVE, "PMC%u", pmc);
	}
}
