// SPDX-License-Identifier: MIT
/* Wrapping, the global control and status registers, and freezing on a PMI. */
#include "pmi.h"
#include "test.h"
#include "workloads.h"

#define ROUNDS 1000

static uint64_t status(void)
{
	return rdmsr(global_status_msr());
}

static uint64_t mixed_instructions(void)
{
	return program_events(&mixed_program, INSTRUCTIONS, BOTH_RINGS);
}

GUEST_TEST(a_counter_wraps_at_its_width_and_keeps_counting)
{
	for (unsigned int i = 0; i < model->general; i++) {
		struct counter counter = counter_of(i, INSTRUCTIONS);

		overflow_once(&counter, BOTH_RINGS);
		expect_eq(counter_read(&counter), mixed_instructions() - 10, "counter %u", i);
		expect_eq(pmi.count, 0, "PMIs without the INT bit");
	}
}

GUEST_TEST(a_carry_within_the_width_is_no_overflow)
{
	struct counter counter = is_intel() ? fixed_counter(0) : counter_of(0, INSTRUCTIONS);

	for (unsigned int n = 8; n < model->width; n++) {
		pmi_expect(&counter, 0);
		wrmsr(counter.value_msr, BIT(n) - 1);
		program_run(&mixed_program, counter.control_msr,
			    counter_control(&counter, BOTH_RINGS | SELECT_INT));
		expect_eq(counter_read(&counter), BIT(n) - 1 + mixed_instructions(),
			  "after a carry into bit %u", n);
		expect_eq(pmi.count, 0, "PMIs after a carry into bit %u", n);
	}
}

GUEST_TEST_IF(has_global_control, each_counter_needs_its_own_global_control_bit)
{
	for (unsigned int n = 0; n < counter_count(); n++) {
		struct counter counter = nth_counter(n);

		wrmsr(global_control_msr(), 0);
		counter_start(&counter, BOTH_RINGS);
		program_run(&mixed_program, global_control_msr(),
			    global_counter_bits() & ~counter.global_bit);
		expect_eq(counter_read(&counter), 0, "MSR %#x without its bit", counter.value_msr);

		program_run(&mixed_program, global_control_msr(), counter.global_bit);
		if (counter.event.counts != REFERENCE_CYCLES)
			expect_eq(counter_read(&counter),
				  program_events(&mixed_program, counter.event.counts, BOTH_RINGS),
				  "MSR %#x with its bit", counter.value_msr);
		counter_stop(&counter);
	}
}

GUEST_TEST_IF(has_global_control, status_bits_stay_until_they_are_cleared)
{
	for (unsigned int n = 0; n < counter_count(); n++) {
		struct counter counter = nth_counter(n);
		uint64_t bit = counter.global_bit;

		if (!find_event(counter.event.counts))
			continue;
		overflow_once(&counter, BOTH_RINGS);
		expect_eq(status(), bit, "after an overflow without the INT bit");
		counter_write(&counter, 0);
		expect_eq(status(), bit, "after a write to the counter");
		wrmsr(status_clear_msr(), clearable_status_bits() & ~bit);
		expect_eq(status(), bit, "after clearing the other bits");
		wrmsr(status_clear_msr(), bit);
		expect_eq(status(), 0, "after clearing bit %#lx", bit);
	}
}

GUEST_TEST_IF(has_global_control, the_status_shows_the_overflow_of_a_running_counter_at_once)
{
	struct counter counter = counter_of(0, INSTRUCTIONS);
	const uint64_t events = WRAPPER_INSTRUCTIONS + 1 + 2 * ROUNDS;

	counter_start(&counter, SELECT_USR);
	counter_write(&counter, -(int64_t)events - 1);
	run_in_user_mode(count_down, ROUNDS);
	expect_eq(status(), 0, "one event short of the wrap");
	counter_write(&counter, -(int64_t)events);
	run_in_user_mode(count_down, ROUNDS);
	expect_eq(status(), counter.global_bit, "exactly at the wrap");
}

GUEST_TEST_IF(has_status_set, status_set_sets_bits_and_raises_no_pmi)
{
	struct counter counter = counter_of(0, INSTRUCTIONS);
	uint64_t settable = clearable_status_bits() & ~STATUS_CONDITION_CHANGED, set = 0;

	pmi_expect(&counter, 0);
	counter_start(&counter, SELECT_USR | SELECT_INT);
	for (unsigned int n = 0; n < 64; n++) {
		wrmsr(status_set_msr(), BIT(n) & settable);
		set |= BIT(n) & settable;
		expect_eq(status(), set, "after setting the bits up to %u", n);
	}
	expect_eq(pmi.count, 0, "PMIs");
	if (is_amd()) {
		wrmsr(AMD_GLOBAL_STATUS, 0);
		wrmsr(AMD_GLOBAL_STATUS_SET, ~0UL);
		expect_eq(status(), set, "after a direct write, and setting reserved bits");
	}
	for (unsigned int n = 0; n < 64; n++) {
		wrmsr(status_clear_msr(), BIT(n) & settable);
		set &= ~BIT(n);
		expect_eq(status(), set, "after clearing the bits up to %u", n);
	}
}

static void check_in_use(uint32_t msr, uint64_t value, uint64_t expected)
{
	wrmsr(msr, value);
	expect_eq(rdmsr(IA32_GLOBAL_INUSE), expected, "with %#lx in MSR %#x", value, msr);
	wrmsr(msr, 0);
}

GUEST_TEST_IF(has_intel_v4, inuse_follows_the_control_registers)
{
	for (unsigned int i = 0; i < model->general; i++) {
		check_in_use(IA32_PERFEVTSEL(i), 0xc0, BIT(i));
		check_in_use(IA32_PERFEVTSEL(i), 0xff00 | SELECT_ENABLE, 0);
		check_in_use(IA32_PERFEVTSEL(i), SELECT_INT, INUSE_PMI);
	}
	for (unsigned int i = 0; i < model->fixed; i++) {
		check_in_use(IA32_FIXED_CTR_CTRL, FIXED_FIELD(i, FIXED_OS), GLOBAL_FIXED(i));
		check_in_use(IA32_FIXED_CTR_CTRL, FIXED_FIELD(i, FIXED_USR), GLOBAL_FIXED(i));
		check_in_use(IA32_FIXED_CTR_CTRL, FIXED_FIELD(i, FIXED_ANY_THREAD), 0);
		check_in_use(IA32_FIXED_CTR_CTRL, FIXED_FIELD(i, FIXED_PMI), INUSE_PMI);
	}
}

GUEST_TEST_IF(is_intel, freeze_on_pmi_stops_every_counter_at_the_overflow)
{
	struct counter sampler = counter_of(0, INSTRUCTIONS), bystander = fixed_counter(0);

	wrmsr(IA32_DEBUGCTL, DEBUGCTL_FREEZE_COUNTERS);
	counter_start(&bystander, SELECT_USR);
	overflow_once(&sampler, SELECT_USR | SELECT_INT);
	expect_eq(pmi.count, 1, "PMIs");
	expect_eq(counter_read(&bystander), 10, "another counter");
	expect_eq(rdmsr(IA32_GLOBAL_CTRL), has_intel_v4() ? global_counter_bits() : 0, "control");
	expect_eq(status(), BIT(0) | (has_intel_v4() ? STATUS_COUNTERS_FROZEN : 0), "status");

	if (has_intel_v4())
		wrmsr(IA32_GLOBAL_OVF_CTRL, STATUS_COUNTERS_FROZEN);
	else
		wrmsr(IA32_GLOBAL_CTRL, global_counter_bits());
	run_in_user_mode(count_down, 1);
	expect_eq(counter_read(&bystander), 10 + WRAPPER_INSTRUCTIONS + 3, "after the thaw");
}

GUEST_TEST_IF(is_intel, freeze_on_pmi_hides_the_handler_from_the_counter)
{
	struct counter counter = counter_of(0, INSTRUCTIONS);

	wrmsr(IA32_DEBUGCTL, DEBUGCTL_FREEZE_COUNTERS);
	overflow_once(&counter, BOTH_RINGS | SELECT_INT);
	expect_eq(pmi.count, 1, "PMIs");
	expect_eq(pmi.value, 0, "the counter in the handler");
}

GUEST_TEST_IF(is_intel, an_overflow_without_a_pmi_freezes_nothing)
{
	struct counter counter = counter_of(0, INSTRUCTIONS);

	wrmsr(IA32_DEBUGCTL, DEBUGCTL_FREEZE_COUNTERS | DEBUGCTL_FREEZE_LBRS);
	overflow_once(&counter, BOTH_RINGS);
	expect_eq(counter_read(&counter), mixed_instructions() - 10, "counter");
	expect_eq(status(), BIT(0), "status");
}

GUEST_TEST_IF(has_intel_v4, setting_the_frozen_bit_stops_the_counters)
{
	struct counter counter = counter_of(0, INSTRUCTIONS);

	wrmsr(IA32_GLOBAL_STATUS_SET, STATUS_COUNTERS_FROZEN);
	expect_eq(program_measure(&mixed_program, &counter, BOTH_RINGS), 0, "counter");
}

GUEST_TEST_IF(is_intel, freeze_lbrs_on_pmi_leaves_the_counters_running)
{
	struct counter counter = counter_of(0, INSTRUCTIONS);

	wrmsr(IA32_DEBUGCTL, DEBUGCTL_LBR | DEBUGCTL_FREEZE_LBRS);
	overflow_once(&counter, BOTH_RINGS | SELECT_INT);
	expect_eq(pmi.value, PMI_LEAD, "the counter in the handler");
	expect_eq(rdmsr(IA32_DEBUGCTL), DEBUGCTL_FREEZE_LBRS | (has_intel_v4() ? DEBUGCTL_LBR : 0),
		  "DEBUGCTL");
	expect_eq(status(), BIT(0) | (has_intel_v4() ? STATUS_LBRS_FROZEN : 0), "status");
}
