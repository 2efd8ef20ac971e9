// SPDX-License-Identifier: MIT
/* What must hold for every model after any sequence of accesses and events. */
#include <kselftest_harness.h>

#include "rig.h"

#define SEEDS 40
#define STEPS 400

TEST(a_refused_write_changes_nothing_and_no_write_interrupts)
{
	unsigned int refused = 0, accepted = 0;

	for_each_x86_model(model)
	{
		for (uint64_t first = 0; first < SEEDS; first++) {
			uint64_t seed = first;
			struct rig rig;

			rig_start(&rig, model);
			for (int step = 0; step < STEPS / 4; step++) {
				struct snapshot before = take_snapshot(&rig), after;
				uint64_t interrupts = rig.interrupts;

				if (try_write(&rig, random_write(model, &seed)) == VPMU_ACCESS_OK) {
					accepted++;
				} else {
					refused++;
					after = take_snapshot(&rig);
					ASSERT_TRUE(same_snapshot(&before, &after));
				}
				ASSERT_EQ(interrupts, rig.interrupts);
				random_step(&rig, &seed);
			}
			rig_stop(&rig);
		}
	}
	EXPECT_GT(refused, 1000);
	EXPECT_GT(accepted, 1000);
}

TEST(counters_keep_their_width_and_read_the_same_by_every_route)
{
	for_each_x86_model(model)
	{
		const struct vpmu_model_info *info = vpmu_model_info(model);
		uint64_t seed = 1;
		struct rig rig;

		rig_start(&rig, model);
		for (int step = 0; step < SEEDS * STEPS / 4; step++) {
			random_step(&rig, &seed);
			for (unsigned int i = 0; i < info->general_counters && i < 4; i++) {
				uint64_t value = rdmsr(&rig, counter_msr(&rig) + i), by_rdpmc;

				ASSERT_EQ(VPMU_ACCESS_OK,
					  vpmu_guest_read(rig.pmu, VPMU_SPACE_RDPMC, i, &by_rdpmc));
				ASSERT_EQ(value, by_rdpmc);
				ASSERT_EQ(0, value >> vpmu_model_counter_width(model, i));
			}
		}
		rig_stop(&rig);
	}
}

TEST(slicing_changes_no_register_and_no_interrupt)
{
	for_each_x86_model(model)
	{
		uint64_t interrupts = 0;

		for (uint64_t first = 0; first < SEEDS; first++) {
			uint64_t seed = first;
			struct snapshot whole_regs, sliced_regs;
			struct rig whole, sliced;

			rig_start(&whole, model);
			rig_start(&sliced, model);
			for (int step = 0; step < STEPS; step++) {
				struct write write = random_write(model, &seed);
				struct burst burst = random_burst(&seed);

				ASSERT_EQ(try_write(&whole, write), try_write(&sliced, write));
				retire(&whole, burst.place, burst.event, burst.count);
				retire_sliced(&sliced, burst.place, burst.event, burst.count,
					      1 + next_random(&seed) % 64);
				/* Reading must make no difference either, so one is seldom read. */
				sliced_regs = take_snapshot(&sliced);
				ASSERT_EQ(whole.interrupts, sliced.interrupts);
			}
			whole_regs = take_snapshot(&whole);
			ASSERT_TRUE(same_snapshot(&whole_regs, &sliced_regs));
			interrupts += whole.interrupts;
			rig_stop(&whole);
			rig_stop(&sliced);
		}
		EXPECT_GT(interrupts, 20);
	}
}

TEST(a_reloaded_counter_interrupts_once_for_each_period)
{
	for_each_x86_model(model)
	{
		uint64_t seed = 2;

		for (int round = 0; round < SEEDS; round++) {
			uint64_t period = 1 + next_random(&seed) % 50, events = 2000, handled = 0;
			struct rig rig;

			rig_start(&rig, model);
			wrmsr(&rig, counter_msr(&rig), -period);
			wrmsr(&rig, select_msr(&rig), 0xc0 | USR | INT | EN);
			for (uint64_t event = 1; event <= events; event++) {
				retire(&rig, KERNEL, VPMU_EVENT_INSTRUCTIONS, 3);
				retire(&rig, USER, VPMU_EVENT_INSTRUCTIONS, 1);
				ASSERT_EQ(event / period, rig.interrupts);
				if (rig.interrupts > handled) {
					handled++;
					ASSERT_EQ(0, rdmsr(&rig, counter_msr(&rig)));
					wrmsr(&rig, counter_msr(&rig), -period);
				}
			}
			rig_stop(&rig);
		}
	}
}

TEST(reset_leaves_a_new_pmu_and_an_idle_source)
{
	for_each_x86_model(model)
	{
		struct vpmu_budget budgets[] = { { .place = USER }, { .place = KERNEL } };
		struct snapshot fresh, after;
		uint64_t seed = 3;
		struct rig rig;

		rig_start(&rig, model);
		fresh = take_snapshot(&rig);
		for (int step = 0; step < STEPS; step++)
			random_step(&rig, &seed);
		after = take_snapshot(&rig);
		ASSERT_FALSE(same_snapshot(&fresh, &after));

		vpmu_reset(rig.pmu);
		after = take_snapshot(&rig);
		EXPECT_TRUE(same_snapshot(&fresh, &after));
		vpmu_tally_budget(rig.tally, budgets, ARRAY_LENGTH(budgets));
		EXPECT_EQ(0, budgets[0].wanted | budgets[1].wanted);
		rig_stop(&rig);
	}
}

TEST_HARNESS_MAIN
