// SPDX-License-Identifier: MIT
/* The events' codes and meanings are from Linux's driver and from perf's lists. */
#include "powerpc/pmu.h"

unsigned int generation;

static const struct event events[] = {
	{ PM_CYC, CYCLES, 8, 10 },
	{ PM_INST_CMPL, INSTRUCTIONS, 8, 10 },
	{ 0x100f0, CYCLES, 8, 10 },
	{ 0x100fe, INSTRUCTIONS, 8, 10 },
	{ PM_RUN_CYC, CYCLES, 8, 10 },
	{ PM_RUN_INST_CMPL, INSTRUCTIONS, 8, 10 },
	{ 0x500fa, INSTRUCTIONS, 8, 10 },
	{ 0x600f4, CYCLES, 8, 10 },
	{ PM_BR_TAKEN_CMPL, NEAR_TAKEN | FAR, 8, 10 },
	{ 0x10068, BRANCHES, 8, 10 },
	{ 0x40060, BRANCHES, 8, 8 },
	{ 0x4d05e, BRANCHES, 9, 10 },
	{ 0x2f04a, BRANCHES, 10, 10 },
	{ 0x040a0, JUMP | CALL, 9, 9 }, /* PM_BR_UNCOND: those that need no prediction */
	{ 0x1002e, LOAD, 8, 8 },
	{ 0x4003e, LOAD, 9, 10 },
	{ 0 },
};

void choose_model(void)
{
	if (option_is("pmu", "power8"))
		generation = 8;
	else if (option_is("pmu", "power9"))
		generation = 9;
	else if (option_is("pmu", "power10"))
		generation = 10;
	else
		bail_out("the command line needs pmu=power8, pmu=power9 or pmu=power10");
}

bool is_power10(void)
{
	return generation == 10;
}

const struct event *next_event(const struct event *event)
{
	for (event = event ? event + 1 : events; event->counts; event++) {
		if (generation >= event->first_generation && generation <= event->last_generation)
			return event;
	}
	return NULL;
}

/* None of the events here uses the combine bits. */
uint64_t mmcr1_for(unsigned int pmc, uint32_t code)
{
	uint64_t selector = code & 0xff, unit = code >> 12 & 0xf;

	return pmc > 4 ? 0 : selector << (32 - 8 * pmc) | unit << (64 - 4 * pmc);
}

uint64_t condition_enable(unsigned int pmc)
{
	return pmc == 1 ? MMCR0_PMC1CE : MMCR0_PMCJCE;
}

void pmu_clear(void)
{
	static const unsigned int others[] = { MMCR1, MMCR2, MMCRA, SIAR, SDAR, SIER, BESCR };

	mtspr(MMCR0, MMCR0_FC);
	for_each_pmc(pmc)
		mtspr(PMC(pmc), 0);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		mtspr(others[i], 0);
	mtspr(CTRL_WRITE, CTRL_RUN);
}
