// SPDX-License-Identifier: MIT
/* Drives a Cell. A counter is split only when there are too many channels for whole ones. */
#include <errno.h>

#include "models/cell/driver.h"
#include "models/cell/registers.h"

#define NO_MODE ARRAY_SIZE(cell_modes)

static bool can_count(unsigned int thread, unsigned int counter, uint64_t code)
{
	(void)counter;
	return code == SIGNAL_CYCLES || (code - SIGNAL_GROUP) / SIGNALS_PER_THREAD == thread;
}

/* The resources are the counters' lower halves. */
static void describe(const struct vpmu_model *model, struct description *description)
{
	struct vpmu_physical_route *route = description->routes;

	(void)model;
	for (unsigned int i = 0; i < CELL_PHYSICAL; i++)
		*route++ = (struct vpmu_physical_route){ UINT64_MAX, BIT(i), BIT(i), 0 };
	*route++ =
		(struct vpmu_physical_route){ UINT64_MAX, LOW_BITS(CELL_PHYSICAL), 0, CELL_HALF };
	for (unsigned int i = 0; i < CELL_PHYSICAL; i++)
		*route++ = (struct vpmu_physical_route){ UINT64_MAX, BIT(CELL_PHYSICAL + i), BIT(i),
							 0 };
	description->pmu.route_count = (uint32_t)(route - description->routes);
}

static uint64_t mode_for(const struct vpmu_selector *selector)
{
	uint64_t mode = 0;

	while (mode < NO_MODE && cell_modes[mode] != (selector->filter & VPMU_ANY_PRIVILEGE))
		mode++;
	return mode;
}

static const struct vpmu_selector *first_selector(const struct thread *thread)
{
	return &thread->channels[__builtin_ctz(thread->open)].selector;
}

/* Cycles are the core's, other events a thread's, and one privilege mode serves all. */
static int admit(const struct thread *thread, const struct vpmu_selector *selector)
{
	bool of_core = selector->events == CYCLES,
	     wants_core = selector->filter & VPMU_WITH_SIBLINGS;

	if (mode_for(selector) == NO_MODE ||
	    (thread->driver->config.threads > 1 && of_core != wants_core))
		return -ENOTSUP;
	return thread->open && mode_for(selector) != mode_for(first_selector(thread)) ? -EBUSY : 0;
}

static uint64_t stopped_control(const struct thread *thread)
{
	uint64_t control = mode_for(first_selector(thread)) << PM_MODE_SHIFT;

	for_each_channel(i, thread)
		control |= bits_if(thread->channels[i].width == CELL_HALF,
				   PM_SPLIT(thread->channels[i].counter % CELL_PHYSICAL));
	return control;
}

static unsigned int shift_of(const struct channel *channel)
{
	return channel->counter < CELL_PHYSICAL ? 64 - channel->width : 32;
}

static uint64_t pm07_for(uint64_t signal)
{
	if (signal == SIGNAL_CYCLES)
		return PM07_CYCLES;
	return (signal - SIGNAL_GROUP) << PM07_SELECT_SHIFT | PM07_POLARITY | PM07_ENABLE;
}

static void start(const struct thread *thread)
{
	uint64_t selects[CELL_COUNTERS] = { 0 }, values[CELL_PHYSICAL] = { 0 }, mask = 0;

	for_each_channel(i, thread) {
		const struct channel *channel = &thread->channels[i];

		selects[channel->counter] = pm07_for(channel->code);
		values[channel->counter % CELL_PHYSICAL] |= channel->first_value
							    << shift_of(channel);
		mask |= PM_STATUS_OVERFLOW(channel->counter);
	}
	for (uint32_t i = 0; i < CELL_COUNTERS; i++)
		put(thread, VPMU_SPACE_MMIO, CELL_PM07_CONTROL0 + CELL_STRIDE * i, selects[i]);
	for (uint32_t i = 0; i < CELL_PHYSICAL; i++)
		put(thread, VPMU_SPACE_MMIO, CELL_PM_CTR0 + CELL_STRIDE * i, values[i]);
	put(thread, VPMU_SPACE_MMIO, CELL_PM_STATUS, mask);
	put(thread, VPMU_SPACE_MMIO, CELL_PM_CONTROL, stopped_control(thread) | PM_ENABLE);
}

static void stop(const struct thread *thread)
{
	put(thread, VPMU_SPACE_MMIO, CELL_PM_CONTROL, stopped_control(thread));
}

static uint64_t read_counter(const struct thread *thread, const struct channel *channel)
{
	uint32_t physical = (uint32_t)channel->counter % CELL_PHYSICAL;

	return get(thread, VPMU_SPACE_MMIO, CELL_PM_CTR0 + CELL_STRIDE * physical) >>
	       shift_of(channel);
}

static uint32_t take_overflows(const struct thread *thread)
{
	uint64_t status = get(thread, VPMU_SPACE_MMIO, CELL_PM_STATUS);
	uint32_t counters = 0;

	for (unsigned int i = 0; i < CELL_COUNTERS; i++)
		counters |= (uint32_t)bits_if(status & PM_STATUS_OVERFLOW(i), BIT(i));
	return counters;
}

const struct backend cell_backend = {
	.most_threads = 2,
	.policy = VPMU_SMT_EXCLUSIVE,
	.can_count = can_count,
	.describe = describe,
	.admit = admit,
	.start = start,
	.stop = stop,
	.read = read_counter,
	.take_overflows = take_overflows,
};
