// SPDX-License-Identifier: MIT
/* Contexts: their registers, counting and sampling. */
#include <errno.h>
#include <kselftest_harness.h>
#include <pthread.h>

#include "context-rig.h"

#define EXPECT_REFUSED(call, cause)                                 \
	do {                                                        \
		struct vpmu_error error = { "" };                   \
                                                                    \
		EXPECT_FALSE(call);                                 \
		EXPECT_TRUE(strstr(error.message, cause))           \
		TH_LOG("the reason given was '%s'", error.message); \
	} while (0)

static bool drive(struct vpmu_context *context, unsigned int pmc, unsigned int pmd,
		  struct vpmu_error *error)
{
	struct vpmu_pmc value = { .size = sizeof(value),
				  .pmd = pmd,
				  .selector = { BIT64(0), EVERYWHERE } };

	return vpmu_context_write_pmc(context, 0, pmc, &value, error);
}

TEST(only_events_between_start_and_stop_count_and_each_vcpu_has_its_share)
{
	struct vm vm;

	vm_start(&vm, VPMU_COUNT_VM);
	ASSERT_TRUE(drive(vm.context, 7, 200, NULL));
	ASSERT_TRUE(vpmu_context_attach(vm.context, vm.machine, 0, 0, NULL));
	vm_update(&vm);
	vm_retire(&vm, 0, 1);
	ASSERT_TRUE(vpmu_context_start(vm.context, 0, 0, NULL));
	vm_update(&vm);
	vm_retire(&vm, 0, 10);
	vm_retire(&vm, 3, BIT64(50));
	vpmu_context_stop(vm.context);
	vm_update(&vm);
	vm_retire(&vm, 0, 100);
	EXPECT_EQ(BIT64(50) + 10, vm_count(&vm, 0, 200));
	EXPECT_EQ(10, vm_read(&vm, 0, 200, 0).count);
	EXPECT_EQ(0, vm_read(&vm, 0, 200, 1).count);
	EXPECT_EQ(BIT64(50), vm_read(&vm, 0, 200, 3).count);
	vm_stop(&vm);
}

TEST(the_guest_and_a_context_do_not_see_each_other)
{
	struct vm vm;
	struct rig *guest = &vm.cpus[0].rig;

	vm_start(&vm, VPMU_SAMPLE_VM);
	vm_program(&vm, 0, 0, VPMU_EVENT_INSTRUCTIONS);
	vm_configure(&vm, 0, 0, (struct vpmu_pmd_config){ .short_reset = PERIOD(100) });
	vm_measure(&vm, 0, 0);
	vm_retire(&vm, 0, 250);
	wrmsr(guest, GLOBAL_CTRL, 1);
	wrmsr(guest, EVTSEL0, 0xc0 | USR | EN | INT);
	vm_retire(&vm, 0, 500);
	wrmsr(guest, GLOBAL_CTRL, 0);
	vm_retire(&vm, 0, 250);
	EXPECT_EQ(500, rdmsr(guest, PMC0));
	EXPECT_EQ(0, guest->interrupts);
	EXPECT_EQ(1000, vm_count(&vm, 0, 0));
	EXPECT_EQ(10, vm.samples);
	vm_stop(&vm);
}

TEST(user_kernel_and_interrupt_counts_are_kept_apart)
{
	struct vpmu_pmc pmc = { .size = sizeof(pmc),
				.flags = VPMU_PMC_SPLIT,
				.pmd = 0,
				.selector = { BIT64(0), EVERYWHERE } };
	struct vpmu_reading reading;
	struct vm vm;

	vm_start(&vm, VPMU_COUNT_VM);
	ASSERT_TRUE(vpmu_context_write_pmc(vm.context, 0, 0, &pmc, NULL));
	EXPECT_FALSE(vpmu_tally_splits_activity(vm.cpus[0].rig.tally));
	vm_measure(&vm, 0, 0);
	EXPECT_TRUE(vpmu_tally_splits_activity(vm.cpus[0].rig.tally));
	retire(&vm.cpus[0].rig, USER, VPMU_EVENT_INSTRUCTIONS, 1);
	retire(&vm.cpus[0].rig, KERNEL, VPMU_EVENT_INSTRUCTIONS, 20);
	retire(&vm.cpus[1].rig, IN_HANDLER, VPMU_EVENT_INSTRUCTIONS, 300);
	reading = vm_read(&vm, 0, 0, VPMU_ALL_CPUS);
	EXPECT_EQ(321, reading.count);
	EXPECT_EQ(1, reading.user);
	EXPECT_EQ(20, reading.kernel);
	EXPECT_EQ(300, reading.interrupt);
	vm_stop(&vm);
}

TEST(a_model_leaves_holes_among_the_registers)
{
	struct vpmu_context_config config = { .size = sizeof(config),
					      .model = vpmu_model_find("skylake") };
	struct vpmu_context *context = vpmu_context_new(&config, NULL);

	EXPECT_TRUE(drive(context, 3, 3, NULL));
	EXPECT_REFUSED(drive(context, 4, 0, &error), "skylake has no PMC4");
	EXPECT_REFUSED(drive(context, 0, 31, &error), "skylake has no PMD31");
	EXPECT_TRUE(drive(context, 34, 34, NULL));
	EXPECT_REFUSED(drive(context, 35, 35, &error), "skylake has no PMC35");
	EXPECT_TRUE(drive(context, 319, 256, NULL));
	EXPECT_REFUSED(drive(context, 320, 257, &error), "the last is PMC319");
	EXPECT_REFUSED(drive(context, 0, 257, &error), "just one of them is in hardware");
	EXPECT_REFUSED(drive(context, 0, 3, &error), "PMC3 already drives PMD3");
	vpmu_context_unref(context);
}

TEST(calls_out_of_order_are_refused)
{
	struct vm vm;

	vm_start(&vm, VPMU_COUNT_VM);
	EXPECT_REFUSED(vpmu_context_start(vm.context, 0, 0, &error), "not attached");
	EXPECT_REFUSED(vpmu_context_attach(vm.context, vm.machine, 5, 0, &error), "whole VM");
	vm_measure(&vm, 0, 0);
	EXPECT_REFUSED(drive(vm.context, 0, 0, &error), "detach it first");
	EXPECT_REFUSED(vpmu_context_attach(vm.context, vm.machine, 0, 0, &error), "already");
	EXPECT_REFUSED(vpmu_context_start(vm.context, 1, 0, &error), "no set 1");
	EXPECT_REFUSED(vpmu_context_restart(vm.context, &error), "not masked");
	vpmu_context_detach(vm.context);
	EXPECT_REFUSED(drive(vm.context, 0, 0, &error), "has not let go");
	vm_update(&vm);
	EXPECT_TRUE(drive(vm.context, 0, 0, NULL));
	vm_stop(&vm);
}

TEST(an_event_that_the_source_lacks_fails_the_read_and_the_save)
{
	struct vpmu_reading reading = { .size = sizeof(reading) };
	struct vpmu_refusal refusal = { .size = sizeof(refusal) };
	struct vm vm;

	vm_start(&vm, VPMU_COUNT_VM);
	vm_program(&vm, 0, 2, 60);
	EXPECT_TRUE(!vpmu_context_refusal(vm.context, &refusal));
	vm_measure(&vm, 0, 0);
	EXPECT_REFUSED(vpmu_context_read(vm.context, 0, 2, VPMU_ALL_CPUS, &reading, &error),
		       "cannot count PMC2");
	EXPECT_TRUE(vpmu_context_refusal(vm.context, &refusal));
	EXPECT_EQ(2, refusal.pmc);
	EXPECT_TRUE(refusal.error == -ENOTSUP && !refusal.of_split);
	EXPECT_EQ(0, vpmu_context_save(vm.context, NULL, 0));
	vm_stop(&vm);
}

TEST(a_sample_records_and_resets_the_registers_that_it_names)
{
	struct vm vm;

	vm_start(&vm, VPMU_SAMPLE_VM);
	vm_program(&vm, 0, 0, VPMU_EVENT_INSTRUCTIONS);
	vm_program(&vm, 0, 1, VPMU_EVENT_BRANCHES);
	vm_program(&vm, 0, 2, VPMU_EVENT_BRANCHES);
	vm_configure(&vm, 0, 0,
		     (struct vpmu_pmd_config){ .short_reset = PERIOD(30),
					       .event_id = 77,
					       .record = { { BIT64(1) | BIT64(2) } },
					       .reset = { { BIT64(1) } } });
	vm_measure(&vm, 0, 0);
	vm_run_for(&vm, 2, 39);
	ASSERT_EQ(3, vm.samples);
	for (uint64_t i = 0; i < 3; i++) {
		EXPECT_EQ(2, vm.kept[i].overflow.cpu);
		EXPECT_EQ(77, vm.kept[i].overflow.event_id);
		EXPECT_EQ(30, vm.kept[i].overflow.period);
		EXPECT_EQ(2, vm.kept[i].overflow.recorded_count);
		EXPECT_EQ(10, vm.kept[i].recorded[0]);
		EXPECT_EQ(10 * (i + 1), vm.kept[i].recorded[1]);
	}
	EXPECT_EQ(39, vm_count(&vm, 0, 1));
	vm_stop(&vm);
}

TEST(random_periods_stay_under_their_mask_and_are_what_the_samples_say)
{
	uint64_t seen = 0;
	struct vm vm;

	vm_start(&vm, VPMU_SAMPLE_VM);
	vm_program(&vm, 0, 0, VPMU_EVENT_INSTRUCTIONS);
	vm_configure(&vm, 0, 0,
		     (struct vpmu_pmd_config){ .short_reset = PERIOD(100), .random_mask = 3 });
	vm_measure(&vm, 0, 0);
	for (unsigned int i = 0; i < KEPT_OVERFLOWS; i++) {
		uint64_t period = 0;

		for (; vm.samples == i && period < 200; period++)
			vm_retire(&vm, 0, 1);
		ASSERT_TRUE(period >= 100 && period <= 103);
		EXPECT_EQ(period, vm.kept[i].overflow.period);
		seen |= BIT64(period - 100);
	}
	EXPECT_EQ(0xf, seen);
	vm_stop(&vm);
}

TEST(a_jump_over_several_periods_gives_one_sample_that_stands_for_all)
{
	struct vm vm;

	vm_start(&vm, VPMU_SAMPLE_VM);
	vm_program(&vm, 0, 0, VPMU_EVENT_INSTRUCTIONS);
	vm_configure(&vm, 0, 0, (struct vpmu_pmd_config){ .short_reset = PERIOD(100) });
	vm_measure(&vm, 0, 0);
	vpmu_tally_add(vm.cpus[0].rig.tally, USER, VPMU_EVENT_INSTRUCTIONS, 350);
	vpmu_tally_expire(vm.cpus[0].rig.tally);
	EXPECT_EQ(300, vm.kept[0].overflow.period);
	vm_retire(&vm, 0, 49);
	EXPECT_EQ(1, vm.samples);
	vm_retire(&vm, 0, 1);
	EXPECT_EQ(2, vm.samples);
	EXPECT_EQ(4, vm_read(&vm, 0, 0, VPMU_ALL_CPUS).overflows);
	vm_stop(&vm);
}

TEST(a_full_buffer_masks_until_the_restart_which_takes_the_long_reset)
{
	struct vm vm;

	vm_start(&vm, VPMU_SAMPLE_VM);
	vm.room = 2;
	vm_program(&vm, 0, 0, VPMU_EVENT_INSTRUCTIONS);
	vm_configure(&vm, 0, 0,
		     (struct vpmu_pmd_config){ .flags = VPMU_PMD_NOTIFY,
					       .short_reset = PERIOD(10),
					       .long_reset = PERIOD(500) });
	vm_measure(&vm, 0, 0);
	vm_retire(&vm, 0, 1000);
	EXPECT_EQ(2, vm.samples);
	EXPECT_EQ(1, vm.notices);
	EXPECT_EQ(20, vm_count(&vm, 0, 0));
	ASSERT_TRUE(vpmu_context_restart(vm.context, NULL));
	vm_update(&vm);
	vm_retire(&vm, 0, 499);
	EXPECT_EQ(2, vm.samples);
	vm_retire(&vm, 0, 11);
	EXPECT_EQ(4, vm.samples);
	vm_stop(&vm);
}

TEST(while_counting_only_a_register_that_notifies_stops_at_its_wrap)
{
	struct vm vm;

	vm_start(&vm, VPMU_COUNT_VM);
	vm_program(&vm, 0, 0, VPMU_EVENT_INSTRUCTIONS);
	vm_program(&vm, 0, 1, VPMU_EVENT_INSTRUCTIONS);
	vm_configure(&vm, 0, 0, (struct vpmu_pmd_config){ .short_reset = PERIOD(10) });
	vm_configure(&vm, 0, 1, (struct vpmu_pmd_config){ .flags = VPMU_PMD_NOTIFY });
	vm_measure(&vm, 0, 0);
	ASSERT_TRUE(vpmu_context_write_pmd(vm.context, 0, 1, PERIOD(25), NULL));
	vm_update(&vm);
	vm_retire(&vm, 0, 100);
	EXPECT_EQ(1, vm.notices);
	EXPECT_EQ(1, vm.kept[0].overflow.pmd);
	EXPECT_EQ(15, vm_read(&vm, 0, 0, VPMU_ALL_CPUS).value);
	EXPECT_EQ(25, vm_count(&vm, 0, 0));
	vm_stop(&vm);
}

TEST(sets_that_take_turns_on_time_scale_to_the_whole)
{
	struct vpmu_reading instructions, branches;
	struct vm vm;

	vm_start(&vm, VPMU_COUNT_VM);
	vm_add_set(&vm, 0, (struct vpmu_set_config){ 0, VPMU_SWITCH_ON_TIME, 30, false, 0 });
	vm_add_set(&vm, 9, (struct vpmu_set_config){ 0, VPMU_SWITCH_ON_TIME, 10, false, 0 });
	vm_program(&vm, 0, 0, VPMU_EVENT_INSTRUCTIONS);
	vm_program(&vm, 9, 0, VPMU_EVENT_BRANCHES);
	vm_measure(&vm, 0, 0);
	vm_run_for(&vm, 0, 395);
	instructions = vm_read(&vm, 0, 0, VPMU_ALL_CPUS);
	branches = vm_read(&vm, 9, 0, VPMU_ALL_CPUS);
	EXPECT_EQ(900, instructions.count);
	EXPECT_EQ(1185, instructions.scaled);
	EXPECT_EQ(95, branches.count);
	EXPECT_EQ(395, branches.scaled);
	EXPECT_EQ(10, branches.set_runs);
	EXPECT_EQ(395, branches.active_ns);
	vm_stop(&vm);
}

TEST(a_next_set_is_checked_at_attach_and_entered_on_overflow)
{
	struct vm vm;

	vm_start(&vm, VPMU_COUNT_VM);
	vm_add_set(&vm, 1, (struct vpmu_set_config){ 0, VPMU_SWITCH_ON_OVERFLOW, 0, true, 3 });
	vm_add_set(&vm, 2, (struct vpmu_set_config){ 0 });
	EXPECT_REFUSED(vpmu_context_attach(vm.context, vm.machine, 0, 0, &error),
		       "set 3, which does not exist");
	vm_add_set(&vm, 3, (struct vpmu_set_config){ 0 });
	vm_add_set(&vm, 4, (struct vpmu_set_config){ 0 });
	for (uint16_t set = 0; set <= 4; set++)
		vm_program(&vm, set, 0, VPMU_EVENT_INSTRUCTIONS);
	EXPECT_TRUE(vpmu_context_delete_set(vm.context, 4, NULL));
	EXPECT_REFUSED(vpmu_context_delete_set(vm.context, 4, &error), "no set 4");
	EXPECT_REFUSED(vpmu_context_delete_set(vm.context, 0, &error), "cannot be deleted");
	vm_configure(&vm, 1, 0,
		     (struct vpmu_pmd_config){ .short_reset = PERIOD(100), .switch_after = 2 });
	ASSERT_TRUE(vpmu_context_attach(vm.context, vm.machine, 0, 0, NULL));
	ASSERT_TRUE(vpmu_context_start(vm.context, 1, 0, NULL));
	vm_update(&vm);
	vm_retire(&vm, 0, 1000);
	EXPECT_EQ(0, vm_count(&vm, 0, 0));
	EXPECT_EQ(200, vm_count(&vm, 1, 0));
	EXPECT_EQ(0, vm_count(&vm, 2, 0));
	EXPECT_EQ(800, vm_count(&vm, 3, 0));
	vm_stop(&vm);
}

static void *run_vcpu(void *argument)
{
	struct vm_cpu *cpu = argument;

	for (int i = 0; i < 20000; i++) {
		retire(&cpu->rig, USER, VPMU_EVENT_INSTRUCTIONS, 7);
		vpmu_cpu_update(cpu->cpu);
	}
	return NULL;
}

TEST(vcpu_threads_share_a_context_and_lose_nothing)
{
	struct vpmu_reading reading = { .size = sizeof(reading) };
	pthread_t threads[VM_CPUS];
	struct vm vm;

	vm_start(&vm, VPMU_SAMPLE_VM);
	vm_program(&vm, 0, 0, VPMU_EVENT_INSTRUCTIONS);
	vm_configure(&vm, 0, 0, (struct vpmu_pmd_config){ .short_reset = PERIOD(100) });
	vm_measure(&vm, 0, 0);
	for (int i = 0; i < VM_CPUS; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, run_vcpu, &vm.cpus[i]));
	for (int i = 0; i < 2000; i++) {
		struct vpmu_context *passing = vpmu_context_new(&vm.config, NULL);
		uint64_t before = reading.count;

		ASSERT_TRUE(vpmu_context_attach(passing, vm.machine, 0, 0, NULL));
		ASSERT_TRUE(vpmu_context_read(vm.context, 0, 0, VPMU_ALL_CPUS, &reading, NULL));
		EXPECT_GE(reading.count, before);
		vpmu_context_detach(passing);
		vpmu_context_unref(passing);
	}
	for (int i = 0; i < VM_CPUS; i++)
		pthread_join(threads[i], NULL);
	EXPECT_EQ(560000, vm_count(&vm, 0, 0));
	EXPECT_EQ(5600, vm.samples);
	vm_stop(&vm);
}

TEST_HARNESS_MAIN
