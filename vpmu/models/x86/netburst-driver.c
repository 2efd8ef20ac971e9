// SPDX-License-Identifier: MIT
/* Drives a Pentium 4. As in Linux, thread 0 has the even ESCRs and thread 1 the odd ones. */
#include "models/x86/netburst.h"
#include "models/x86/netburst-driver.h"

#define NO_SELECT ESCR_SELECTS

static const struct netburst_event *event_of(uint64_t code)
{
	return &netburst_events[code >> (32 + ESCR_EVENT_SHIFT)];
}

static unsigned int select_for(unsigned int counter, uint64_t code)
{
	unsigned int select = 0;

	while (select < NO_SELECT &&
	       (netburst_escr_of(counter, select) & ~1u) != event_of(code)->escr)
		select++;
	return select;
}

/* Silicon may count a threshold's cycles whatever the thread and its privilege. */
static bool can_count(unsigned int thread, unsigned int counter, uint64_t code)
{
	(void)thread;
	return !(code & CCCR_EVERY_CYCLE) && !event_of(code)->of_core &&
	       select_for(counter, code) != NO_SELECT;
}

/* There is a route for each ESCR, which is its resource. */
static void describe(const struct vpmu_model *model, struct description *description)
{
	uint32_t *count = &description->pmu.route_count, escrs[MAX_ROUTES] = { 0 };
	const struct vpmu_event_info *event;

	for (unsigned int counter = 0; counter < NETBURST_COUNTERS; counter++) {
		if (description->pmu.threads > 1)
			description->counters[counter].split_threads =
				1u << (netburst_escr_of(counter, 0) & 1);
		for (size_t i = 0; (event = vpmu_model_event(model, i)); i++) {
			unsigned int route = 0;
			uint32_t escr;

			if (!event->events || !can_count(0, counter, event->code))
				continue;
			escr = netburst_escr_of(counter, select_for(counter, event->code));
			while (route < *count && escrs[route] != escr)
				route++;
			*count += route == *count;
			escrs[route] = escr;
			description->routes[route].events |= event->events;
			description->routes[route].counters |= BIT(counter);
			description->routes[route].resources = BIT(route);
		}
	}
}

static uint32_t cccr_address(const struct channel *channel)
{
	return MSR_NETBURST_CCCR0 + (uint32_t)channel->counter;
}

static void start(const struct thread *thread)
{
	for_each_channel(i, thread) {
		const struct channel *channel = &thread->channels[i];
		unsigned int counter = (unsigned int)channel->counter;
		unsigned int select = select_for(counter, channel->code);
		uint32_t filter = channel->selector.filter;

		put(thread, VPMU_SPACE_MSR, netburst_escr_of(counter, select),
		    (uint64_t)event_of(channel->code)->select << ESCR_EVENT_SHIFT |
			    (channel->code >> 32 & ESCR_MASK) |
			    bits_if(filter & VPMU_IN_USER, ESCR_USR(thread->number)) |
			    bits_if(filter & VPMU_IN_KERNEL, ESCR_OS(thread->number)));
		put(thread, VPMU_SPACE_MSR, MSR_NETBURST_COUNTER0 + counter, channel->first_value);
		put(thread, VPMU_SPACE_MSR, cccr_address(channel),
		    CCCR_ENABLE | select << CCCR_SELECT_SHIFT | CCCR_ANY_ACTIVE |
			    CCCR_PMI(thread->number));
	}
}

static void stop(const struct thread *thread)
{
	for_each_channel(i, thread) {
		uint32_t cccr = cccr_address(&thread->channels[i]);

		put(thread, VPMU_SPACE_MSR, cccr, get(thread, VPMU_SPACE_MSR, cccr) & CCCR_OVF);
	}
}

static uint64_t read_counter(const struct thread *thread, const struct channel *channel)
{
	return get(thread, VPMU_SPACE_MSR, MSR_NETBURST_COUNTER0 + (uint32_t)channel->counter);
}

static uint32_t take_overflows(const struct thread *thread)
{
	uint32_t counters = 0;

	for_each_channel(i, thread) {
		const struct channel *channel = &thread->channels[i];
		uint64_t cccr = get(thread, VPMU_SPACE_MSR, cccr_address(channel));

		if (!(cccr & CCCR_OVF))
			continue;
		put(thread, VPMU_SPACE_MSR, cccr_address(channel), cccr & ~CCCR_OVF);
		counters |= (uint32_t)BIT(channel->counter);
	}
	return counters;
}

const struct backend netburst_backend = {
	.most_threads = 2,
	.policy = VPMU_SMT_SPLIT,
	.can_count = can_count,
	.describe = describe,
	.start = start,
	.stop = stop,
	.read = read_counter,
	.take_overflows = take_overflows,
};
