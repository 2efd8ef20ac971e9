// SPDX-License-Identifier: MIT
/*
 * The PMI is taken right after the instruction that overflows the counter. Under KVM it may come
 * up to KVM_SKID events later.
 */
#include "pmi.h"
#include "test.h"
#include "workloads.h"
#include "x86/apic.h"

#define PERIOD_FORMAT CASE_FORMAT ", period %lu: "
#define WRMSR_LENGTH 2

static uint32_t pmi_lvt = APIC_NMI;

/* The step that the PMI interrupts, and how far past 0 the counter is by then. */
static const struct step *find_overflow(const struct program *program, unsigned int counts,
					uint64_t rings, uint64_t period, uint64_t *excess)
{
	for (const struct step *step = program->steps; step < program->last; step++) {
		uint64_t each = step_events(step, counts, rings);

		if (period <= each * step->times) {
			uint64_t repetitions = (period + each - 1) / each;

			*excess = repetitions * each - period;
			return repetitions < step->times ? step : step + 1;
		}
		period -= each * step->times;
	}
	return NULL;
}

static uint64_t handler_events(unsigned int counts, uint64_t rings)
{
	static const struct step handler_step = { .kind = PLAIN, .cycles = 1 };

	return PMI_LEAD * step_events(&handler_step, counts, rings);
}

/*
 * Whether the latest PMI came at a step within KVM_SKID events of the overflow, and found the count
 * that goes with that step. Any exit on the way delivers it, and so does the final WRMSR.
 */
static bool pmi_within_skid(const struct program *program, unsigned int counts, uint64_t rings,
			    uint64_t period)
{
	uint64_t seen = period + pmi.value - handler_events(counts, rings), before = 0, excess = 0;
	const struct step *latest =
		find_overflow(program, counts, rings, period + KVM_SKID, &excess);

	if (!latest && pmi.address == program->last->address + WRMSR_LENGTH)
		return period + pmi.value == program_events(program, counts, rings);
	if (seen < period || seen > period + KVM_SKID + excess)
		return false;
	for (const struct step *step = program->steps; step <= (latest ? latest : program->last);
	     step++) {
		uint64_t each = step_events(step, counts, rings);

		if (pmi.address == step->address && pmi.ring == step->ring && seen >= before &&
		    seen <= before + each * (step->times - 1))
			return true;
		before += each * step->times;
	}
	return false;
}

static void check_period(const struct program *program, const struct counter *counter,
			 uint64_t rings, uint64_t period)
{
	unsigned int counts = counter->event.counts;
	uint64_t excess = 0;
	const struct step *next = find_overflow(program, counts, rings, period, &excess);

	pmi_expect(counter, period);
	apic_write(APIC_LVTPC, pmi_lvt);
	program_run(program, counter->control_msr, counter_control(counter, rings | SELECT_INT));

	if (!expect_eq(pmi.count, next != NULL, PERIOD_FORMAT "PMIs", CASE(program, counter, rings),
		       period) ||
	    !next)
		return;
	if (under_kvm() && pmi_within_skid(program, counts, rings, period))
		return;
	expect_eq(pmi.address, next->address, PERIOD_FORMAT "return address",
		  CASE(program, counter, rings), period);
	expect_eq(pmi.ring, next->ring, PERIOD_FORMAT "ring", CASE(program, counter, rings),
		  period);
	expect_eq(pmi.value, excess + handler_events(counts, rings), PERIOD_FORMAT "counter",
		  CASE(program, counter, rings), period);
}

/* Up to the first period that is too long to overflow. */
static void check_all_periods(const struct program *program, const struct counter *counter,
			      uint64_t rings)
{
	uint64_t total = program_events(program, counter->event.counts, rings);

	for (uint64_t period = 1; period <= total + 1; period++)
		check_period(program, counter, rings, period);
}

/* The periods that end on the first and on the last event of each step. */
static void check_each_step(const struct program *program, const struct counter *counter,
			    uint64_t rings)
{
	uint64_t before = 0;

	for (const struct step *step = program->steps; step < program->last; step++) {
		uint64_t events = step->times * step_events(step, counter->event.counts, rings);

		if (events)
			check_period(program, counter, rings, before + 1);
		if (events > 1)
			check_period(program, counter, rings, before + events);
		before += events;
	}
}

/* Each case takes many exits under KVM, and the periods that end within one step are alike. */
static void check_distinct_periods(const struct program *program, const struct counter *counter,
				   uint64_t rings)
{
	if (under_kvm() && counter->event.counts == CYCLES)
		check_each_step(program, counter, rings);
	else
		check_all_periods(program, counter, rings);
}

GUEST_TEST(no_skid_at_any_period_of_any_event)
{
	for_each_exact_counter(&mixed_program, check_distinct_periods);
}

GUEST_TEST(no_skid_at_any_step_of_any_program)
{
	static const unsigned int kinds[] = { INSTRUCTIONS, CYCLES, BRANCHES };

	for (const struct program *p = next_program(NULL); p; p = next_program(p)) {
		for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
			struct counter counter = counter_of(0, kinds[i]);

			/* Most cases are of the cost model, which KVM does not follow. */
			if (under_kvm() && kinds[i] == CYCLES)
				continue;
			check_each_step(p, &counter, BOTH_RINGS);
			check_each_step(p, &counter, SELECT_USR);
		}
	}
}

static bool is_emulated(void)
{
	return !under_kvm();
}

/* Kinds of branch are counted afterwards, when an emulator is already looking for the target. */
GUEST_TEST_IF(is_emulated, no_skid_at_a_taken_branch_whose_target_faults)
{
	struct counter counter =
		counter_of(0, find_event(NEAR_TAKEN) ? NEAR_TAKEN : NEAR_TAKEN | FAR);

	for (const struct program *p = next_program(NULL); p; p = next_program(p)) {
		if (p->vector == VECTOR_PF)
			check_each_step(p, &counter, BOTH_RINGS);
	}
}

GUEST_TEST(no_skid_with_a_fixed_vector)
{
	struct counter counter = counter_of(0, INSTRUCTIONS);

	pmi_lvt = VECTOR_PMI;
	enable_interrupts();
	check_all_periods(&mixed_program, &counter, BOTH_RINGS);
	disable_interrupts();
	pmi_lvt = APIC_NMI;
}

/* Nothing else would wake the CPU, so a lost PMI shows as a hang. */
GUEST_TEST_IF(is_emulated, an_overflow_on_hlt_wakes_the_cpu)
{
	struct counter instructions = counter_of(0, INSTRUCTIONS), cycles = counter_of(0, CYCLES);

	/* WRMSR, NOP, HLT */
	check_period(&halting_program, &instructions, SELECT_OS, 3);
	check_period(&halting_program, &cycles, SELECT_OS, COST_SYSTEM + 2);
}

GUEST_TEST(no_skid_after_millions_of_events)
{
	static const uint64_t periods[] = { BIT(16), BIT(22) - 1, BIT(22), BIT(22) + 1,
					    BIT(23) + 12345 };
	struct counter counter = counter_of(0, INSTRUCTIONS);

	for (size_t i = 0; i < ARRAY_SIZE(periods); i++) {
		uint64_t period = periods[i], rounds = period / 2 + 10;
		uint64_t in_loop = period - 2; /* after CALL and MOV */

		pmi_expect(&counter, period);
		apic_write(APIC_LVTPC, APIC_NMI);
		counter_start(&counter, SELECT_USR | SELECT_INT);
		run_in_user_mode(count_down, rounds);
		expect_eq(pmi.count, 1, "period %lu: PMIs", period);
		expect_eq(pmi.address, (uintptr_t)(in_loop % 2 ? count_down_jnz : count_down_dec),
			  "period %lu: return address", period);
		expect_eq(pmi.rcx, rounds - (in_loop + 1) / 2, "period %lu: rounds left", period);
		expect_eq(pmi.value, 0, "period %lu: counter", period);
	}
}

GUEST_TEST(a_rep_is_interrupted_after_the_iteration_that_overflows)
{
	static const uint64_t iterations[] = { 1, 2, 1000, 65535, 65536, 65537, 99999 };
	struct counter counter = counter_of(0, CYCLES);

	for (size_t i = 0; i < ARRAY_SIZE(iterations); i++) {
		pmi_expect(&counter, 3 + iterations[i]); /* after CALL and two MOVs */
		apic_write(APIC_LVTPC, APIC_NMI);
		counter_start(&counter, SELECT_USR | SELECT_INT);
		run_in_user_mode(fill_bytes, 100000);
		expect_eq(pmi.address, (uintptr_t)fill_bytes_rep, "return address");
		expect_eq(pmi.rcx, 100000 - iterations[i], "iterations left");
	}
}

GUEST_TEST(two_counters_that_overflow_together_raise_one_pmi)
{
	struct counter instructions = counter_of(0, INSTRUCTIONS);
	struct counter branches = counter_of(1, BRANCHES);

	/* CALL, MOV and ten rounds: the tenth JNZ is instruction 22 and branch 11. */
	pmi_expect(&instructions, 22);
	counter_write(&branches, -11);
	counter_start(&instructions, SELECT_USR | SELECT_INT);
	counter_start(&branches, SELECT_USR | SELECT_INT);
	run_in_user_mode(count_down, 100);

	expect_eq(pmi.count, 1, "PMIs");
	expect_eq(pmi.address, (uintptr_t)count_down_dec, "return address");
	expect_eq(pmi.rcx, 90, "rounds left");
	expect_eq(counter_read(&branches), 90 + 2, "branches after the overflow");
	if (has_global_control())
		expect_eq(rdmsr(global_status_msr()), BIT(0) | BIT(1), "status");
}
