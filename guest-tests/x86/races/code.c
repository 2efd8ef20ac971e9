// SPDX-License-Identifier: MIT
/* One CPU rewrites code that the other is running. */
#include "races.h"
#include "x86/cpu.h"

#define MOV_EAX 0xb8
#define RET 0xc3

/* MOV and RET, whose operand is all that changes. */
struct __attribute__((packed)) function {
	uint8_t mov;
	uint32_t value;
	uint8_t ret;
};

static _Alignas(PAGE_SIZE) uint8_t pages[2 * PAGE_SIZE];
static volatile struct function *function;
static _Atomic bool finished;

static uint32_t call_function(void)
{
	return ((uint32_t(*)(void))(uintptr_t)function)();
}

static void keep_calling(void)
{
	while (!finished)
		call_function();
}

/* A CPU that has written code, and then serialised, must run what it wrote. */
static void check_rewriting(size_t operand_offset, void (*write)(uint32_t value))
{
	uint64_t stale = 0;
	uint32_t round = 0;

	function = (void *)&pages[operand_offset - 1];
	*function = (struct function){ MOV_EAX, 0, RET };
	finished = false;
	second_cpu_begin(keep_calling);
	do {
		/* Every byte changes. */
		uint32_t value = ++round * 0x01010101;

		write(value);
		cpuid(0);
		stale += call_function() != value;
	} while (!time_is_up());
	finished = true;
	second_cpu_wait();
	expect_eq(stale, 0, "rounds of %u that ran old code", round);
}

static void store(uint32_t value)
{
	function->value = value;
}

static void exchange(uint32_t value)
{
	asm volatile("xchg %0, %1" : "+r"(value), "+m"(function->value));
}

/* The first store leaves an emulator with no translation of the page, to guard from the second. */
static void store_twice(uint32_t value)
{
	store(~value);
	dawdle();
	store(value);
}

static void store_twice_with_a_cold_tlb(uint32_t value)
{
	store(~value);
	dawdle();
	set_page_present((uintptr_t)&function->value, true);
	store_twice(value);
}

static _Atomic uint32_t announced;
static uint64_t stale_calls;

/* Its CPUID leaves QEMU in translated code, so the call goes through the jump cache. */
static void keep_checking(void)
{
	while (!finished) {
		uint32_t least = announced;

		cpuid(0);
		stale_calls += call_function() < least;
	}
}

GUEST_TEST(the_other_cpu_runs_code_that_it_is_told_of)
{
	function = (void *)&pages[3];
	*function = (struct function){ MOV_EAX, 0, RET };
	finished = false;
	second_cpu_begin(keep_checking);
	do {
		dawdle();
		store(announced + 1);
		announced++;
	} while (!time_is_up());
	finished = true;
	second_cpu_wait();
	expect_eq(stale_calls, 0, "calls in %u rounds that ran old code", announced);
}

GUEST_TEST(a_store_replaces_running_code)
{
	check_rewriting(4, store);
}

GUEST_TEST(a_locked_exchange_replaces_running_code)
{
	check_rewriting(4, exchange);
}

GUEST_TEST(a_store_across_pages_replaces_running_code)
{
	check_rewriting(PAGE_SIZE - 2, store);
}

GUEST_TEST(a_second_store_replaces_running_code)
{
	check_rewriting(4, store_twice);
}

GUEST_TEST(a_second_store_replaces_the_end_of_an_instruction_across_pages)
{
	check_rewriting(PAGE_SIZE, store_twice);
}

GUEST_TEST(a_store_through_a_new_tlb_entry_replaces_running_code)
{
	check_rewriting(4, store_twice_with_a_cold_tlb);
}
