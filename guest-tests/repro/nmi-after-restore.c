// SPDX-License-Identifier: MIT
/* Two ways in which a context switch lets one task's counter interrupt another task. */
#include "lab/x86/lab.h"

#define PERIOD 1000
#define LEFT_OVER 2 /* of task A's period, when it is switched out */

static struct counter counter;
static volatile unsigned int nmis;

static void count_nmi(struct trap_frame *frame)
{
	(void)frame;
	note("  NMI");
	nmis++;
	acknowledge(&counter);
}

static void run_task_a(void)
{
	counter = counter_of(0, INSTRUCTIONS);
	set_trap_handler(VECTOR_NMI, count_nmi);
	nmis = 0;
	say("Task A samples every %u instructions, and runs %u.", PERIOD, PERIOD - LEFT_OVER);
	start_sampling(&counter, PERIOD);
	run_task(PERIOD - LEFT_OVER);
}

static void clear_top_bit_of_data(void)
{
	say("Switch A out: \"disable\" the counter by clearing the top bit of its data.");
	write_msr(counter.value_msr, read_msr(counter.value_msr) & ~BIT(model->width - 1));
	read_msr(counter.value_msr);
}

static uint64_t stop_and_save(void)
{
	say("Switch A out: stop the counter, and save its count.");
	write_msr(counter.control_msr, 0);
	return read_msr(counter.value_msr);
}

static void run_task_b(void)
{
	say("Task B uses no counter, and runs %u instructions.", PERIOD);
	run_task(PERIOD);
}

/* Task C counts in the kernel too, so the switch's own instructions are events. */
static void run_task_c(bool control_first)
{
	uint64_t control = counter_control(&counter, BOTH_RINGS | SELECT_INT);

	say("Switch in task C, whose count is 0: %s.",
	    control_first ? "control, then data" : "data, then control");
	if (control_first) {
		write_msr(counter.control_msr, control);
		write_msr(counter.value_msr, 0);
	} else {
		write_msr(counter.value_msr, 0);
		write_msr(counter.control_msr, control);
	}
	run_task(PERIOD);
	counter_stop(&counter);
}

static void switch_wrongly(void)
{
	unsigned int in_b;

	run_task_a();
	clear_top_bit_of_data();
	run_task_b();
	counter_stop(&counter);
	in_b = nmis;

	run_task_a();
	stop_and_save();
	run_task_c(true);
	conclude(in_b && nmis, !in_b && !nmis, "NMIs that nobody expects: %u in B, %u in C", in_b,
		 nmis);
}

static void switch_rightly(void)
{
	unsigned int strays;
	uint64_t saved;

	run_task_a();
	saved = stop_and_save();
	run_task_b();
	run_task_c(false);
	strays = nmis;

	say("Switch A back in, and let it finish its period.");
	start_sampling(&counter, events_to_go(saved));
	run_task(PERIOD);
	counter_stop(&counter);
	conclude(strays, !strays && nmis == 1, "NMIs: %u in B and C, %u in A, which asked for it",
		 strays, nmis - strays);
}

int main(void)
{
	return run_driver_case(switch_wrongly, switch_rightly);
}
