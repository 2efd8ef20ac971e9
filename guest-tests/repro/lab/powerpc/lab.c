// SPDX-License-Identifier: MIT
#include "lab.h"

/* The mtctr and the blr here, and the bctrl and the sc of run_in_problem_state(). */
#define TASK_OVERHEAD 4

uint64_t loop_and_return(uint64_t rounds);
asm(".text; loop_and_return: mtctr 3; 1: bdnz 1b; blr");

int run_quirk_case(void (*observe)(void))
{
	pmu_clear();
	observe();
	return is_inconclusive();
}

void print_register(uint32_t spr)
{
	if (spr == MMCR0 || spr == MMCR1)
		printf("MMCR%d", spr == MMCR1);
	else if (spr >= PMC(1) && spr <= PMC(PMC_COUNT))
		printf("PMC%u", spr - PMC(0));
	else
		printf("SPR");
	printf(" (%u)", spr);
}

uint64_t read_spr(unsigned int spr)
{
	uint64_t value = mfspr(spr);

	journal_record("  read  ", spr, value);
	return value;
}

void write_spr(unsigned int spr, uint64_t value)
{
	journal_record("  write ", spr, value);
	mtspr(spr, value);
}

void run_task(uint64_t instructions)
{
	run_in_problem_state(loop_and_return, instructions - TASK_OVERHEAD);
}
