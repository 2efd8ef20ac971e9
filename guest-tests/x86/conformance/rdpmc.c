// SPDX-License-Identifier: MIT
/* RDPMC's indexes, width and privilege. */
#include "test.h"
#include "x86/pmu.h"
#include "x86/trap.h"

static uint64_t fault_on(uint64_t index)
{
	uint64_t value;

	return try_rdpmc(index, &value);
}

static uint64_t value_of(uint64_t index)
{
	return rdpmc(index);
}

GUEST_TEST(rdpmc_reads_each_counter_at_its_full_width)
{
	for (unsigned int n = 0; n < counter_count(); n++) {
		struct counter counter = nth_counter(n);
		uint64_t value;

		counter_write(&counter, -1000L - n);
		expect_eq(try_rdpmc(counter.rdpmc_index, &value), NO_FAULT, "fault on index %#x",
			  counter.rdpmc_index);
		expect_eq(value, (-1000L - n) & counter_mask(), "index %#x", counter.rdpmc_index);
	}
}

GUEST_TEST(rdpmc_ignores_and_clears_the_upper_halves)
{
	struct counter counter = nth_counter(1);
	uint64_t rax = ~0UL, rdx = ~0UL;

	counter_write(&counter, -2);
	asm volatile("rdpmc" : "+a"(rax), "+d"(rdx) : "c"(~0UL << 32 | 1));
	expect_eq(rax, 0xfffffffe, "RAX");
	expect_eq(rdx, counter_mask() >> 32, "RDX");
}

GUEST_TEST(rdpmc_faults_on_an_absent_counter)
{
	expect_eq(fault_on(model->general), VECTOR_GP, "after the last general counter");
	expect_eq(fault_on(RDPMC_FIXED(model->fixed)), VECTOR_GP, "after the last fixed counter");
	expect_eq(fault_on(UINT32_MAX), VECTOR_GP, "all ones");
	for (unsigned int n = 3; n < 32; n++) {
		if (BIT(n) == RDPMC_FIXED(0))
			continue;
		expect_eq(fault_on(BIT(n)), VECTOR_GP, "index %#lx", BIT(n));
		expect_eq(fault_on(RDPMC_FIXED(BIT(n))), VECTOR_GP, "fixed index %#lx", BIT(n));
	}
}

GUEST_TEST(rdpmc_in_user_mode_needs_cr4_pce)
{
	struct counter counter = nth_counter(0);

	counter_write(&counter, 1234);
	expect_eq(run_in_user_mode(fault_on, 0), VECTOR_GP, "fault without PCE");
	set_cr4_bits(CR4_PCE, true);
	if (expect_eq(run_in_user_mode(fault_on, 0), NO_FAULT, "fault with PCE"))
		expect_eq(run_in_user_mode(value_of, 0), 1234, "value with PCE");
	expect_eq(run_in_user_mode(fault_on, model->general), VECTOR_GP, "absent counter with PCE");
	set_cr4_bits(CR4_PCE, false);
	expect_eq(run_in_user_mode(fault_on, 0), VECTOR_GP, "fault once PCE is off again");
}

static uint64_t count_between_reads(uint64_t index)
{
	uint32_t first, second;

	asm volatile("rdpmc; mov %%eax, %0; nop; nop; rdpmc"
		     : "=&r"(first), "=a"(second)
		     : "c"(index)
		     : "rdx");
	return second - first;
}

GUEST_TEST(rdpmc_sees_a_running_counter_up_to_the_instruction_before_it)
{
	struct counter counter = counter_of(0, INSTRUCTIONS);

	set_cr4_bits(CR4_PCE, true);
	counter_start(&counter, BOTH_RINGS);
	expect_eq(count_between_reads(0), 4, "in the kernel");
	expect_eq(run_in_user_mode(count_between_reads, 0), 4, "in user mode");
	set_cr4_bits(CR4_PCE, false);
}
