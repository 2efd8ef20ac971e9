// SPDX-License-Identifier: MIT
/*
 * For ever: prints what RDPMC reads from a stopped counter, each time that a running one has
 * overflowed. It writes the stopped one only once, so that only a migration can carry it along.
 */
#include "x86/apic.h"
#include "x86/pmu.h"
#include "x86/trap.h"

#define PERIOD 20000000

static struct counter running;
static volatile unsigned int ticks;

static void tick(struct trap_frame *frame)
{
	(void)frame;
	printf("tick %u reads %lu\n", ++ticks, rdpmc(1));
	counter_write(&running, -PERIOD);
	apic_write(APIC_LVTPC, APIC_NMI);
}

int main(void)
{
	struct counter stopped;

	choose_model();
	pmu_clear();
	stopped = counter_of(1, CYCLES);
	running = counter_of(0, CYCLES);
	set_trap_handler(VECTOR_NMI, tick);
	counter_write(&stopped, (int64_t)option_number("value", 0));
	counter_write(&running, -PERIOD);
	counter_start(&running, BOTH_RINGS | SELECT_INT);
	for (;;)
		asm volatile("");
}
