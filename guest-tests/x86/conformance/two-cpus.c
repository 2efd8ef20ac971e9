// SPDX-License-Identifier: MIT
/* Each CPU has a PMU of its own. */
#include "pmi.h"
#include "test.h"
#include "workloads.h"
#include "x86/apic.h"

#define ROUNDS 2000

static uint64_t second_result;

static uint64_t count_user_instructions(uint64_t (*workload)(uint64_t), uint64_t rounds)
{
	struct counter counter = counter_of(0, INSTRUCTIONS);

	pmu_clear();
	counter_start(&counter, SELECT_USR);
	run_in_user_mode(workload, rounds);
	return counter_read(&counter) - WRAPPER_INSTRUCTIONS;
}

static void count_down_on_second(void)
{
	second_result = count_user_instructions(count_down, 3000000);
}

GUEST_TEST(two_cpus_count_apart)
{
	uint64_t first_result;

	second_cpu_begin(count_down_on_second);
	first_result = count_user_instructions(count_down, 2000000);
	second_cpu_wait();
	expect_eq(first_result, 1 + 2 * 2000000, "first CPU");
	expect_eq(second_result, 1 + 2 * 3000000, "second CPU");
	expect_eq(rdpmc(0), first_result + WRAPPER_INSTRUCTIONS, "first CPU afterwards");
}

static void add_on_second(void)
{
	second_result = count_user_instructions(add_across_boundaries, ROUNDS);
}

GUEST_TEST(contended_atomics_across_lines_and_pages_count_once)
{
	uint64_t first_result;

	second_cpu_begin(add_on_second);
	first_result = count_user_instructions(add_across_boundaries, ROUNDS);
	second_cpu_wait();
	expect_eq(first_result, 4UL * ROUNDS, "first CPU");
	expect_eq(second_result, 4UL * ROUNDS, "second CPU");
	expect_eq(sum_across_line, 2UL * ROUNDS, "sum across a line");
	expect_eq(sum_across_page, 2UL * ROUNDS, "sum across a page");
}

static void overflow_on_second(void)
{
	struct counter counter = counter_of(0, INSTRUCTIONS);

	pmu_clear();
	overflow_once(&counter, BOTH_RINGS | SELECT_INT);
}

GUEST_TEST(a_pmi_goes_to_the_cpu_that_overflowed)
{
	second_cpu_run(overflow_on_second);
	expect_eq(pmi.count, 1, "PMIs");
	expect_eq(pmi.address, mixed_program.steps[10].address, "return address");
	expect_eq(apic_read(APIC_LVTPC), APIC_NMI, "the first CPU's LVTPC");
	if (has_global_control())
		expect_eq(rdmsr(global_status_msr()), 0, "the first CPU's status");
}

static void leave_counter_running(void)
{
	struct counter counter = counter_of(0, INSTRUCTIONS);

	pmu_clear();
	counter_start(&counter, SELECT_USR);
	counter_write(&counter, -2);
	run_in_user_mode(count_down, 1);
	if (has_global_control())
		wrmsr(global_control_msr(), counter.global_bit);
}

static void check_counter_still_runs(void)
{
	const uint64_t once = WRAPPER_INSTRUCTIONS + 3;
	struct counter counter = counter_of(0, INSTRUCTIONS);

	expect_eq(rdmsr(counter.control_msr), counter_control(&counter, SELECT_USR), "select");
	expect_eq(counter_read(&counter), once - 2, "counter");
	if (has_global_control()) {
		expect_eq(rdmsr(global_control_msr()), counter.global_bit, "global control");
		expect_eq(rdmsr(global_status_msr()), counter.global_bit, "status");
	}
	run_in_user_mode(count_down, 1);
	expect_eq(counter_read(&counter), 2 * once - 2, "counter after more work");
}

GUEST_TEST(init_leaves_the_pmu_alone)
{
	second_cpu_run(leave_counter_running);
	second_cpu_boot();
	second_cpu_run(check_counter_still_runs);
}
