// SPDX-License-Identifier: MIT
/* Drives an Itanium 2, with privileged monitors, which PSR.pp starts and stops. */
#include "models/itanium/registers.h"
#include "models/itanium/driver.h"

static bool can_count(unsigned int thread, unsigned int counter, uint64_t code)
{
	(void)thread;
	(void)counter;
	return code != CODE_CAPTURED_BRANCHES;
}

static uint32_t number_of(const struct channel *channel)
{
	return ITANIUM_FIRST_COUNTER + (uint32_t)channel->counter;
}

static void start(const struct thread *thread)
{
	uint64_t pmcs[ITANIUM_COUNTERS] = { PMC4_POWER };

	for_each_channel(i, thread) {
		const struct channel *channel = &thread->channels[i];
		uint32_t filter = channel->selector.filter;

		pmcs[channel->counter] |= (channel->code & CODE_EVENT) << PMC_EVENT_SHIFT |
					  (channel->code & CODE_MODIFIERS) | PMC_PRIVILEGED |
					  PMC_INTERRUPT | bits_if(filter & VPMU_IN_USER, PMC_USER) |
					  bits_if(filter & VPMU_IN_KERNEL, PMC_KERNEL);
		put(thread, VPMU_SPACE_PMD, number_of(channel), channel->first_value);
	}
	for (uint32_t i = 0; i < ITANIUM_COUNTERS; i++)
		put(thread, VPMU_SPACE_PMC, ITANIUM_FIRST_COUNTER + i, pmcs[i]);
	put(thread, VPMU_SPACE_SPR, VPMU_ITANIUM_SPR_PSR, PSR_PP);
}

static void stop(const struct thread *thread)
{
	put(thread, VPMU_SPACE_SPR, VPMU_ITANIUM_SPR_PSR, 0);
}

static uint64_t read_counter(const struct thread *thread, const struct channel *channel)
{
	return get(thread, VPMU_SPACE_PMD, number_of(channel));
}

/* Any overflow has frozen the PMU, so none can come between the read and the write. */
static uint32_t take_overflows(const struct thread *thread)
{
	uint64_t pmc0 = get(thread, VPMU_SPACE_PMC, 0);

	if (pmc0)
		put(thread, VPMU_SPACE_PMC, 0, 0);
	return (uint32_t)(pmc0 >> ITANIUM_FIRST_COUNTER);
}

const struct backend itanium_backend = {
	.most_threads = 1,
	.policy = VPMU_SMT_PER_THREAD,
	.can_count = can_count,
	.start = start,
	.stop = stop,
	.read = read_counter,
	.take_overflows = take_overflows,
};
