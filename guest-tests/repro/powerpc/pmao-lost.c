// SPDX-License-Identifier: MIT
/* A context switch restores an alert that had not been taken. Does its interrupt still come? */
#include "../lab/powerpc/lab.h"

#define TASK_LENGTH 100

static volatile unsigned int interrupts;

/* It leaves PMAO set the first time, to show that the interrupt is a level. */
static void restart_counters(struct trap_frame *frame)
{
	(void)frame;
	note("  0xF00");
	if (++interrupts > 1)
		write_spr(MMCR0, MMCR0_FCS);
}

static void observe(void)
{
	uint64_t counted, mmcr0;

	set_trap_handler(VECTOR_PERFORMANCE_MONITOR, restart_counters);
	say("With MSR[EE] off, restore a task's frozen counters and its pending alert.");
	write_spr(MMCR0, MMCR0_FC | MMCR0_PMAO);
	say("Run the task for %u instructions. The second interrupt clears PMAO and FC.",
	    TASK_LENGTH);
	run_task(TASK_LENGTH);
	mmcr0 = read_spr(MMCR0);
	counted = read_spr(PMC(5));
	conclude(!interrupts && !counted && mmcr0 == (MMCR0_FC | MMCR0_PMAO),
		 interrupts == 2 && counted == TASK_LENGTH,
		 "interrupts: %u; %u instructions count as %lu", interrupts, TASK_LENGTH, counted);
}

int main(void)
{
	return run_quirk_case(observe);
}
