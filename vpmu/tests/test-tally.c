// SPDX-License-Identifier: MIT
/* The emulator source, as several users see it at once. */
#include <kselftest_harness.h>

#include "rig.h"

#define EVERYWHERE (VPMU_ANY_PRIVILEGE | VPMU_ANY_NESTING | VPMU_ANY_ACTIVITY)

static void count_call(void *cookie)
{
	++*(unsigned int *)cookie;
}

static int open_channel(struct vpmu_tally *tally, uint64_t events, uint32_t filter,
			unsigned int *calls)
{
	return vpmu_tally_ops()->open(tally, &(struct vpmu_selector){ events, filter }, count_call,
				      calls);
}

TEST(a_channel_counts_its_own_events_and_places_from_its_opening)
{
	const struct vpmu_source_ops *ops = vpmu_tally_ops();
	struct vpmu_tally *tally = vpmu_tally_new();
	uint64_t both =
		VPMU_EVENT_BIT(VPMU_EVENT_RETURNS) | VPMU_EVENT_BIT(VPMU_EVENT_DIRECT_CALLS);
	int early = open_channel(tally, both, EVERYWHERE, NULL), late;

	vpmu_tally_add(tally, USER, VPMU_EVENT_RETURNS, 1);
	late = open_channel(tally, both, USER, NULL);
	vpmu_tally_add(tally, USER, VPMU_EVENT_DIRECT_CALLS, 10);
	vpmu_tally_add(tally, KERNEL, VPMU_EVENT_RETURNS, 100);
	vpmu_tally_add(tally, VPMU_IN_USER | VPMU_IN_NESTED | VPMU_IN_TASK, VPMU_EVENT_RETURNS,
		       1000);
	vpmu_tally_add(tally, USER, VPMU_EVENT_CYCLES, 10000);
	EXPECT_EQ(1111, ops->total(tally, early));
	EXPECT_EQ(10, ops->total(tally, late));
	vpmu_tally_free(tally);
}

TEST(what_cannot_be_counted_whole_is_refused)
{
	struct vpmu_tally *tally = vpmu_tally_new();

	EXPECT_EQ(-ENOTSUP, open_channel(tally, 0, EVERYWHERE, NULL));
	EXPECT_EQ(-ENOTSUP, open_channel(tally, BIT64(0) | BIT64(60), EVERYWHERE, NULL));
	EXPECT_EQ(-ENOTSUP, open_channel(tally, BIT64(0), EVERYWHERE | VPMU_WITH_SIBLINGS, NULL));
	vpmu_tally_free(tally);
}

/* Spends every budget to the full, or takes one step when there is none to spend. */
static void spend(struct vpmu_tally *tally)
{
	struct vpmu_budget budgets[] = { { .place = USER }, { .place = KERNEL } };
	uint64_t spent = 0;

	vpmu_tally_budget(tally, budgets, ARRAY_LENGTH(budgets));
	for (size_t i = 0; i < ARRAY_LENGTH(budgets); i++) {
		for (int event = 0; event < VPMU_MAX_EVENTS; event++) {
			if (budgets[i].wanted & VPMU_EVENT_BIT(event)) {
				vpmu_tally_add(tally, budgets[i].place, event,
					       budgets[i].allowed[event]);
				spent += budgets[i].allowed[event];
			}
		}
	}
	if (!spent)
		vpmu_tally_add(tally, USER, __builtin_ctzll(budgets[0].wanted), 1);
}

TEST(budgets_lead_to_a_deadline_and_never_past_it)
{
	const struct vpmu_source_ops *ops = vpmu_tally_ops();
	uint64_t seed = 4;

	for (int round = 0; round < 2000; round++) {
		struct vpmu_tally *tally = vpmu_tally_new();
		uint64_t deadline = 1 + (next_random(&seed) >> (16 + round % 48));
		unsigned int calls = 0, rounds = 0;
		int channel = open_channel(tally, 1 + next_random(&seed) % 0xfff,
					   round % 2 ? EVERYWHERE : USER, &calls);

		ops->arm(tally, channel, deadline);
		do {
			ASSERT_LT(rounds++, 30);
			spend(tally);
		} while (!vpmu_tally_expire(tally));
		ASSERT_EQ(deadline, ops->total(tally, channel));
		ASSERT_FALSE(vpmu_tally_expire(tally));
		ASSERT_EQ(1, calls);
		vpmu_tally_free(tally);
	}
}

TEST(a_guest_and_another_user_do_not_disturb_each_other)
{
	const struct vpmu_source_ops *ops = vpmu_tally_ops();
	unsigned int calls = 0;
	struct rig rig;
	int other;

	rig_start(&rig, vpmu_model_find("k8"));
	other = open_channel(rig.tally, VPMU_EVENT_BIT(VPMU_EVENT_INSTRUCTIONS), USER, &calls);
	ops->arm(rig.tally, other, 30);
	wrmsr(&rig, AMD_CTL0, 0xc0 | USR | INT | EN);
	retire(&rig, USER, VPMU_EVENT_INSTRUCTIONS, 50);
	EXPECT_EQ(50, rdmsr(&rig, AMD_CTR0));
	vpmu_reset(rig.pmu);
	retire(&rig, USER, VPMU_EVENT_INSTRUCTIONS, 50);
	EXPECT_EQ(100, ops->total(rig.tally, other));
	EXPECT_EQ(1, calls);
	EXPECT_EQ(0, rig.interrupts);
	rig_stop(&rig);
}

TEST_HARNESS_MAIN
