// SPDX-License-Identifier: MIT
/* A sampling driver with one mistake, chosen by mistake=NAME, for `vpmu trace` to name. */
#include "x86/apic.h"
#include "x86/pmu.h"
#include "x86/trap.h"

#define PERIOD 50000
#define ROUNDS 500000
#define STORM_PMIS 2500

static struct counter counter;
static bool no_ack, no_unmask, storm;
static uint64_t pmis;

static void handle_pmi(struct trap_frame *frame)
{
	(void)frame;
	counter_stop(&counter);
	if (has_global_control() && !no_ack)
		wrmsr(status_clear_msr(), counter.global_bit);
	if (!no_unmask)
		apic_write(APIC_LVTPC, APIC_NMI);
	counter_write(&counter, storm && ++pmis < STORM_PMIS ? -2 : -PERIOD);
	counter_start(&counter, BOTH_RINGS | SELECT_INT);
}

int main(void)
{
	choose_model();
	no_ack = option_is("mistake", "unacknowledged-overflow");
	no_unmask = option_is("mistake", "lvtpc-masked");
	storm = option_is("mistake", "no-progress");
	counter = counter_of(0, INSTRUCTIONS);
	set_trap_handler(VECTOR_NMI, handle_pmi);
	pmu_clear();

	if (option_is("mistake", "reserved-bit"))
		try_wrmsr(counter.control_msr, BIT(50));
	if (option_is("mistake", "read-only"))
		try_wrmsr(global_status_msr(), 0);
	counter_write(&counter, -PERIOD);
	counter_start(&counter, BOTH_RINGS | SELECT_INT);
	/* A compiler would choose how many instructions a round has. */
	asm volatile("mov %0, %%ecx; 1: nop; dec %%ecx; jnz 1b" : : "i"(ROUNDS) : "ecx", "cc");
	/* Too late, but with no PMU access since the interrupt was lost. */
	apic_write(APIC_LVTPC, APIC_NMI);
	counter_stop(&counter);
	return 0;
}
