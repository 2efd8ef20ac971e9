// SPDX-License-Identifier: MIT
/* Can a handler clear the status bit of a counter that it reloads with a very short period? */
#include "lab/x86/lab.h"

#define SAFE_PERIOD 128
#define PERIODS_RUN 10
#define ROUNDS_SHOWN 2
#define MAX_ROUNDS 100

static const struct event precise_instructions = { 0x01c0, INSTRUCTIONS };
static struct counter counter;
static unsigned int period;
static volatile unsigned int rounds;
static volatile bool stuck;

/* Like most drivers' handlers, it goes round until the status is clear. */
static void handle_overflows(struct trap_frame *frame)
{
	unsigned int first_round = rounds;

	(void)frame;
	note("  NMI");
	while (read_msr(IA32_GLOBAL_STATUS)) {
		if (rounds - first_round == MAX_ROUNDS) {
			stuck = true;
			counter_stop(&counter);
			counter_write(&counter, 0);
			break;
		}
		write_msr(IA32_GLOBAL_OVF_CTRL, counter.global_bit);
		write_msr(counter.value_msr, events_to_go(period));
		if (++rounds == ROUNDS_SHOWN)
			journal_mute(true);
	}
	acknowledge(&counter);
}

/* Returns whether the handler found exactly one overflow for each period. */
static bool sample_every(unsigned int instructions)
{
	period = instructions;
	rounds = 0;
	stuck = false;
	say("Run %u periods of %u.", PERIODS_RUN, period);
	start_sampling(&counter, period);
	run_task((uint64_t)PERIODS_RUN * period);
	counter_stop(&counter);
	journal_mute(false);
	say("The handler saw %u overflows%s.", rounds, stuck ? " in one NMI, and gave up" : "");
	return !stuck && rounds == PERIODS_RUN;
}

static void observe(void)
{
	bool short_works, short_sticks, safe_works;

	counter = general_counter(0, &precise_instructions);
	set_trap_handler(VECTOR_NMI, handle_overflows);
	short_works = sample_every(1);
	short_sticks = stuck;
	safe_works = sample_every(SAFE_PERIOD);
	conclude(short_sticks && safe_works, short_works && safe_works,
		 "a period of 1 %s, and one of %u %s",
		 short_sticks ? "makes the handler spin" :
		 short_works  ? "works" :
				"miscounts",
		 SAFE_PERIOD, safe_works ? "works" : "fails");
}

int main(void)
{
	return run_quirk_case(observe);
}
