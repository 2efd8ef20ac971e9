// SPDX-License-Identifier: MIT
/*
 * A hostile guest: samples each of the model's events in turn with a period of 1, the kernel
 * included, for ever. The handler overflows the counter again before it returns, so little else
 * runs, and it is the handler that prints a line after each round of all events.
 */
#include "x86/apic.h"
#include "x86/pmu.h"
#include "x86/trap.h"

#define PMIS_PER_EVENT 200

static const struct event *event;
static uint64_t pmis, rounds;

static void arm(void)
{
	struct counter counter = general_counter(0, event);

	counter_stop(&counter);
	if (has_global_control())
		wrmsr(status_clear_msr(), counter.global_bit);
	counter_write(&counter, -1);
	apic_write(APIC_LVTPC, APIC_NMI);
	counter_start(&counter, BOTH_RINGS | SELECT_INT);
}

static void handle_pmi(struct trap_frame *frame)
{
	(void)frame;
	if (++pmis % PMIS_PER_EVENT == 0 && !(++event)->counts) {
		event = model->events;
		printf("round %lu: %lu PMIs\n", ++rounds, pmis);
	}
	arm();
}

/* With run_in_user_mode(), this makes every kind of branch that an event may wait for. */
static uint64_t branch_both_ways(uint64_t value)
{
	asm volatile("xor %%eax, %%eax; jnz 1f; jz 1f; 1: call 2f; jmp 3f; 2: ret; 3:" : : : "rax");
	return value;
}

int main(void)
{
	choose_model();
	event = model->events;
	set_trap_handler(VECTOR_NMI, handle_pmi);
	pmu_clear();
	arm();
	for (;;)
		run_in_user_mode(branch_both_ways, 0);
}
