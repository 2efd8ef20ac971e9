// SPDX-License-Identifier: MIT
/* Does a counter that is loaded with a negative value wait for its whole period? */
#include "lab/x86/lab.h"

#define PERIOD 4096
#define PMIS_SHOWN 2

static struct counter counter;
static volatile unsigned int pmis;

static void reload(struct trap_frame *frame)
{
	(void)frame;
	if (pmis++ == PMIS_SHOWN)
		journal_mute(true);
	note("  NMI");
	read_msr(IA32_GLOBAL_STATUS);
	write_msr(counter.value_msr, events_to_go(PERIOD));
	acknowledge(&counter);
}

static void observe(void)
{
	unsigned int early;

	counter = counter_of(0, INSTRUCTIONS);
	set_trap_handler(VECTOR_NMI, reload);
	say("Sample every %u instructions, and run %u.", PERIOD, PERIOD - 1);
	start_sampling(&counter, PERIOD);
	run_task(PERIOD - 1);
	journal_mute(false);
	early = pmis;

	if (!early) {
		read_msr(counter.value_msr);
		say("Run on, into the next period.");
		run_task(PERIOD / 2);
	}
	counter_stop(&counter);
	conclude(early > 1, !early && pmis == 1, "PMIs: %u before the period ends, %u at its end",
		 early, pmis - early);
}

int main(void)
{
	return run_quirk_case(observe);
}
