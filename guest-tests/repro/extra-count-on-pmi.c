// SPDX-License-Identifier: MIT
/* Does an overflow interrupt leave the count alone? */
#include "lab/x86/lab.h"

#define BRANCHES_RUN 500
#define PERIOD (BRANCHES_RUN - 1)

static const struct event conditional_branches = { 0x01c4, CONDITIONAL };
static struct counter counter;
static volatile unsigned int pmis;

static void look_at_counter(struct trap_frame *frame)
{
	(void)frame;
	pmis++;
	note("  NMI");
	read_msr(counter.value_msr);
	acknowledge(&counter);
}

static void observe(void)
{
	uint64_t counted;

	counter = general_counter(0, &conditional_branches);
	set_trap_handler(VECTOR_NMI, look_at_counter);
	say("Run %u conditional branches with a period of %u.", BRANCHES_RUN, PERIOD);
	start_sampling(&counter, PERIOD);
	run_task(BRANCHES_RUN + TASK_OVERHEAD);
	write_msr(counter.control_msr, 0);
	counted = (read_msr(counter.value_msr) + PERIOD) & counter_mask();
	conclude(pmis == 1 && counted == BRANCHES_RUN + 1, pmis == 1 && counted == BRANCHES_RUN,
		 "%u branches count as %lu; PMIs: %u", BRANCHES_RUN, counted, pmis);
}

int main(void)
{
	return run_quirk_case(observe);
}
