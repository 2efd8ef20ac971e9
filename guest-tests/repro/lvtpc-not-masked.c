// SPDX-License-Identifier: MIT
/* Does the delivery of a PMI mask LVTPC, so that no other follows until the driver is ready? */
#include "lab/x86/lab.h"

#define PERIOD 100

static volatile unsigned int nmis;

static void leave_lvtpc_alone(struct trap_frame *frame)
{
	(void)frame;
	note(nmis++ ? "  NMI, of unknown origin" : "  NMI");
}

static void overflow(const struct counter *counter)
{
	start_sampling(counter, PERIOD);
	run_task(2UL * PERIOD);
	counter_stop(counter);
	if (has_global_control())
		write_msr(status_clear_msr(), read_msr(global_status_msr()));
}

static void observe(void)
{
	struct counter counter = counter_of(0, INSTRUCTIONS);
	uint32_t lvtpc;

	set_trap_handler(VECTOR_NMI, leave_lvtpc_alone);
	say("Overflow with LVTPC = %#x.", apic_read(APIC_LVTPC));
	overflow(&counter);
	lvtpc = apic_read(APIC_LVTPC);
	say("LVTPC reads %#x. Overflow again without writing it.", lvtpc);
	overflow(&counter);
	acknowledge(&counter);
	conclude(lvtpc == APIC_NMI && nmis == 2, lvtpc == (APIC_NMI | APIC_MASKED) && nmis == 1,
		 "LVTPC reads %#x after a PMI; NMIs: %u", lvtpc, nmis);
}

int main(void)
{
	return run_quirk_case(observe);
}
