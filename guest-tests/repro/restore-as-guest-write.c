// SPDX-License-Identifier: MIT
/* Do a wide count and a pending overflow come through a save and restore of the VM? */
#include "lab/x86/lab.h"

#define COUNT 0x180000000UL
#define PERIOD 100

#define SERIAL_STATUS 0x3fd
#define SERIAL_HAS_INPUT 0x1

/* The host acts on this line, and sends a byte to the restored VM. */
static void wait_for_restore(void)
{
	say("Waiting to be saved and restored.");
	while (!(inb(SERIAL_STATUS) & SERIAL_HAS_INPUT))
		cpu_relax();
}

static void observe(void)
{
	struct counter wrapped = counter_of(1, INSTRUCTIONS);
	uint64_t count, status;

	say("Give counter 0 a count of more than 32 bits, and let counter 1 overflow.");
	write_msr(IA32_A_PMC(0), COUNT);
	write_msr(wrapped.value_msr, events_to_go(PERIOD));
	counter_start(&wrapped, SELECT_USR);
	run_task(PERIOD);
	counter_stop(&wrapped);
	if (read_msr(IA32_PMC(0)) != COUNT || read_msr(IA32_GLOBAL_STATUS) != wrapped.global_bit) {
		conclude(false, false, "the state is wrong even before it is saved");
		return;
	}

	wait_for_restore();
	count = read_msr(IA32_PMC(0));
	status = read_msr(IA32_GLOBAL_STATUS);
	acknowledge(&wrapped);
	conclude(count == (counter_mask() & ~LOW_BITS(31)) && !status,
		 count == COUNT && status == wrapped.global_bit,
		 "the count %#lx comes back as %#lx, and the status %#lx as %#lx", COUNT, count,
		 wrapped.global_bit, status);
}

int main(void)
{
	return run_quirk_case(observe);
}
