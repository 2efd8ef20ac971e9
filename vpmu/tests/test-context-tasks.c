// SPDX-License-Identifier: MIT
/* Contexts that follow a guest's processes and threads. */
#include <kselftest_harness.h>

#include "context-rig.h"

/* Each thread retires its own power of ten, so the total's digits say who was measured. */
static uint64_t count_family(uint32_t id, uint32_t flags)
{
	uint64_t count;
	struct vm vm;

	vm_start(&vm, VPMU_COUNT_TASK);
	vm_program(&vm, 0, 0, VPMU_EVENT_INSTRUCTIONS);
	vm_switch(&vm, 0, 10, 10);
	if (id == 10)
		vm_measure(&vm, id, flags);
	vm_retire(&vm, 0, 1);
	vm_fork(&vm, 0, 10, 11);
	vm_fork(&vm, 0, 20, 20);
	if (id != 10)
		vm_measure(&vm, id, flags);
	vm_switch(&vm, 1, 10, 11);
	vm_retire(&vm, 1, 10);
	vm_switch(&vm, 0, 20, 20);
	vm_retire(&vm, 0, 100);
	vm_fork(&vm, 0, 30, 30);
	vpmu_cpu_exit(vm.cpus[0].cpu);
	vm_switch(&vm, 2, 30, 30);
	vm_retire(&vm, 2, 1000);
	vm_switch(&vm, 0, 99, 99);
	vm_retire(&vm, 0, 10000);
	vpmu_cpu_switch(vm.cpus[1].cpu, NULL);
	vm_retire(&vm, 1, 100000);
	count = vm_count(&vm, 0, 0);
	vm_stop(&vm);
	return count;
}

TEST(a_thread_a_process_or_a_family_is_measured)
{
	EXPECT_EQ(1, count_family(10, VPMU_ATTACH_THREAD));
	EXPECT_EQ(10, count_family(11, VPMU_ATTACH_THREAD));
	EXPECT_EQ(11, count_family(10, 0));
	EXPECT_EQ(1111, count_family(10, VPMU_ATTACH_CHILDREN));
	EXPECT_EQ(1100, count_family(20, VPMU_ATTACH_CHILDREN));
}

TEST(a_stranger_who_inherits_the_id_is_not_measured)
{
	struct vm vm;

	vm_start(&vm, VPMU_COUNT_TASK);
	vm_program(&vm, 0, 0, VPMU_EVENT_INSTRUCTIONS);
	vm_switch(&vm, 0, 10, 10);
	vm_measure(&vm, 10, VPMU_ATTACH_CHILDREN);
	vm_retire(&vm, 0, 1);
	vpmu_cpu_exit(vm.cpus[0].cpu);
	vm_switch(&vm, 0, 99, 99);
	vm_fork(&vm, 0, 10, 10);
	vm_switch(&vm, 0, 10, 10);
	vm_retire(&vm, 0, 10);
	EXPECT_EQ(1, vm_count(&vm, 0, 0));
	vm_stop(&vm);
}

TEST(counting_can_wait_for_the_targets_exec)
{
	struct vm vm;

	vm_start(&vm, VPMU_COUNT_TASK);
	vm_program(&vm, 0, 0, VPMU_EVENT_INSTRUCTIONS);
	vm_switch(&vm, 0, 10, 10);
	vm_switch(&vm, 1, 99, 99);
	ASSERT_TRUE(vpmu_context_attach(vm.context, vm.machine, 10, 0, NULL));
	ASSERT_TRUE(vpmu_context_start(vm.context, 0, VPMU_START_AT_EXEC, NULL));
	vpmu_cpu_exec(vm.cpus[1].cpu);
	vm_update(&vm);
	vm_retire(&vm, 0, 1);
	vpmu_cpu_exec(vm.cpus[0].cpu);
	vm_retire(&vm, 0, 10);
	EXPECT_EQ(10, vm_count(&vm, 0, 0));
	vm_stop(&vm);
}

TEST(a_thread_takes_its_period_from_one_vcpu_to_the_next)
{
	struct vm vm;

	vm_start(&vm, VPMU_SAMPLE_TASK);
	vm_program(&vm, 0, 0, VPMU_EVENT_INSTRUCTIONS);
	vm_configure(&vm, 0, 0, (struct vpmu_pmd_config){ .short_reset = PERIOD(100) });
	vm_measure(&vm, 10, 0);
	vm_switch(&vm, 0, 10, 11);
	vm_retire(&vm, 0, 60);
	vm_switch(&vm, 0, 10, 12);
	vm_retire(&vm, 0, 60);
	vm_switch(&vm, 1, 10, 11);
	vm_retire(&vm, 1, 39);
	EXPECT_EQ(0, vm.samples);
	vm_retire(&vm, 1, 1);
	EXPECT_EQ(1, vm.samples);
	EXPECT_EQ(11, vm.kept[0].overflow.task.tid);
	EXPECT_EQ(1, vm.kept[0].overflow.cpu);
	vm_stop(&vm);
}

TEST(software_registers_count_and_sample_what_the_embedder_reports)
{
	struct vm vm;

	vm_start(&vm, VPMU_SAMPLE_TASK);
	vm_program(&vm, 0, 256, VPMU_SOFTWARE_SWITCHES);
	vm_program(&vm, 0, 257, VPMU_SOFTWARE_FORKS);
	vm_program(&vm, 0, 319, VPMU_SOFTWARE_EMBEDDER);
	vm_configure(&vm, 0, 319, (struct vpmu_pmd_config){ .short_reset = PERIOD(4) });
	vm_measure(&vm, 10, 0);
	for (uint32_t i = 0; i < 5; i++) {
		vm_switch(&vm, 0, 10, 10);
		vpmu_cpu_count(vm.cpus[0].cpu, VPMU_SOFTWARE_EMBEDDER, 2);
		vm_fork(&vm, 0, 20 + i, 20 + i);
		vm_switch(&vm, 0, 99, 99);
		vpmu_cpu_count(vm.cpus[0].cpu, VPMU_SOFTWARE_EMBEDDER, 100);
	}
	EXPECT_EQ(5, vm_count(&vm, 0, 256));
	EXPECT_EQ(5, vm_count(&vm, 0, 257));
	EXPECT_EQ(10, vm_count(&vm, 0, 319));
	EXPECT_EQ(2, vm.samples);
	vm_stop(&vm);
}

TEST(more_threads_than_the_limit_fail_the_read)
{
	struct vpmu_reading reading = { .size = sizeof(reading) };
	struct vpmu_error error = { "" };
	struct vm vm;

	vm_start(&vm, VPMU_COUNT_TASK);
	vm_program(&vm, 0, 0, VPMU_EVENT_INSTRUCTIONS);
	vm_switch(&vm, 0, 1, 1);
	vm_measure(&vm, 1, 0);
	for (uint32_t tid = 2; tid <= VPMU_MAX_SUBJECTS; tid++)
		vm_fork(&vm, 0, 1, tid);
	EXPECT_TRUE(vpmu_context_read(vm.context, 0, 0, VPMU_ALL_CPUS, &reading, NULL));
	vm_fork(&vm, 0, 1, VPMU_MAX_SUBJECTS + 1);
	EXPECT_FALSE(vpmu_context_read(vm.context, 0, 0, VPMU_ALL_CPUS, &reading, &error));
	EXPECT_TRUE(strstr(error.message, "more than 65536 threads"));
	vm_stop(&vm);
}

TEST_HARNESS_MAIN
