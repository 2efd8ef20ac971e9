// SPDX-License-Identifier: MIT
/* Counter masks, invert and edge. */
#include <kselftest_harness.h>

#include "rig.h"

#define EDGE BIT64(18)
#define INV BIT64(23)
#define CMASK(n) ((uint64_t)(n) << 24)
#define NAMED UINT64_MAX

/* As an emulator does it: a whole instruction, and then the deadlines. */
static void run_instruction(struct rig *rig, uint32_t place, uint64_t cycles)
{
	vpmu_tally_add(rig->tally, place, VPMU_EVENT_CYCLES, cycles);
	vpmu_tally_add(rig->tally, place, VPMU_EVENT_INSTRUCTIONS, 1);
	vpmu_tally_expire(rig->tally);
}

/* Of 10 instructions of 3 cycles each. */
static uint64_t count_with(const struct vpmu_model *model, uint64_t code)
{
	uint64_t count;
	struct rig rig;

	rig_start(&rig, model);
	wrmsr(&rig, select_msr(&rig), code | USR | EN);
	for (int i = 0; i < 10; i++) {
		run_instruction(&rig, USER, 3);
		run_instruction(&rig, KERNEL, 7);
	}
	count = rdmsr(&rig, counter_msr(&rig));
	rig_stop(&rig);
	return rig.absent_events && !count ? NAMED : count;
}

TEST(each_combination_counts_as_the_manual_says)
{
	static const struct {
		uint64_t bits, of_instructions, of_cycles;
	} cases[] = {
		{ INV, 10, 30 },
		{ CMASK(1), 10, 30 },
		{ CMASK(2), 0, 0 },
		{ CMASK(1) | INV, 20, 0 },
		{ CMASK(2) | INV, 30, 30 },
		{ CMASK(255) | INV, 30, 30 },
		{ EDGE, 10, NAMED },
		{ CMASK(1) | EDGE, 10, NAMED },
		{ CMASK(1) | INV | EDGE, 10, 0 },
		{ CMASK(2) | EDGE, 0, 0 },
		{ CMASK(2) | INV | EDGE, NAMED, NAMED },
	};

	for_each_x86_model(model)
	{
		uint64_t cycles = vpmu_model_info(model)->vendor == VPMU_VENDOR_INTEL ? 0x3c : 0x76;

		for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
			EXPECT_EQ(cases[i].of_instructions,
				  count_with(model, 0xc0 | cases[i].bits));
			EXPECT_EQ(cases[i].of_cycles, count_with(model, cycles | cases[i].bits));
		}
	}
}

TEST(an_event_that_can_come_twice_in_a_cycle_or_is_absent_takes_no_mask)
{
	const struct vpmu_model *skylake = vpmu_model_find("skylake");

	EXPECT_EQ(0, count_with(skylake, 0x01c7));
	EXPECT_EQ(NAMED, count_with(skylake, 0x01c7 | CMASK(1)));
	EXPECT_EQ(0, count_with(skylake, 0x81d0 | CMASK(1)));
	EXPECT_EQ(NAMED, count_with(vpmu_model_find("haswell"), 0x81d0 | CMASK(1)));
	EXPECT_EQ(NAMED, count_with(skylake, 0x013c | CMASK(1)));
	EXPECT_EQ(NAMED, count_with(skylake, 0xfefe | INV));
	EXPECT_EQ(NAMED, count_with(skylake, 0xfefe | CMASK(2) | INV));
}

TEST(every_cycle_is_without_an_event_that_never_happens)
{
	static const struct {
		uint64_t bits, count;
	} cases[] = {
		{ 0, 0 },
		{ INV, 0 },
		{ EDGE, 0 },
		{ CMASK(1), 0 },
		{ CMASK(1) | EDGE, 0 },
		{ CMASK(1) | INV, 30 },
		{ CMASK(9) | INV, 30 },
		{ CMASK(1) | INV | EDGE, NAMED },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		EXPECT_EQ(cases[i].count,
			  count_with(vpmu_model_find("skylake"), 0x04c9 | cases[i].bits));
		EXPECT_EQ(cases[i].count,
			  count_with(vpmu_model_find("zen4"), 0x2008 | cases[i].bits));
	}
}

TEST(idle_cycles_overflow_at_the_instruction_that_has_them)
{
	struct vpmu_budget budget = { .place = USER };
	struct rig rig;

	rig_start(&rig, vpmu_model_find("skylake"));
	wrmsr(&rig, PMC0, -5);
	wrmsr(&rig, EVTSEL0, 0xc0 | CMASK(1) | INV | USR | INT | EN);
	for (int i = 0; i < 100; i++)
		run_instruction(&rig, USER, 1);
	run_instruction(&rig, USER, 5);
	EXPECT_EQ(0, rig.interrupts);

	vpmu_tally_budget(rig.tally, &budget, 1);
	EXPECT_EQ(BIT64(VPMU_EVENT_CYCLES) | BIT64(VPMU_EVENT_INSTRUCTIONS), budget.wanted);
	EXPECT_EQ(0, budget.allowed[VPMU_EVENT_CYCLES]);
	run_instruction(&rig, USER, 4);
	EXPECT_EQ(1, rig.interrupts);
	EXPECT_EQ(2, rdmsr(&rig, PMC0));
	rig_stop(&rig);
}

TEST(events_told_before_their_cycles_never_take_a_count_back)
{
	struct rig rig;

	rig_start(&rig, vpmu_model_find("skylake"));
	wrmsr(&rig, EVTSEL0, 0xc0 | CMASK(1) | INV | USR | INT | EN);
	retire(&rig, USER, VPMU_EVENT_INSTRUCTIONS, 10);
	EXPECT_EQ(0, rdmsr(&rig, PMC0));
	retire(&rig, USER, VPMU_EVENT_CYCLES, 25);
	EXPECT_EQ(15, rdmsr(&rig, PMC0));
	EXPECT_EQ(0, rig.interrupts);
	rig_stop(&rig);
}

static enum vpmu_fidelity all_physical(void *source, enum vpmu_event event)
{
	(void)source;
	return vpmu_event_name(event) ? VPMU_FIDELITY_HARDWARE : VPMU_FIDELITY_ABSENT;
}

TEST(a_physical_source_is_not_given_the_cost_models_meaning)
{
	struct vpmu_source_ops ops = *vpmu_tally_ops();
	struct rig rig;
	struct vpmu_config config = rig_config(&rig, vpmu_model_find("skylake"));

	ops.fidelity = all_physical;
	config.source_ops = &ops;
	rig_start_with(&rig, &config);
	wrmsr(&rig, EVTSEL0, 0xc0 | CMASK(1) | USR | EN);
	run_instruction(&rig, USER, 1);
	EXPECT_EQ(0, rdmsr(&rig, PMC0));
	EXPECT_STREQ("r10000c0", rig.last_absent);
	rig_stop(&rig);
}

TEST_HARNESS_MAIN
