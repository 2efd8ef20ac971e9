// SPDX-License-Identifier: MIT
/* Is the counter that caused an alert still negative when the handler reads it? */
#include "../lab/powerpc/lab.h"

#define PERIOD 1000
#define READ_AHEAD 8 /* of the alert */
#define MAX_ROLLBACK 256

static volatile unsigned int interrupts;
static volatile uint32_t at_interrupt;

static void read_counter(struct trap_frame *frame)
{
	(void)frame;
	note("  0xF00");
	interrupts++;
	at_interrupt = read_spr(PMC(1));
	write_spr(MMCR0, MMCR0_FC);
}

static void observe(void)
{
	uint32_t earlier, value, plain_delta, careful_delta;
	bool plain_finds, careful_finds;

	set_trap_handler(VECTOR_PERFORMANCE_MONITOR, read_counter);
	say("Sample every %u instructions, and read the counter %u before the alert.", PERIOD,
	    READ_AHEAD);
	write_spr(MMCR1, mmcr1_for(1, PM_INST_CMPL));
	write_spr(PMC(1), PMC_NEGATIVE - PERIOD);
	write_spr(MMCR0, MMCR0_FCS | MMCR0_PMAE | MMCR0_FCECE | MMCR0_PMC1CE);
	run_task(PERIOD - READ_AHEAD);
	earlier = read_spr(PMC(1));
	run_task(PERIOD);

	value = at_interrupt;
	plain_finds = value >= PMC_NEGATIVE;
	plain_delta = value - earlier;
	careful_finds = value >= PMC_NEGATIVE - MAX_ROLLBACK;
	careful_delta = earlier - value < MAX_ROLLBACK ? 0 : plain_delta;
	say("Allowing for a step back of %u, a driver finds %s overflow, and adds %u.",
	    MAX_ROLLBACK, careful_finds ? "the" : "no", careful_delta);
	conclude(interrupts == 1 && !plain_finds && careful_finds && !careful_delta,
		 interrupts == 1 && plain_finds && plain_delta == READ_AHEAD,
		 "at %#x a plain driver finds %s overflow, and adds %u", value,
		 plain_finds ? "the" : "no", plain_delta);
}

int main(void)
{
	return run_quirk_case(observe);
}
