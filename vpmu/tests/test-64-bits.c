// SPDX-License-Identifier: MIT
/* A counter of 64 bits, on a model that is otherwise like Haswell. */
#include "core/model.h" /* first, or the harness would define ARRAY_SIZE */

#include <kselftest_harness.h>

#include "blob.h"

#define COUNT_INSTRUCTIONS (0xc0 | USR | INT | EN)

static void start(struct rig *rig)
{
	static struct vpmu_model model;

	model = *vpmu_model_find("haswell");
	model.general_width = 64;
	rig_start(rig, &model);
}

static void run(struct rig *rig, uint64_t instructions)
{
	retire(rig, USER, VPMU_EVENT_INSTRUCTIONS, instructions);
}

static bool reload(struct rig *rig)
{
	struct blob blob = save(rig);

	rig_stop(rig);
	start(rig);
	return vpmu_load(rig->pmu, blob.bytes, blob.size, NULL);
}

TEST(it_wraps_and_interrupts_once)
{
	struct rig rig;

	start(&rig);
	wrmsr(&rig, A_PMC0, UINT64_MAX - 9);
	wrmsr(&rig, EVTSEL0, COUNT_INSTRUCTIONS);
	run(&rig, 9);
	EXPECT_EQ(UINT64_MAX, rdmsr(&rig, PMC0));
	EXPECT_EQ(0, rig.interrupts);
	EXPECT_EQ(1, retire_some(&rig, USER, VPMU_EVENT_INSTRUCTIONS, 1000));
	EXPECT_EQ(1, rig.interrupts);
	EXPECT_EQ(1, rdmsr(&rig, GLOBAL_STATUS));
	run(&rig, 1000);
	EXPECT_EQ(1000, rdmsr(&rig, PMC0));
	EXPECT_EQ(1, rig.interrupts);
	rig_stop(&rig);
}

TEST(an_overflow_that_is_far_away_has_no_skid_even_after_a_save_and_a_load)
{
	static const uint64_t values[] = { 0, 1, INT64_MAX, BIT64(63), BIT64(63) + 1, UINT64_MAX };

	for (size_t i = 0; i < ARRAY_LENGTH(values); i++) {
		struct rig rig;

		start(&rig);
		wrmsr(&rig, A_PMC0, values[i]);
		wrmsr(&rig, EVTSEL0, COUNT_INSTRUCTIONS);
		ASSERT_TRUE(reload(&rig));
		EXPECT_EQ(values[i], rdmsr(&rig, PMC0));
		run(&rig, UINT64_MAX - values[i]);
		EXPECT_EQ(0, rig.interrupts);
		EXPECT_EQ(1, retire_some(&rig, USER, VPMU_EVENT_INSTRUCTIONS, 1000));
		EXPECT_EQ(1, rig.interrupts);
		ASSERT_TRUE(reload(&rig));
		EXPECT_EQ(0, rdmsr(&rig, PMC0));
		EXPECT_EQ(1, rdmsr(&rig, GLOBAL_STATUS));
		EXPECT_EQ(0, rig.interrupts);
		rig_stop(&rig);
	}
}

TEST_HARNESS_MAIN
