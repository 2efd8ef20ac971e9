// SPDX-License-Identifier: MIT
/* An alert changes FC, PMAE and PMAO. Does it leave the rest of MMCR0 alone? */
#include "../lab/powerpc/lab.h"

#define PERIOD 16
#define ALERTED (MMCR0_FC | MMCR0_PMCJCE | MMCR0_PMAO)

static void observe(void)
{
	uint64_t mmcr0;

	say("With MSR[EE] off, run 100 instructions past an alert that freezes the counters.");
	write_spr(PMC(5), PMC_NEGATIVE - PERIOD);
	write_spr(MMCR0, MMCR0_PMAE | MMCR0_FCECE | MMCR0_PMCJCE);
	asm volatile(".rept 100; nop; .endr");
	read_spr(PMC(5));
	mmcr0 = read_spr(MMCR0);
	conclude(mmcr0 == ALERTED, mmcr0 == (ALERTED | MMCR0_FCECE),
		 "MMCR0 reads %#lx after the alert", mmcr0);
}

int main(void)
{
	return run_quirk_case(observe);
}
