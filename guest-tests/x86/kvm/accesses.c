// SPDX-License-Identifier: MIT
/* The guest of host/tests/kvm/bench.c: runs of accesses that change nothing, while cycles count. */
#include "x86/pmu.h"

#define ORDER_PORT 0x80
#define TO_PMU BIT(0)
#define WRITE BIT(1)
#define MSR_MACHINE 0x4b564dff

int main(void)
{
	uint64_t accesses = option_number("accesses", 1), control;
	struct counter counter;

	choose_model();
	pmu_clear();
	counter = counter_of(0, CYCLES);
	control = counter_control(&counter, BOTH_RINGS);
	counter_start(&counter, BOTH_RINGS);
	for (;;) {
		uint8_t order = inb(ORDER_PORT);
		uint32_t msr = order & TO_PMU ? counter.control_msr : MSR_MACHINE;

		for (uint64_t i = 0; (order & WRITE) && i < accesses; i++)
			wrmsr(msr, control);
		for (uint64_t i = 0; !(order & WRITE) && i < accesses; i++)
			rdmsr(msr);
	}
}
