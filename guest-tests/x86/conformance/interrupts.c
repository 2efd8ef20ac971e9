// SPDX-License-Identifier: MIT
/* Interrupts add nothing to what a program counts in user mode. */
#include "pmi.h"
#include "test.h"
#include "workloads.h"
#include "x86/apic.h"
#include "x86/trap.h"

/* Getting back into a KVM guest can take longer than the shorter one. */
#define TIMER_PERIOD_NS (under_kvm() ? 1000000 : 100000)
#define TICKS_WANTED 20
#define ROUNDS 200000

struct workload {
	uint64_t (*function)(uint64_t);
	const char *busiest_instruction;
	uint64_t instructions, branches, cycles;
};

static const struct workload loop = {
	.function = count_down,
	.busiest_instruction = count_down_dec,
	.instructions = WRAPPER_INSTRUCTIONS + 1 + 2 * ROUNDS,
	.branches = WRAPPER_INSTRUCTIONS + ROUNDS,
	.cycles = WRAPPER_CYCLES + 1 + 2 * ROUNDS,
};

static const struct workload rep = {
	.function = fill_bytes,
	.busiest_instruction = fill_bytes_rep,
	.instructions = WRAPPER_INSTRUCTIONS + 3,
	.branches = WRAPPER_INSTRUCTIONS,
	.cycles = WRAPPER_CYCLES + 2 + COST_REP + ROUNDS,
};

static const struct workload *volatile running;
static volatile unsigned int ticks_in_workload;

/* The timer is started anew each time, so that a slow machine still gets on with its work. */
static void tick(struct trap_frame *frame)
{
	apic_write(APIC_EOI, 0);
	if (!running)
		return;
	ticks_in_workload += frame->rip == (uintptr_t)running->busiest_instruction;
	apic_set_timer(VECTOR_TIMER, TIMER_PERIOD_NS);
}

static void check_under_timer(const struct workload *workload, unsigned int counts,
			      uint64_t expected)
{
	struct counter counter = counter_of(0, counts);

	running = workload;
	ticks_in_workload = 0;
	set_trap_handler(VECTOR_TIMER, tick);
	counter_start(&counter, SELECT_USR);
	apic_set_timer(VECTOR_TIMER, TIMER_PERIOD_NS);
	enable_interrupts();
	while (ticks_in_workload < TICKS_WANTED) {
		counter_write(&counter, 0);
		run_in_user_mode(workload->function, ROUNDS);
		expect_eq(counter_read(&counter), expected, "event %#lx", counter.event.code);
	}
	running = NULL;
	apic_set_timer(APIC_MASKED, 0);
	disable_interrupts();
}

static void check_workload_under_timer(const struct workload *workload)
{
	check_under_timer(workload, INSTRUCTIONS, workload->instructions);
	check_under_timer(workload, BRANCHES, workload->branches);
	check_under_timer(workload, CYCLES, workload->cycles);
}

GUEST_TEST(timer_interrupts_add_nothing_to_a_loop)
{
	check_workload_under_timer(&loop);
}

GUEST_TEST(timer_interrupts_add_nothing_to_a_rep)
{
	check_workload_under_timer(&rep);
}

/* The period is longer than any one instruction, so no overflow can swallow the next. */
static void check_under_pmis(const struct workload *workload)
{
	const uint64_t period = 997;
	struct counter sampler = counter_of(0, CYCLES), counter = counter_of(1, INSTRUCTIONS);

	pmi_expect_every(&sampler, period);
	counter_start(&sampler, SELECT_USR | SELECT_INT);
	counter_start(&counter, SELECT_USR);
	run_in_user_mode(workload->function, ROUNDS);
	expect_eq(counter_read(&counter), workload->instructions, "instructions");
	expect_eq(pmi.count, workload->cycles / period, "PMIs");
	expect_eq(counter_read(&sampler), (workload->cycles % period - period) & counter_mask(),
		  "the sampling counter");
}

GUEST_TEST(pmis_add_nothing_to_a_loop)
{
	check_under_pmis(&loop);
}

GUEST_TEST(pmis_add_nothing_to_a_rep)
{
	check_under_pmis(&rep);
}

GUEST_TEST(the_shortest_period_misses_no_user_instruction)
{
	uint64_t period = under_kvm() ? 1 + KVM_SKID : 1;
	struct counter counter = counter_of(0, INSTRUCTIONS);

	pmi_expect_every(&counter, period);
	counter_start(&counter, SELECT_USR | SELECT_INT);
	run_in_user_mode(count_down, 100);
	expect_eq(pmi.count, (WRAPPER_INSTRUCTIONS + 1 + 2 * 100) / period, "PMIs");
}
