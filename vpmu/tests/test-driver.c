// SPDX-License-Identifier: MIT
/* Contexts on physical PMUs, which the models stand in for. See also long-count.c. */
#include <kselftest_harness.h>

#include "core-rig.h"

#define INSTRUCTIONS BIT64(VPMU_EVENT_INSTRUCTIONS)
#define CYCLES BIT64(VPMU_EVENT_CYCLES)
#define BRANCHES BIT64(VPMU_EVENT_BRANCHES)
#define RETURNS BIT64(VPMU_EVENT_RETURNS)

static const struct {
	const char *name;
	unsigned int first, bits;
} pmus[] = { { "cell", 0, 32 },	  { "p4", 0, 40 },     { "itanium2", 4, 47 },
	     { "power8", 0, 31 }, { "power9", 0, 31 }, { "power10", 0, 31 } };

TEST(a_context_counts_past_2_to_the_40_and_past_its_counters)
{
	for (size_t i = 0; i < ARRAY_LENGTH(pmus); i++) {
		unsigned int first = pmus[i].first, bits = pmus[i].bits;
		uint64_t range = BIT64(bits > 40 ? bits : 40);
		uint64_t branches = 3 * range + 12345, cycles = range + 7;
		struct core core;

		core_start_driven(&core, pmus[i].name, 1, VPMU_COUNT_VM);
		core_program(&core, 0, first, BRANCHES, VPMU_IN_USER);
		core_program(&core, 0, first + 1, CYCLES, VPMU_IN_USER);
		core_measure(&core, 0);
		core_retire(&core, 0, USER, VPMU_EVENT_BRANCHES, range - 1);
		EXPECT_EQ(range - 1, core_count(&core, 0, first));
		core_retire(&core, 0, KERNEL, VPMU_EVENT_BRANCHES, 99);
		core_retire(&core, 0, USER, VPMU_EVENT_CYCLES, cycles);
		core_retire(&core, 0, USER, VPMU_EVENT_BRANCHES, branches - (range - 1));
		EXPECT_EQ(branches, core_count(&core, 0, first));
		EXPECT_EQ(cycles, core_count(&core, 0, first + 1));
		EXPECT_EQ((branches >> bits) + (cycles >> bits), core.threads[0].rig.interrupts);
		EXPECT_EQ(0, core.notices);
		core_stop(&core);
	}
}

TEST(a_wrap_counts_before_its_interrupt_is_handled)
{
	for (size_t i = 0; i < ARRAY_LENGTH(pmus); i++) {
		uint64_t range = BIT64(pmus[i].bits);
		struct core core;

		core_start_driven(&core, pmus[i].name, 1, VPMU_COUNT_VM);
		core_program(&core, 0, pmus[i].first, BRANCHES, VPMU_IN_USER);
		core_measure(&core, 0);
		retire(&core.threads[0].rig, USER, VPMU_EVENT_BRANCHES, range);
		EXPECT_EQ(range, core_count(&core, 0, pmus[i].first));
		core_retire(&core, 0, USER, VPMU_EVENT_BRANCHES, 5);
		EXPECT_EQ(range + 5, core_count(&core, 0, pmus[i].first));
		core_stop(&core);
	}
}

static void set_period(struct core *core, unsigned int number, uint64_t period)
{
	struct vpmu_pmd_config config = { .size = sizeof(config), .short_reset = -period };

	vpmu_context_configure_pmd(core->threads[0].context, 0, number, &config, NULL);
	vpmu_context_write_pmd(core->threads[0].context, 0, number, -period, NULL);
}

TEST(a_sample_comes_at_its_very_event_whether_the_period_fits_the_counter_or_not)
{
	for (size_t i = 0; i < 2 * ARRAY_LENGTH(pmus); i++) {
		uint64_t period = i % 2 ? 2 * BIT64(pmus[i / 2].bits) + 3 : 1000;
		struct core core;

		core_start_driven(&core, pmus[i / 2].name, 1, VPMU_SAMPLE_VM);
		core_program(&core, 0, pmus[i / 2].first, BRANCHES, VPMU_IN_KERNEL);
		set_period(&core, pmus[i / 2].first, period);
		core_measure(&core, 0);
		core_retire(&core, 0, KERNEL, VPMU_EVENT_BRANCHES, 3 * period - 1);
		EXPECT_EQ(2, core.threads[0].samples);
		core_retire(&core, 0, KERNEL, VPMU_EVENT_BRANCHES, 1);
		EXPECT_EQ(3, core.threads[0].samples);
		core_stop(&core);
	}
}

TEST(cell_splits_only_as_many_counters_as_it_must_and_each_half_counts_alone)
{
	for (unsigned int channels = 4; channels <= 8; channels++) {
		struct vpmu_request requests[8] = { { 0 } };
		struct vpmu_sched *sched = vpmu_sched_for_model(vpmu_model_find("cell"), 2, NULL);
		struct vpmu_sched_client *client = vpmu_sched_join(sched, 0);
		struct core core;

		for (unsigned int i = 0; i < 8 - channels; i++)
			requests[i].min_width = 32;
		EXPECT_TRUE(vpmu_sched_request(client, requests, channels));
		requests[8 - channels].min_width = 32;
		EXPECT_FALSE(vpmu_sched_request(client, requests, channels + (channels == 4)));
		vpmu_sched_free(sched);

		core_start_driven(&core, "cell", 1, VPMU_COUNT_VM);
		for (unsigned int i = 0; i < channels; i++)
			core_program(&core, 0, i, i % 2 ? CYCLES : BRANCHES, VPMU_IN_USER);
		core_measure(&core, 0);
		core_retire(&core, 0, USER, VPMU_EVENT_BRANCHES, 1000003);
		core_retire(&core, 0, USER, VPMU_EVENT_CYCLES, 7000001);
		for (unsigned int i = 0; i < channels; i++)
			EXPECT_EQ(i % 2 ? 7000001 : 1000003, core_count(&core, 0, i));
		EXPECT_EQ(channels > 4, core.notices);
		core_stop(&core);
	}
}

/* Thread 0 has 3 branches a nanosecond, and thread 1 has 5. */
static void run_slice(struct core *core, uint64_t ns, bool even_if_waiting)
{
	for (unsigned int thread = 0; thread < 2; thread++) {
		if (even_if_waiting || !vpmu_driver_waits(core->driver, thread))
			core_retire(core, thread, USER, VPMU_EVENT_BRANCHES, (3 + 2 * thread) * ns);
	}
	core->now_ns += ns;
}

TEST(two_threads_that_want_an_exclusive_pmu_take_turns)
{
	static const char *const exclusive[] = { "cell", "power9" };
	const uint64_t slices = 10, slice = BIT64(37) + 1;

	for (size_t i = 0; i < 2 * ARRAY_LENGTH(exclusive); i++) {
		struct vpmu_reading reading;
		struct core core;

		core_start_driven(&core, exclusive[i / 2], 2, VPMU_COUNT_VM);
		for (unsigned int thread = 0; thread < 2; thread++) {
			core_program(&core, thread, 0, BRANCHES, VPMU_IN_USER);
			core_measure(&core, thread);
		}
		for (uint64_t turn = 0; turn < slices; turn++) {
			EXPECT_FALSE(vpmu_driver_waits(core.driver, turn % 2));
			EXPECT_TRUE(vpmu_driver_waits(core.driver, !(turn % 2)));
			run_slice(&core, slice, i % 2);
			vpmu_driver_next_turn(core.driver);
		}
		for (unsigned int thread = 0; thread < 2; thread++) {
			ASSERT_TRUE(core_reading(&core, thread, 0, &reading));
			EXPECT_EQ((3 + 2 * thread) * slice * slices / 2, reading.count);
			EXPECT_EQ(slice * slices / 2, reading.set_active_ns);
			EXPECT_EQ(slice * slices, reading.active_ns);
			EXPECT_EQ(2 * reading.count, reading.scaled);
		}

		/* It is thread 0's turn, and when that stops counting, thread 1 need not wait. */
		vpmu_context_stop(core.threads[0].context);
		vpmu_cpu_update(core.threads[0].cpu);
		EXPECT_FALSE(vpmu_driver_waits(core.driver, 1));
		core_stop(&core);
	}
}

TEST(a_saved_context_remembers_its_wait)
{
	struct vpmu_context_config config = { .size = sizeof(config) };
	struct vpmu_reading reading = { .size = sizeof(reading) };
	struct vpmu_context *loaded;
	uint8_t blob[1024];
	struct core core;

	core_start_driven(&core, "cell", 2, VPMU_COUNT_VM);
	for (unsigned int thread = 0; thread < 2; thread++) {
		core_program(&core, thread, 0, BRANCHES, VPMU_IN_USER);
		core_measure(&core, thread);
	}
	run_slice(&core, 300, true);
	vpmu_driver_next_turn(core.driver);
	run_slice(&core, 100, true);
	EXPECT_EQ(500, core_count(&core, 1, 0));
	loaded = vpmu_context_load(&config, blob,
				   vpmu_context_save(core.threads[1].context, blob, sizeof(blob)),
				   NULL);
	ASSERT_TRUE(loaded && vpmu_context_read(loaded, 0, 0, VPMU_ALL_CPUS, &reading, NULL));
	EXPECT_EQ(2000, reading.scaled);
	vpmu_context_unref(loaded);
	core_stop(&core);
}

TEST(both_threads_of_a_p4_count_at_once_on_their_own_sides)
{
	static const enum vpmu_event events[] = { VPMU_EVENT_INSTRUCTIONS, VPMU_EVENT_CYCLES,
						  VPMU_EVENT_BRANCHES, VPMU_EVENT_RETURNS };
	struct core core;

	core_start_driven(&core, "p4", 2, VPMU_COUNT_VM);
	for (unsigned int thread = 0; thread < 2; thread++) {
		for (unsigned int i = 0; i < ARRAY_LENGTH(events); i++)
			core_program(&core, thread, i, BIT64(events[i]), VPMU_IN_USER);
		core_measure(&core, thread);
	}
	for (unsigned int i = 0; i < 2 * ARRAY_LENGTH(events); i++)
		core_retire(&core, i % 2, USER, events[i / 2], BIT64(40) + i);
	for (unsigned int i = 0; i < 2 * ARRAY_LENGTH(events); i++)
		EXPECT_EQ(BIT64(40) + i, core_count(&core, i % 2, i / 2));
	/* Cycles are on counter 0 for one and 2 for the other, and have wrapped once. */
	EXPECT_EQ(2, core_read(&core, 1, VPMU_SPACE_MSR, 0x300));
	EXPECT_EQ(3, core_read(&core, 0, VPMU_SPACE_MSR, 0x302));
	core_stop(&core);
}

TEST(two_events_that_need_one_escr_do_not_fit_a_thread_though_counters_are_free)
{
	const struct vpmu_request twice[] = { { .events = INSTRUCTIONS },
					      { .events = INSTRUCTIONS } };
	const struct vpmu_request both[] = { { .events = INSTRUCTIONS }, { .events = BRANCHES } };

	for (unsigned int threads = 1; threads <= 2; threads++) {
		struct vpmu_sched *sched =
			vpmu_sched_for_model(vpmu_model_find("p4"), threads, NULL);
		struct vpmu_sched_client *client = vpmu_sched_join(sched, 0);
		struct vpmu_sched_client *other = vpmu_sched_join(sched, 0);

		EXPECT_EQ(threads == 1, vpmu_sched_request(client, twice, 2));
		EXPECT_TRUE(vpmu_sched_request(client, both, 2));
		EXPECT_TRUE(vpmu_sched_request(other, twice, 1));
		EXPECT_EQ(threads == 2, vpmu_sched_next_round(sched));
		vpmu_sched_free(sched);
	}
}

TEST(what_a_pmu_cannot_count_exactly_fails_the_context)
{
	static const struct {
		const char *pmu;
		uint64_t events[2];
		uint32_t filters[2];
	} cases[] = {
		{ "p4", { INSTRUCTIONS, INSTRUCTIONS }, { VPMU_IN_USER, VPMU_IN_KERNEL } },
		{ "p4", { CYCLES, CYCLES | BRANCHES }, { VPMU_IN_USER, VPMU_IN_USER } },
		{ "cell", { BRANCHES, BRANCHES }, { VPMU_IN_USER, VPMU_IN_KERNEL } },
		{ "cell", { BRANCHES, INSTRUCTIONS }, { VPMU_IN_USER, VPMU_IN_USER } },
		/* They would be both threads' cycles. */
		{ "cell", { BRANCHES, CYCLES }, { VPMU_IN_USER, VPMU_IN_USER } },
		{ "power9", { CYCLES, RETURNS }, { VPMU_IN_USER, VPMU_IN_USER } },
	};

	for (size_t i = 0; i < 2 * ARRAY_LENGTH(cases); i++) {
		struct vpmu_reading reading;
		struct core core;

		core_start_driven(&core, cases[i / 2].pmu, 2, VPMU_COUNT_VM);
		for (unsigned int n = 0; n <= i % 2; n++)
			core_program(&core, 0, n, cases[i / 2].events[n], cases[i / 2].filters[n]);
		core_measure(&core, 0);
		EXPECT_EQ(i % 2 == 0, core_reading(&core, 0, 0, &reading));
		core_stop(&core);
	}
}

TEST(an_itanium_context_has_registers_4_to_7_only)
{
	struct core core;

	core_start_driven(&core, "itanium2", 1, VPMU_COUNT_VM);
	for (unsigned int number = 0; number < 18; number++)
		EXPECT_EQ(number >= 4 && number <= 7,
			  vpmu_context_write_pmd(core.threads[0].context, 0, number, 0, NULL));
	core_stop(&core);
}

TEST(a_pmu_without_a_driver_is_refused_with_the_reason)
{
	struct vpmu_error error;

	EXPECT_FALSE(vpmu_sched_for_model(vpmu_model_find("zen2"), 1, &error));
	EXPECT_TRUE(strstr(error.message, "no driver for zen2"));
	EXPECT_FALSE(vpmu_sched_for_model(vpmu_model_find("cell"), 3, &error));
	EXPECT_TRUE(strstr(error.message, "1 to 2 threads"));
}

TEST_HARNESS_MAIN
