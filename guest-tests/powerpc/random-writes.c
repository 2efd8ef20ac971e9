// SPDX-License-Identifier: MIT
/*
 * A hostile guest: writes random values to every PMU register, in both states, for ever, with
 * alerts on. seed=N picks the sequence. It prints a line after each round.
 */
#include "powerpc/pmu.h"
#include "powerpc/trap.h"

#define WRITES_PER_ROUND 2000

static volatile uint64_t interrupts, branches;

static unsigned int random_spr(void)
{
	static const unsigned int others[] = { MMCR0, MMCR1, CTRL_WRITE, SIER2, SIER3, MMCR3 };

	if (random32() % 2)
		return SIER + random32() % 16;
	return others[random32() % ARRAY_SIZE(others)];
}

/* Uniform values would nearly always freeze the counters, so most have a likelier shape. */
static uint64_t random_value(void)
{
	uint64_t bits = random64();

	switch (random32() % 4) {
	case 0:
		return bits;
	case 1:
		return bits & random64() & random64();
	case 2:
		return BIT(bits % 64);
	default:
		return PMC_NEGATIVE - bits % 200;
	}
}

/* By chance alone, a counter would seldom be ready to alert. */
static void arm_at_random(void)
{
	const struct event *event = next_event(NULL);
	unsigned int pmc;

	while (next_event(event) && random32() % 8)
		event = next_event(event);
	pmc = EVENT_PMC(event->code) ?: 1 + random32() % 4;
	mtspr(MMCR1, mmcr1_for(pmc, event->code));
	mtspr(PMC(pmc), PMC_NEGATIVE - random32() % 200);
	mtspr(BESCR, BESCR_GE | BESCR_PME);
	mtspr(MMCR0, MMCR0_PMAE | condition_enable(pmc) |
			     (random32() & (MMCR0_FCECE | MMCR0_EBE | MMCR0_PMCC(3))));
}

static uint64_t access_at_random(uint64_t in_problem_state)
{
	unsigned int spr = random_spr();
	uint64_t ignored;

	if (in_problem_state || random32() % 8 == 0)
		spr = USER_ALIAS(spr);
	try_mtspr(spr, random_value());
	return try_mfspr(spr, &ignored).vector;
}

static void count_interrupt(struct trap_frame *frame)
{
	(void)frame;
	interrupts++;
	mtspr(MMCR0, mfspr(MMCR0) & ~(MMCR0_PMAE | MMCR0_PMAO));
}

static void count_branch(void)
{
	branches++;
	mtspr(BESCRR, BESCR_PMEO);
}

int main(void)
{
	choose_model();
	random_seed(option_number("seed", 1));
	mtspr(SPR_FSCR, FSCR_EBB);
	set_trap_handler(VECTOR_PERFORMANCE_MONITOR, count_interrupt);
	set_event_branch_handler(count_branch);

	for (uint64_t round = 1;; round++) {
		for (unsigned int i = 0; i < WRITES_PER_ROUND; i++) {
			if (i % 8 == 0)
				arm_at_random();
			mtmsr((mfmsr() & ~(MSR_PMM | MSR_EE)) | (random32() & (MSR_PMM | MSR_EE)));
			access_at_random(false);
			run_in_problem_state(access_at_random, true);
		}
		printf("round %lu: %lu PMIs, %lu event-based branches\n", round, interrupts,
		       branches);
	}
}
