// SPDX-License-Identifier: MIT
/* The scheduler on PMUs that are shaped like real ones. */
#include <kselftest_harness.h>
#include <vpmu/sched.h>

#include "rig.h"

#define CYCLES VPMU_EVENT_BIT(VPMU_EVENT_CYCLES)
#define BRANCHES VPMU_EVENT_BIT(VPMU_EVENT_BRANCHES)
#define LEAKY BIT64(63)
#define ANY UINT64_MAX

#define DESCRIBE(array, ...)                                                   \
	((struct vpmu_physical_pmu){ .size = sizeof(struct vpmu_physical_pmu), \
				     .threads = 2,                             \
				     .counter_count = ARRAY_LENGTH(array),     \
				     .counters = (array),                      \
				     __VA_ARGS__ })

#define ASK(client, ...)                                                   \
	vpmu_sched_request(client, (struct vpmu_request[]){ __VA_ARGS__ }, \
			   ARRAY_LENGTH(((struct vpmu_request[]){ __VA_ARGS__ })))

/* Four general counters and a fixed one, for each thread. */
static const struct vpmu_physical_counter haswell[] = {
	{ ANY, 48, 0 }, { ANY, 48, 0 }, { ANY, 48, 0 }, { ANY, 48, 0 }, { CYCLES, 48, 3 },
};

static const struct vpmu_physical_route astray = { .events = ANY, .counters = BIT64(5) };

static const struct vpmu_request cycles = { .events = CYCLES };
static const struct vpmu_request branches = { .events = BRANCHES };
static const struct vpmu_request leaky = { .events = LEAKY };

struct core {
	struct vpmu_sched *sched;
	struct vpmu_sched_client *first, *sibling;
};

static struct core start(struct vpmu_physical_pmu pmu, enum vpmu_smt_policy policy)
{
	struct core core = { .sched = vpmu_sched_new(&pmu, policy, NULL) };

	core.first = vpmu_sched_join(core.sched, 0);
	core.sibling = vpmu_sched_join(core.sched, 1);
	return core;
}

TEST(an_earlier_request_moves_to_make_room)
{
	struct core core = start(DESCRIBE(haswell), VPMU_SMT_PER_THREAD);

	ASSERT_TRUE(ASK(core.first, cycles, branches, branches, branches, branches));
	EXPECT_EQ(-1, vpmu_sched_counter(core.first, 0));
	EXPECT_FALSE(vpmu_sched_next_round(core.sched));
	EXPECT_EQ(4, vpmu_sched_counter(core.first, 0));
	EXPECT_EQ(-1, vpmu_sched_counter(core.first, 5));

	EXPECT_FALSE(ASK(core.first, branches, branches, branches, branches, branches));
	EXPECT_EQ(4, vpmu_sched_counter(core.first, 0));
	vpmu_sched_free(core.sched);
}

TEST(split_gives_halves_and_leaves_the_fixed_counter_to_both)
{
	struct core core = start(DESCRIBE(haswell), VPMU_SMT_SPLIT);

	EXPECT_FALSE(ASK(core.first, branches, branches, branches));
	ASSERT_TRUE(ASK(core.first, branches, branches, cycles));
	ASSERT_TRUE(ASK(core.sibling, branches, branches, cycles));
	EXPECT_FALSE(vpmu_sched_next_round(core.sched));
	EXPECT_EQ(0 + 1, vpmu_sched_counter(core.first, 0) + vpmu_sched_counter(core.first, 1));
	EXPECT_EQ(2 + 3, vpmu_sched_counter(core.sibling, 0) + vpmu_sched_counter(core.sibling, 1));
	vpmu_sched_free(core.sched);
}

TEST(a_corrupting_event_empties_the_siblings_slot_and_halves_its_counters)
{
	const struct vpmu_request on_0 = { .events = BRANCHES, .counters = 1 };
	struct core core =
		start(DESCRIBE(haswell, .corrupting_events = LEAKY), VPMU_SMT_PER_COUNTER);

	ASSERT_TRUE(ASK(core.first, leaky));
	ASSERT_TRUE(ASK(core.sibling, on_0, branches, cycles));
	EXPECT_FALSE(vpmu_sched_next_round(core.sched));
	EXPECT_GT(vpmu_sched_counter(core.first, 0), 0);
	EXPECT_NE(vpmu_sched_counter(core.first, 0), vpmu_sched_counter(core.sibling, 1));

	ASSERT_TRUE(ASK(core.sibling, branches, branches, branches));
	EXPECT_TRUE(vpmu_sched_next_round(core.sched));
	EXPECT_FALSE(ASK(core.first, leaky, branches, branches));
	vpmu_sched_free(core.sched);
}

TEST(siblings_take_turns_at_an_exclusive_pmu_of_mixed_widths)
{
	static const struct vpmu_physical_counter cell[] = { { ANY, 16, 0 },
							     { ANY, 32, 0 },
							     { ANY, 16, 0 } };
	const struct vpmu_request wide = { .events = CYCLES, .min_width = 32 };
	struct core core = start(DESCRIBE(cell, .shared_counters = 7), VPMU_SMT_EXCLUSIVE);

	EXPECT_FALSE(ASK(core.first, wide, wide));
	ASSERT_TRUE(ASK(core.first, wide));
	ASSERT_TRUE(ASK(core.sibling, cycles));
	for (int round = 0; round < 6; round++) {
		EXPECT_TRUE(vpmu_sched_next_round(core.sched));
		EXPECT_EQ(round & 1 ? -1 : 1, vpmu_sched_counter(core.first, 0));
		EXPECT_EQ(round & 1, vpmu_sched_counter(core.sibling, 0) >= 0);
	}
	vpmu_sched_leave(core.first);
	EXPECT_FALSE(vpmu_sched_next_round(core.sched));
	EXPECT_GE(vpmu_sched_counter(core.sibling, 0), 0);
	vpmu_sched_free(core.sched);
}

TEST(the_largest_core_can_be_filled_and_no_more)
{
	struct vpmu_physical_counter counters[VPMU_SCHED_MAX_COUNTERS];
	struct vpmu_request requests[VPMU_SCHED_MAX_COUNTERS + 1] = { 0 };
	struct vpmu_physical_pmu pmu = DESCRIBE(counters);
	struct vpmu_sched *sched;

	for (size_t i = 0; i < ARRAY_LENGTH(counters); i++)
		counters[i] = (struct vpmu_physical_counter){ ANY, 64, 0 };
	pmu.threads = VPMU_SCHED_MAX_THREADS;
	sched = vpmu_sched_new(&pmu, VPMU_SMT_PER_THREAD, NULL);
	for (unsigned int thread = 0; thread < pmu.threads; thread++) {
		struct vpmu_sched_client *client = vpmu_sched_join(sched, thread);

		EXPECT_FALSE(vpmu_sched_request(client, requests, ARRAY_LENGTH(requests)));
		EXPECT_TRUE(vpmu_sched_request(client, requests, ARRAY_LENGTH(counters)));
	}
	EXPECT_FALSE(vpmu_sched_next_round(sched));
	EXPECT_EQ(NULL, vpmu_sched_join(sched, pmu.threads));
	EXPECT_TRUE(ASK(vpmu_sched_join(sched, 0), cycles));
	EXPECT_TRUE(vpmu_sched_next_round(sched));
	vpmu_sched_free(sched);
}

TEST(an_inconsistent_description_is_refused_with_the_reason)
{
	static const struct vpmu_physical_counter no_bits[] = { { ANY, 0, 0 } };
	static const struct vpmu_physical_counter third_thread[] = { { ANY, 48, 4 } };
	struct vpmu_physical_counter many[VPMU_SCHED_MAX_LEAKY + 1];
	const struct {
		struct vpmu_physical_pmu pmu;
		const char *reason;
	} cases[] = {
		{ { 0 }, "size" },
		{ DESCRIBE(haswell, .route_count = 1), "0 to 64 routes" },
		{ DESCRIBE(haswell, .route_count = 1, .routes = &astray), "route 0 leads" },
		{ { sizeof(cases[0].pmu), 9, 1, .counters = haswell }, "1 to 8 threads" },
		{ { sizeof(cases[0].pmu), 2, 0, .counters = haswell }, "1 to 64 counters" },
		{ DESCRIBE(no_bits), "1 to 64 bits" },
		{ DESCRIBE(third_thread), "thread that does not exist" },
		{ DESCRIBE(haswell, .shared_counters = 32), "counter does not exist" },
		{ DESCRIBE(haswell, .shared_counters = 16), "one thread only" },
		{ DESCRIBE(haswell, .shared_counters = 1, .corrupting_events = LEAKY),
		  "no sibling" },
		{ DESCRIBE(many, .corrupting_events = LEAKY), "at most 12" },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(many); i++)
		many[i] = haswell[0];
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		struct vpmu_error error = { "" };

		EXPECT_EQ(NULL, vpmu_sched_new(&cases[i].pmu, VPMU_SMT_PER_COUNTER, &error));
		EXPECT_NE(NULL, strstr(error.message, cases[i].reason))
		TH_LOG("%s", error.message);
	}
}

TEST_HARNESS_MAIN
