// SPDX-License-Identifier: MIT
/* Drives a POWER PMU. A counter has 31 bits, since its top one is its overflow flag. */
#include "models/power/driver.h"
#include "models/power/book3s.h"

#define SPR_MMCR2 785
#define SPR_PMC1 787
#define SPR_MMCR0 795
#define SPR_MMCR1 798

#define COUNTERS 6
#define SELECTABLE 4
#define NEGATIVE BIT(31)

#define FROZEN BIT(31)
/* An alert that freezes all when any counter turns negative, and no heed of the run latch. */
#define RUNNING UINT64_C(0x0600c100)
/* Within a counter's field of MMCR2. */
#define NOT_IN_KERNEL BIT(8)
#define NOT_IN_USER BIT(7)
#define NOT_IN_HYPERVISOR BIT(2)

static bool can_count(unsigned int thread, unsigned int counter, uint64_t code)
{
	uint64_t pmc = code >> POWER_PMC_SHIFT;

	(void)thread;
	return pmc ? pmc == counter + 1 : counter < SELECTABLE;
}

static uint64_t mmcr1_field(const struct vpmu_model *model, int counter, uint64_t code)
{
	uint64_t combine = model_has(model, POWER_ISA_300) ?
				   (code >> 10 & 3) << (38 - 2 * counter) :
				   (code >> 11 & 1) << (35 - counter);

	return (code & 0xff) << (24 - 8 * counter) | (code >> 12 & 0xf) << (60 - 4 * counter) |
	       combine;
}

static void start(const struct thread *thread)
{
	uint64_t values[COUNTERS] = { 0 }, mmcr1 = 0, mmcr2 = 0;
	uint32_t filters[COUNTERS] = { 0 };

	for_each_channel(i, thread) {
		const struct channel *channel = &thread->channels[i];

		values[channel->counter] = channel->first_value;
		filters[channel->counter] = channel->selector.filter;
		if (channel->counter < SELECTABLE)
			mmcr1 |= mmcr1_field(thread->driver->config.model, channel->counter,
					     channel->code);
	}
	for (uint32_t i = 0; i < COUNTERS; i++) {
		mmcr2 |= (bits_if(!(filters[i] & VPMU_IN_KERNEL), NOT_IN_KERNEL) |
			  bits_if(!(filters[i] & VPMU_IN_USER), NOT_IN_USER) |
			  bits_if(!(filters[i] & VPMU_IN_HYPERVISOR), NOT_IN_HYPERVISOR))
			 << (55 - 9 * i);
		put(thread, VPMU_SPACE_SPR, SPR_PMC1 + i, values[i]);
	}
	put(thread, VPMU_SPACE_SPR, SPR_MMCR1, mmcr1);
	put(thread, VPMU_SPACE_SPR, SPR_MMCR2, mmcr2);
	put(thread, VPMU_SPACE_SPR, SPR_MMCR0, RUNNING);
}

static void stop(const struct thread *thread)
{
	put(thread, VPMU_SPACE_SPR, SPR_MMCR0, FROZEN);
}

static uint64_t read_counter(const struct thread *thread, const struct channel *channel)
{
	return get(thread, VPMU_SPACE_SPR, SPR_PMC1 + (uint32_t)channel->counter);
}

static uint32_t take_overflows(const struct thread *thread)
{
	uint32_t counters = 0;

	if (!(get(thread, VPMU_SPACE_SPR, SPR_MMCR0) & FROZEN))
		return 0;
	for_each_channel(i, thread) {
		const struct channel *channel = &thread->channels[i];
		uint64_t value = read_counter(thread, channel);

		if (!(value & NEGATIVE))
			continue;
		put(thread, VPMU_SPACE_SPR, SPR_PMC1 + (uint32_t)channel->counter,
		    value - NEGATIVE);
		counters |= (uint32_t)BIT(channel->counter);
	}
	if (thread->running)
		put(thread, VPMU_SPACE_SPR, SPR_MMCR0, RUNNING);
	return counters;
}

const struct backend power_backend = {
	.most_threads = VPMU_SCHED_MAX_THREADS,
	.policy = VPMU_SMT_EXCLUSIVE,
	.can_count = can_count,
	.start = start,
	.stop = stop,
	.read = read_counter,
	.take_overflows = take_overflows,
};
