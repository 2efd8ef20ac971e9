// SPDX-License-Identifier: MIT
/* Intel's loads and stores: Haswell and Broadwell count micro-operations, the rest instructions. */
#include "memory-work.h"
#include "pmi.h"
#include "test.h"
#include "x86/trap.h"

#define CPUID_7_EBX_AVX2 BIT(5)
#define LONG_REP 70000UL /* QEMU leaves a REP after 65,536 iterations, and enters it again */
#define ABSENT_PAGE (COPIED_TO + 2 * PAGE_SIZE)

static bool has_memory_events(void)
{
	return is_intel() && !under_kvm();
}

static bool counts_uops(void)
{
	return model->intel_version == 3;
}

static struct counter load_counter(unsigned int index)
{
	struct event event = { .code = model->intel_version == 2 ? 0x01c0 : 0x81d0 };

	return general_counter(index, &event);
}

static struct counter store_counter(unsigned int index)
{
	struct event event = { .code = model->intel_version == 2 ? 0x02c0 : 0x82d0 };

	return general_counter(index, &event);
}

/* Less the one of the function's CALL or RET. */
static uint64_t measure(struct counter counter, uint64_t (*function)(uint64_t), uint64_t n)
{
	counter_write(&counter, 0);
	counter_start(&counter, SELECT_USR);
	run_in_user_mode(function, n);
	counter_stop(&counter);
	return counter_read(&counter) - 1;
}

static void check_copy(uint64_t bytes, void (*prepare)(void))
{
	const struct counter counters[] = { load_counter(0), store_counter(0) };

	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		if (prepare)
			prepare();
		expect_eq(measure(counters[i], copy_bytes, bytes),
			  counts_uops() ? bytes : bytes > 0, "event %#lx for %lu bytes",
			  counters[i].event.code, bytes);
	}
}

GUEST_TEST_IF(has_memory_events, a_rep_is_one_load_and_store_unless_its_count_is_0)
{
	const uint64_t lengths[] = { 0, 1, 2, 9, LONG_REP };

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++)
		check_copy(lengths[i], NULL);
}

static volatile unsigned int faults;

static void map_page(struct trap_frame *frame)
{
	(void)frame;
	faults++;
	set_page_present(ABSENT_PAGE, true);
}

static void unmap_page(void)
{
	set_page_present(ABSENT_PAGE, false);
}

GUEST_TEST_IF(has_memory_events, a_fault_in_a_rep_adds_no_load_or_store)
{
	faults = 0;
	set_trap_handler(VECTOR_PF, map_page);
	check_copy(LONG_REP, unmap_page);
	/* Here it is the last iteration that faults, after its load. */
	check_copy(ABSENT_PAGE - COPIED_TO + 1, unmap_page);
	expect_eq(faults, 4, "page faults");
}

#define PMI_PERIOD 997

static void sample_cycles(void)
{
	struct counter sampler = counter_of(1, CYCLES);

	pmi_expect_every(&sampler, PMI_PERIOD);
	counter_start(&sampler, SELECT_USR | SELECT_INT);
}

GUEST_TEST_IF(has_memory_events, interrupts_in_a_rep_add_no_load_or_store)
{
	check_copy(LONG_REP, sample_cycles);
	expect_eq(pmi.count, LONG_REP / PMI_PERIOD, "PMIs");
}

GUEST_TEST_IF(has_memory_events, a_comparison_that_ends_early_loads_and_does_not_store)
{
	for (uint64_t equal = 0; equal < 3; equal++) {
		*(volatile uint64_t *)COPIED_FROM = 0;
		*(volatile uint64_t *)COPIED_TO = BIT(8 * equal);
		expect_eq(measure(load_counter(0), compare_bytes, 8),
			  counts_uops() ? 2 * (equal + 1) : 1, "loads after %lu equal bytes",
			  equal);
		expect_eq(measure(store_counter(0), compare_bytes, 8), 0, "stores");
	}
	expect_eq(measure(load_counter(0), compare_once, 0), counts_uops() ? 2 : 1, "with no REP");
}

GUEST_TEST_IF(has_memory_events, a_prefetch_is_a_load)
{
	expect_eq(measure(load_counter(0), prefetch_five_ways, 0), 5, "loads");
	expect_eq(measure(store_counter(0), prefetch_five_ways, 0), 0, "stores");
}

static bool has_gathers(void)
{
	return has_memory_events() && (cpuid(7).ebx & CPUID_7_EBX_AVX2);
}

GUEST_TEST_IF(has_gathers, a_gather_is_one_instruction_of_several_loads)
{
	expect_eq(measure(load_counter(0), gather_eight, 0), counts_uops() ? 8 : 1, "loads");
}

/* @before events precede the REP. */
static void check_overflow(struct counter counter, uint64_t before, uint64_t nth)
{
	const uint64_t bytes = 100, left = counts_uops() ? bytes - nth : 0;

	pmu_clear();
	pmi_expect(&counter, before + nth);
	counter_start(&counter, SELECT_USR | SELECT_INT);
	run_in_user_mode(copy_bytes, bytes);
	expect_eq(pmi.count, 1, "PMIs of event %#lx", counter.event.code);
	expect_eq(pmi.address, (uintptr_t)(left ? copy_bytes_rep : copy_bytes_end), "address");
	expect_eq(pmi.rcx, left, "RCX after %lu of event %#lx", nth, counter.event.code);
}

GUEST_TEST_IF(has_memory_events, a_rep_overflows_a_count_of_instructions_only_as_it_completes)
{
	const uint64_t nths[] = { 1, 2, 50, 99, 100 };

	for (size_t i = 0; i < (counts_uops() ? ARRAY_SIZE(nths) : 1); i++) {
		check_overflow(load_counter(0), 0, nths[i]);
		check_overflow(store_counter(0), 1, nths[i]);
	}
}
