// SPDX-License-Identifier: MIT
/* The clock source. At the guest's TSC rate a cycle is a nanosecond. */
#include <time.h>

#include "checks.h"

#define CLOCK .kind = VPMU_HOST_SOURCE_CLOCK

static uint64_t thread_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

SOURCE_TEST(cycles_are_the_running_time_of_the_thread)
{
	struct tiny_vm *vm = &self->vm;
	uint64_t outer, inner;

	START("icelake", CLOCK);
	outer = thread_ns();
	tiny_vm_run(vm, 1);
	count(vm, 0, CYCLES | USER | KERNEL);
	count(vm, 1, REF_CYCLES | USER | KERNEL);
	inner = thread_ns();
	tiny_vm_run(vm, 1000000);
	usleep(100000);
	inner = thread_ns() - inner;
	tiny_vm_run(vm, 1);

	EXPECT_LE(inner, value_of(vm, 0));
	EXPECT_GE(thread_ns() - outer, value_of(vm, 0));
	EXPECT_EQ(value_of(vm, 0), value_of(vm, 1));
}

SOURCE_TEST(it_says_that_it_cannot_split_user_from_kernel_time)
{
	struct tiny_vm *vm = &self->vm;

	START("icelake", CLOCK);
	count(vm, 0, CYCLES | USER);
	count(vm, 1, CYCLES | KERNEL);
	tiny_vm_run(vm, 1000);
	EXPECT_LT(0, value_of(vm, 0));
	EXPECT_EQ(value_of(vm, 0), value_of(vm, 1));
	EXPECT_HOLDS(vm->log, "user and kernel time cannot be split");
	EXPECT_STREQ("\n", strchr(vm->log, '\n'));
}

SOURCE_TEST(an_overflow_kicks_the_vcpu_and_never_early)
{
	struct tiny_vm *vm = &self->vm;
	uint64_t before = thread_ns(), periods = 0;

	START("icelake", CLOCK);
	for (uint64_t period = 1; period <= 100000000; period *= 100) {
		sample(vm, 0, CYCLES | KERNEL, period);
		tiny_vm_run_until_interrupt(vm);
		periods += period;
		EXPECT_LE(periods, thread_ns() - before);
	}
}

/* The time asleep leaves the deadline to the thread's own timer. */
SOURCE_TEST(an_overflow_comes_after_a_halt)
{
	struct tiny_vm *vm = &self->vm;

	START("icelake", CLOCK);
	sample(vm, 0, CYCLES | KERNEL, 100000000);
	tiny_vm_run(vm, 1);
	usleep(200000);
	tiny_vm_run_until_interrupt(vm);
	EXPECT_EQ(1, vm->interrupts);
}

SOURCE_TEST(other_events_are_absent)
{
	struct tiny_vm *vm = &self->vm;

	START("icelake", CLOCK);
	EXPECT_EQ(0x22, absent_in_cpuid(vm));
	count(vm, 0, INSTRUCTIONS | KERNEL);
	tiny_vm_run(vm, 1000);
	vpmu_host_source_credit(vm->source, VPMU_IN_KERNEL);
	EXPECT_EQ(0, value_of(vm, 0));
	EXPECT_EQ(1, vm->absent_events);
}

SOURCE_TEST(it_refuses_what_it_cannot_serve)
{
	EXPECT_REFUSAL("choose an Intel PMU", "zen2", CLOCK);
	EXPECT_REFUSAL("no raw events", "icelake", CLOCK, .events = "r1a3");
	EXPECT_REFUSAL("needs a kind", "icelake", .kind = 3);
}

TEST_HARNESS_MAIN
