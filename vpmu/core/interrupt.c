// SPDX-License-Identifier: MIT
#include "core/interrupt.h"

#include "core/quirk.h"

static uint64_t instructions_now(const struct vpmu *pmu)
{
	return pmu->config.source_ops->total(pmu->config.source, pmu->delayed.channel);
}

/* 0 if it is due. */
static uint64_t distance_to(const struct vpmu *pmu, unsigned int counter)
{
	uint64_t distance = pmu->delayed.due[counter] - instructions_now(pmu);

	return distance > INT64_MAX ? 0 : distance;
}

uint32_t delayed_interrupt_distance(const struct vpmu *pmu, unsigned int counter)
{
	uint64_t distance;

	if (!(pmu->delayed.counters & BIT(counter)))
		return 0;
	distance = distance_to(pmu, counter);
	return distance ? (uint32_t)distance : 1;
}

void delayed_interrupts_clear(struct vpmu *pmu)
{
	if (pmu->delayed.counters)
		pmu->config.source_ops->close(pmu->config.source, pmu->delayed.channel);
	pmu->delayed.counters = 0;
}

static void arm_nearest(struct vpmu *pmu)
{
	uint64_t nearest = UINT32_MAX;

	for_each_bit(counter, pmu->delayed.counters) {
		if (distance_to(pmu, counter) < nearest)
			nearest = distance_to(pmu, counter);
	}
	pmu->config.source_ops->arm(pmu->config.source, pmu->delayed.channel,
				    instructions_now(pmu) + nearest);
}

static void deadline_reached(void *cookie)
{
	struct vpmu *pmu = cookie;
	uint32_t waiting = 0;

	for_each_bit(counter, pmu->delayed.counters)
		waiting |= (uint32_t)bits_if(distance_to(pmu, counter), BIT(counter));
	if (waiting) {
		pmu->delayed.counters = waiting;
		arm_nearest(pmu);
	} else {
		delayed_interrupts_clear(pmu);
	}
	pmu->config.interrupt(pmu->config.opaque);
}

void delayed_interrupt_add(struct vpmu *pmu, unsigned int counter, uint32_t instructions)
{
	static const struct vpmu_selector all_instructions = {
		.events = VPMU_EVENT_BIT(VPMU_EVENT_INSTRUCTIONS),
		.filter = VPMU_ANY_PRIVILEGE | VPMU_ANY_NESTING | VPMU_ANY_ACTIVITY,
	};

	if (pmu->delayed.counters & BIT(counter))
		return;
	if (!pmu->delayed.counters)
		pmu->delayed.channel = pmu->config.source_ops->open(
			pmu->config.source, &all_instructions, deadline_reached, pmu);
	/* Early is better than never. */
	if (pmu->delayed.channel < 0) {
		pmu->interrupts_owed++;
		return;
	}
	pmu->delayed.counters |= (uint32_t)BIT(counter);
	pmu->delayed.due[counter] = instructions_now(pmu) + instructions;
	arm_nearest(pmu);
}

void interrupt_raise(struct vpmu *pmu, uint32_t counters)
{
	for_each_bit(i, pmu->quirks) {
		if (pmu->quirk_at[i]->on_interrupt)
			pmu->quirk_at[i]->on_interrupt(pmu, counters);
	}
	if (!pmu->skid)
		pmu->interrupts_owed++;
	else if (pmu->quirk_flags & QUIRK_INTERRUPT_EACH)
		for_each_bit(counter, counters)
			delayed_interrupt_add(pmu, counter, pmu->skid);
	else if (!pmu->delayed.counters)
		delayed_interrupt_add(pmu, __builtin_ctz(counters), pmu->skid);
}
