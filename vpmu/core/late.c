// SPDX-License-Identifier: MIT
/* Interrupts that are on their way: each arrives some instructions after its overflow. */
#include "core/pmu.h"

static uint64_t instructions_now(const struct vpmu *pmu)
{
	return pmu->config.source_ops->total(pmu->config.source, pmu->late.channel);
}

/* 0 if it is due. */
static uint64_t distance_to(const struct vpmu *pmu, unsigned int counter)
{
	uint64_t distance = pmu->late.due[counter] - instructions_now(pmu);

	return distance > INT64_MAX ? 0 : distance;
}

uint32_t late_interrupt_distance(const struct vpmu *pmu, unsigned int counter)
{
	uint64_t distance;

	if (!(pmu->late.counters & BIT(counter)))
		return 0;
	distance = distance_to(pmu, counter);
	return distance ? (uint32_t)distance : 1;
}

void late_interrupts_clear(struct vpmu *pmu)
{
	if (pmu->late.counters)
		pmu->config.source_ops->close(pmu->config.source, pmu->late.channel);
	pmu->late.counters = 0;
}

static void arm_nearest(struct vpmu *pmu)
{
	uint64_t nearest = UINT32_MAX;

	for_each_bit(counter, pmu->late.counters) {
		if (distance_to(pmu, counter) < nearest)
			nearest = distance_to(pmu, counter);
	}
	pmu->config.source_ops->arm(pmu->config.source, pmu->late.channel,
				    instructions_now(pmu) + nearest);
}

static void deadline_reached(void *cookie)
{
	struct vpmu *pmu = cookie;
	uint32_t waiting = 0;

	for_each_bit(counter, pmu->late.counters)
		waiting |= (uint32_t)bits_if(distance_to(pmu, counter), BIT(counter));
	if (waiting) {
		pmu->late.counters = waiting;
		arm_nearest(pmu);
	} else {
		late_interrupts_clear(pmu);
	}
	pmu->config.interrupt(pmu->config.opaque);
}

void late_interrupt_add(struct vpmu *pmu, unsigned int counter, uint32_t instructions)
{
	static const struct vpmu_selector all_instructions = {
		.events = VPMU_EVENT_BIT(VPMU_EVENT_INSTRUCTIONS),
		.filter = VPMU_ANY_PRIVILEGE | VPMU_ANY_NESTING | VPMU_ANY_ACTIVITY,
	};

	if (pmu->late.counters & BIT(counter))
		return;
	if (!pmu->late.counters)
		pmu->late.channel = pmu->config.source_ops->open(
			pmu->config.source, &all_instructions, deadline_reached, pmu);
	/* Early is better than never. */
	if (pmu->late.channel < 0) {
		pmu->interrupts_owed++;
		return;
	}
	pmu->late.counters |= (uint32_t)BIT(counter);
	pmu->late.due[counter] = instructions_now(pmu) + instructions;
	arm_nearest(pmu);
}
