// SPDX-License-Identifier: MIT
/*
 * Reference cycles follow the TSC while the CPU is not halted. Every bound comes from RDTSCs
 * around what is measured, so it holds however the host schedules the guest.
 */
#include "pmi.h"
#include "test.h"
#include "x86/apic.h"
#include "x86/trap.h"

#define SPIN_TICKS 1000000
#define HALT_NS 5000000
#define HALT_ATTEMPTS 100

static volatile bool timer_fired;

static bool has_reference_cycles(void)
{
	return find_event(REFERENCE_CYCLES);
}

static void on_each_counter(void (*check)(const struct counter *))
{
	struct counter counter = counter_of(1, REFERENCE_CYCLES);

	check(&counter);
	if (is_intel()) {
		pmu_clear();
		counter = fixed_counter(2);
		check(&counter);
	}
}

/* Returns how long it took at least. */
static uint64_t spin(uint64_t ticks)
{
	uint64_t start = rdtsc(), spent;

	do
		spent = rdtsc() - start;
	while (spent < ticks);
	return spent;
}

static void check_rings(const struct counter *counter, uint64_t rings)
{
	uint64_t start = rdtsc(), in_kernel, in_user, elapsed, inside, outside;

	counter_write(counter, 0);
	counter_start(counter, rings);
	in_kernel = spin(SPIN_TICKS);
	in_user = run_in_user_mode(spin, 3UL * SPIN_TICKS);
	in_kernel += spin(SPIN_TICKS);
	counter_stop(counter);
	elapsed = rdtsc() - start;

	inside = (rings & SELECT_OS ? in_kernel : 0) + (rings & SELECT_USR ? in_user : 0);
	outside = in_kernel + in_user - inside;
	expect_between(counter_read(counter), inside, elapsed - outside, "MSR %#x, %s",
		       counter->value_msr, rings_name(rings));
}

static void check_split(const struct counter *counter)
{
	check_rings(counter, BOTH_RINGS);
	check_rings(counter, SELECT_OS);
	check_rings(counter, SELECT_USR);
}

GUEST_TEST_IF(has_reference_cycles, reference_cycles_follow_the_tsc_in_each_ring)
{
	on_each_counter(check_split);
}

static void check_stopped(const struct counter *counter)
{
	uint64_t value;

	check_rings(counter, BOTH_RINGS);
	value = counter_read(counter);
	spin(SPIN_TICKS);
	expect_eq(counter_read(counter), value, "MSR %#x, stopped", counter->value_msr);

	wrmsr(global_control_msr(), 0);
	counter_start(counter, BOTH_RINGS);
	spin(SPIN_TICKS);
	expect_eq(counter_read(counter), value, "MSR %#x, globally off", counter->value_msr);
}

GUEST_TEST_IF(has_reference_cycles, reference_cycles_stop_with_their_counter)
{
	on_each_counter(check_stopped);
}

static void note_timer(struct trap_frame *frame)
{
	(void)frame;
	timer_fired = true;
	apic_write(APIC_EOI, 0);
}

/*
 * The guest cannot tell how long it was halted: the host may have held it up just before. But a
 * counter that runs on is never far below the elapsed time, so one good attempt settles it.
 */
static void check_halted(const struct counter *counter)
{
	uint64_t count, elapsed, after_waking;
	unsigned int attempts = 0;

	set_trap_handler(VECTOR_TIMER, note_timer);
	counter_start(counter, BOTH_RINGS);
	do {
		uint64_t start;

		counter_write(counter, 0);
		start = rdtsc();
		timer_fired = false;
		apic_set_timer(VECTOR_TIMER, HALT_NS);
		while (!timer_fired)
			halt_until_interrupt();
		after_waking = spin(SPIN_TICKS / 10);
		elapsed = rdtsc() - start;
		count = counter_read(counter);
	} while (count > elapsed / 2 && ++attempts < HALT_ATTEMPTS);
	expect_between(count, after_waking, elapsed / 2, "MSR %#x", counter->value_msr);
}

GUEST_TEST_IF(has_reference_cycles, reference_cycles_stop_while_halted)
{
	on_each_counter(check_halted);
}

static uint64_t wait_for_pmi(uint64_t unused)
{
	while (!pmi.count)
		;
	return unused;
}

static void check_overflow_in(const struct counter *counter, uint64_t rings)
{
	uint64_t start = rdtsc(), elapsed;

	pmu_clear();
	pmi_expect(counter, SPIN_TICKS);
	counter_start(counter, rings | SELECT_INT);
	if (rings == SELECT_USR) {
		uint64_t in_kernel = spin(2UL * SPIN_TICKS);

		expect_eq(pmi.count, 0, "PMIs of a user counter while in the kernel");
		start += in_kernel;
		run_in_user_mode(wait_for_pmi, 0);
	}
	wait_for_pmi(0);

	elapsed = pmi.tsc - start;
	expect_between(elapsed, SPIN_TICKS, INT64_MAX, "MSR %#x: ticks until the PMI",
		       counter->value_msr);
	expect_between(pmi.value, 0, elapsed - SPIN_TICKS, "MSR %#x at the PMI",
		       counter->value_msr);
	expect_eq(rdmsr(global_status_msr()), counter->global_bit, "status");
}

static void check_overflow(const struct counter *counter)
{
	check_overflow_in(counter, SELECT_OS);
	check_overflow_in(counter, SELECT_USR);
}

GUEST_TEST_IF(has_reference_cycles, reference_cycles_overflow_and_never_early)
{
	on_each_counter(check_overflow);
}
