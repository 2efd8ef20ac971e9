// SPDX-License-Identifier: MIT
/* What the model of a core must keep to in any program. The programs are random, from seeds. */
#include "loop-rig.h"

static void run_at_random(core_t *self, uint64_t program, uint64_t *cuts)
{
	self->run = (struct execution){ .pc = CODE };
	execute_at_random(&self->run, 30000, program);
	time_execution(self->timing, self->core, &self->run, cuts);
	vpmu_timing_interrupt(self->timing, 0);
}

TEST_F(core, how_blocks_and_batches_are_cut_changes_no_count)
{
	for (size_t i = 0; vpmu_core_name_at(i); i++) {
		const char *file = vpmu_core_file(vpmu_core_name_at(i));
		struct vpmu_timing *whole;

		vpmu_core_free(self->core);
		self->core = vpmu_core_new(file, strlen(file), NULL);
		change(self, "", 0);
		run_at_random(self, i, NULL);
		whole = self->timing;
		self->timing = vpmu_timing_new(self->core, 0);
		run_at_random(self, i, &self->seed);

		for (int event = 0; event < VPMU_EVENT_LIMIT; event++) {
			for (unsigned int account = 0;
			     is_modelled(event) && account < VPMU_ACCOUNTS; account++)
				ASSERT_EQ(vpmu_timing_total(whole, account, event),
					  vpmu_timing_total(self->timing, account, event))
			TH_LOG("%s of %s", vpmu_event_name(event), vpmu_core_name_at(i));
		}
		vpmu_timing_free(whole);
	}
}

TEST_F(core, every_slot_has_one_reason_at_the_width_that_the_pmu_assumes)
{
	for (unsigned int slots = 3; slots <= 6; slots++) {
		change(self, "", slots);
		run_at_random(self, slots, NULL);
		for (unsigned int account = 0; account < VPMU_ACCOUNTS; account++) {
			uint64_t cycles =
				vpmu_timing_total(self->timing, account, VPMU_EVENT_CYCLES);
			uint64_t sum = 0;

			for (int event = VPMU_EVENT_LIGHT_SLOTS;
			     event <= VPMU_EVENT_CORE_BOUND_SLOTS; event++)
				sum += vpmu_timing_total(self->timing, account, event);
			/* Each total is rounded down. */
			EXPECT_GT(cycles, 0);
			EXPECT_GT(sum + 8, slots * cycles);
			EXPECT_LT(sum, slots * (cycles + 1));
		}
	}
}

TEST_F(core, a_chilled_model_counts_as_a_new_one)
{
	uint64_t first;

	run_at_random(self, 1, NULL);
	first = total_of(self->timing, VPMU_EVENT_CYCLES);
	vpmu_timing_chill(self->timing);
	run_at_random(self, 1, NULL);
	/* Each account may have had part of a cycle left over. */
	EXPECT_LE(total_of(self->timing, VPMU_EVENT_CYCLES) - 2 * first, VPMU_ACCOUNTS);
}

TEST_HARNESS_MAIN
