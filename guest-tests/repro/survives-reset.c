// SPDX-License-Identifier: MIT
/* Does a reset of the machine stop a running counter? The VM must be allowed to reboot. */
#include "lab/x86/lab.h"

#define HAS_REBOOTED 0x7265626f6f746564UL

/* Neither a reset nor the firmware clears this memory. */
static volatile uint64_t *const mark = (volatile uint64_t *)SCRATCH;

static void observe(void)
{
	struct counter counter = counter_of(0, CYCLES);
	uint64_t control = counter_control(&counter, BOTH_RINGS | SELECT_INT), found;

	if (*mark != HAS_REBOOTED) {
		say("The first kernel starts a counter.");
		write_msr(counter.control_msr, control);
		if (read_msr(counter.control_msr) != control)
			bail_out("the event select does not hold what was written");
		*mark = HAS_REBOOTED;
		say("It resets the machine.");
		system_reset();
	}
	*mark = 0;
	say("The next kernel looks for counters that are in use.");
	found = read_msr(counter.control_msr);
	conclude(found == control, !found, "the event select reads %#lx after a reset", found);
}

int main(void)
{
	return run_quirk_case(observe);
}
