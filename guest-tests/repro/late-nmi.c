// SPDX-License-Identifier: MIT
/* When two counters wrap a few events apart, does each NMI still find an overflow to handle? */
#include "lab/x86/lab.h"

#define PERIOD 1000
#define EVENTS_APART 4

static struct counter counters[2];
static volatile struct tally {
	unsigned int overflows, absorbed, unknown;
} tally;
static bool absorbs;
static unsigned int nmis_to_come;

/* With no status register, a clear top bit is all that shows an overflow. */
static unsigned int reload_wrapped_counters(void)
{
	unsigned int reloaded = 0;

	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		if (read_msr(counters[i].value_msr) & BIT(model->width - 1))
			continue;
		write_msr(counters[i].value_msr, events_to_go(PERIOD));
		acknowledge(&counters[i]);
		reloaded++;
	}
	return reloaded;
}

static void handle_nmi(struct trap_frame *frame)
{
	unsigned int reloaded;

	(void)frame;
	note("  NMI");
	reloaded = reload_wrapped_counters();
	tally.overflows += reloaded;
	if (reloaded) {
		nmis_to_come = reloaded - 1;
	} else if (absorbs && nmis_to_come) {
		nmis_to_come--;
		tally.absorbed++;
		note("  nothing to do: absorbed");
	} else {
		tally.unknown++;
		note("  nothing to do: of unknown origin");
	}
}

static struct tally wrap_both(void)
{
	tally = (struct tally){ 0 };
	nmis_to_come = 0;
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		counters[i] = counter_of(i, INSTRUCTIONS);
		start_sampling(&counters[i], PERIOD + i * EVENTS_APART);
	}
	run_task(PERIOD + PERIOD / 2);
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		counter_stop(&counters[i]);
	return tally;
}

static void observe(void)
{
	struct tally plain, careful;
	bool sound;

	set_trap_handler(VECTOR_NMI, handle_nmi);
	say("Two counters wrap %u instructions apart.", EVENTS_APART);
	plain = wrap_both();
	say("Again, with a handler that expects an NMI for each counter that it reloads.");
	absorbs = true;
	careful = wrap_both();

	sound = plain.overflows == 2 && careful.overflows == 2 && !careful.unknown &&
		careful.absorbed == plain.unknown;
	conclude(
		sound && plain.unknown, sound && !plain.unknown,
		"%u overflows; NMIs with nothing to do: %u, of which the second handler absorbs %u",
		plain.overflows, plain.unknown, careful.absorbed);
}

int main(void)
{
	return run_quirk_case(observe);
}
