// SPDX-License-Identifier: MIT
/* Ends the run in the way that end=NAME says. */
#include "x86/trap.h"

#define WATCHDOG_START 0x443 /* of an ib700 */
#define WATCHDOG_AT_ONCE 0xf

static __attribute__((noinline)) void triple_fault(void)
{
	static const char no_table[10];

	asm volatile("lidt %0; .globl fatal_instruction; fatal_instruction: ud2" : : "m"(no_table));
}

static void reset_on_nmi(struct trap_frame *frame)
{
	(void)frame;
	system_reset();
}

int main(void)
{
	printf("started\n");
	if (option_is("end", "reset"))
		system_reset();
	if (option_is("end", "triple-fault"))
		triple_fault();
	if (option_is("end", "triple-fault-on-second-cpu")) {
		second_cpu_boot();
		second_cpu_begin(triple_fault);
	}
	if (option_is("end", "watchdog")) {
		set_trap_handler(VECTOR_NMI, reset_on_nmi);
		outb(WATCHDOG_START, WATCHDOG_AT_ONCE);
	}
	for (;;)
		asm volatile("hlt");
}
