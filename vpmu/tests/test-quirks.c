// SPDX-License-Identifier: MIT
/* Choosing quirks, and skid. `vpmu repro` shows each of the others in a guest. */
#include <kselftest_harness.h>
#include <vpmu/quirk.h>

#include "rig.h"

TEST(a_bad_quirk_is_refused_with_its_reason)
{
	static const char *const cases[][2] = {
		{ "late", "unknown quirk 'late'" },
		{ "late-nmi\n", "unknown quirk 'late-nmi?'" },
		{ "late-nmi=1", "takes no value" },
		{ "skid", "skid=N" },
		{ "skid=", "skid=N" },
		{ "skid=-1", "skid=N" },
		{ "skid=1,x", "skid=N" },
		{ "skid=1000001", "from 0 to 1000000" },
		{ "skid=99999999999999999999999", "from 0 to 1000000" },
		{ "lvtpc-not-masked", "does not fit zen2" },
	};
	struct vpmu_error error;

	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		ASSERT_FALSE(vpmu_check_quirk(vpmu_model_find("zen2"), cases[i][0], &error));
		EXPECT_NE(NULL, strstr(error.message, cases[i][1])) TH_LOG("%s", error.message);
	}
	EXPECT_TRUE(vpmu_check_quirk(vpmu_model_find("zen2"), "SKID=1000000", NULL));
}

/* Two counters wrap 3 instructions apart. Returns a bit for each instruction that interrupts. */
static uint64_t interrupt_times(const char *quirk, const char *another)
{
	uint64_t times = 0;
	struct rig rig;

	rig_start(&rig, vpmu_model_find("zen2"));
	vpmu_enable_quirk(rig.pmu, quirk, NULL);
	vpmu_enable_quirk(rig.pmu, another, NULL);
	for (uint32_t i = 0; i < 2; i++) {
		wrmsr(&rig, AMD_CTR0 + i, -(uint64_t)(5 + 3 * i));
		wrmsr(&rig, AMD_CTL0 + i, 0xc0 | USR | INT | EN);
	}
	for (int instruction = 1; instruction < 64; instruction++) {
		uint64_t before = rig.interrupts;

		retire(&rig, instruction <= 8 ? USER : KERNEL, VPMU_EVENT_INSTRUCTIONS, 1);
		times |= (rig.interrupts - before) << instruction;
	}
	rig_stop(&rig);
	return times;
}

TEST(skid_delays_by_instructions_of_any_privilege)
{
	EXPECT_EQ(BIT64(5) | BIT64(8), interrupt_times("skid=0", "skid=0"));
	EXPECT_EQ(BIT64(7) | BIT64(10), interrupt_times("skid=2", "skid=2"));
	EXPECT_EQ(BIT64(15), interrupt_times("skid=10", "skid=10"));
}

TEST(late_nmi_gives_each_overflow_its_own_interrupt)
{
	EXPECT_EQ(BIT64(37) | BIT64(40), interrupt_times("late-nmi", "late-nmi"));
	EXPECT_EQ(BIT64(15) | BIT64(18), interrupt_times("late-nmi", "skid=10"));
	EXPECT_EQ(BIT64(15) | BIT64(18), interrupt_times("skid=10", "late-nmi"));
}

TEST(overcount_adds_one_count_in_n_and_no_skid)
{
	struct rig rig;

	EXPECT_EQ(BIT64(5) | BIT64(8), interrupt_times("overcount=100", "overcount=100"));
	rig_start(&rig, vpmu_model_find("zen2"));
	vpmu_enable_quirk(rig.pmu, "overcount=100", NULL);
	wrmsr(&rig, AMD_CTL0, 0xc0 | USR | EN);
	for (uint64_t round = 1; round <= 4; round++) {
		retire(&rig, USER, VPMU_EVENT_INSTRUCTIONS, 250);
		EXPECT_EQ(250 * round + 250 * round / 100, rdmsr(&rig, AMD_CTR0));
	}
	rig_stop(&rig);
}

TEST(reset_cancels_an_interrupt_on_its_way_but_not_the_quirk)
{
	struct rig rig;

	rig_start(&rig, vpmu_model_find("k8"));
	vpmu_enable_quirk(rig.pmu, "skid=10", NULL);
	for (int round = 0; round < 2; round++) {
		wrmsr(&rig, AMD_CTR0, -1);
		wrmsr(&rig, AMD_CTL0, 0xc0 | USR | INT | EN);
		retire(&rig, USER, VPMU_EVENT_INSTRUCTIONS, 10);
		vpmu_reset(rig.pmu);
		retire(&rig, USER, VPMU_EVENT_INSTRUCTIONS, 100);
	}
	EXPECT_EQ(0, rig.interrupts);
	rig_stop(&rig);
}

TEST_HARNESS_MAIN
