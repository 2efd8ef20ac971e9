// SPDX-License-Identifier: MIT
/* Does a PMU that advertises full-width writes have the registers for them? */
#include "lab/x86/lab.h"

#define VALUE 0xff0123456789UL

static void observe(void)
{
	bool refuses_more;
	uint64_t value;

	say("Bit 13 of the capabilities promises full-width writes.");
	if (!(read_msr(IA32_PERF_CAPABILITIES) & CAPABILITY_FULL_WIDTH)) {
		conclude(false, false, "this PMU makes no such promise");
		return;
	}
	if (write_msr_faults(IA32_A_PMC(0), VALUE)) {
		conclude(true, false, "a full-width write of %#lx raises #GP", VALUE);
		return;
	}
	value = read_msr(IA32_PMC(0));

	say("Only a bit above the counter's %u should fault.", model->width);
	refuses_more = write_msr_faults(IA32_A_PMC(0), BIT(model->width));
	conclude(false, value == VALUE && refuses_more, "%#lx reads back as %#lx, and bit %u %s",
		 VALUE, value, model->width, refuses_more ? "raises #GP" : "is accepted");
}

int main(void)
{
	return run_quirk_case(observe);
}
