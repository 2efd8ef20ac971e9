// SPDX-License-Identifier: MIT
/*
 * The share that each kind of slot has of fixed counter 3, in 255ths. A write gives the shares of
 * the slots that this counter has then, and the inner counters count those that come later.
 */
#include "models/x86/metrics.h"

#include "core/counter.h"

#define WHOLE 0xff
#define METRIC_BITS 8
#define FIRST_METRIC_CODE 0x8000
#define METRIC_CODE_STEP 0x100

/* clang-format off */
const struct vpmu_field metrics_fields[] = {
	{ "retiring", 0, 8 }, { "bad-speculation", 8, 8 }, { "front-end", 16, 8 },
	{ "back-end", 24, 8 }, { "heavy", 32, 8 }, { "mispredicts", 40, 8 },
	{ "fetch-latency", 48, 8 }, { "memory", 56, 8 }, { 0 },
};
/* clang-format on */

uint64_t metric_events(unsigned int metric)
{
	/* Each of the last four is a part of one of the first. No machine clears are modelled. */
	static const uint64_t events[LEVEL_2_METRICS] = {
		RETIRING_SLOTS, BAD_SPECULATION_SLOTS, FRONT_END_SLOTS,	     BACK_END_SLOTS,
		SLOTS(HEAVY),	BAD_SPECULATION_SLOTS, SLOTS(FETCH_LATENCY), SLOTS(MEMORY_BOUND),
	};

	return events[metric];
}

uint64_t metrics_valid_bits(const struct vpmu_model *model)
{
	return LOW_BITS(METRIC_BITS * model->inner_counters);
}

/* Rounds up those that are nearest to it, until the shares make a whole. */
static void share_out(const uint64_t *slots, uint64_t *shares)
{
	uint64_t total = 0, left = WHOLE, remainders[LEVEL_1_METRICS];

	for (unsigned int i = 0; i < LEVEL_1_METRICS; i++)
		total += slots[i];
	if (!total)
		return;
	for (unsigned int i = 0; i < LEVEL_1_METRICS; i++) {
		shares[i] = slots[i] * WHOLE / total;
		remainders[i] = slots[i] * WHOLE % total;
		left -= shares[i];
	}
	for (; left; left--) {
		unsigned int nearest = 0;

		for (unsigned int i = 1; i < LEVEL_1_METRICS; i++) {
			if (remainders[i] > remainders[nearest])
				nearest = i;
		}
		shares[nearest]++;
		remainders[nearest] = 0;
	}
}

/* Software subtracts a part from its parent, so it must not be rounded past that. */
static uint64_t share_of_part(uint64_t part, uint64_t parent, uint64_t parents_share)
{
	return part >= parent ? parents_share : (part * parents_share + parent / 2) / parent;
}

uint64_t metrics_read(const struct vpmu *pmu, unsigned int index)
{
	const struct vpmu_model *model = pmu->config.model;
	uint64_t written = pmu->controls[INTEL_METRICS_WRITTEN], value = 0;
	uint64_t slots[LEVEL_2_METRICS] = { 0 }, shares[LEVEL_2_METRICS] = { 0 };
	bool counted = false;

	(void)index;
	for (unsigned int i = 0; i < model->inner_counters; i++) {
		uint64_t later = counter_peek(pmu, model_counters(model) + i).value;
		uint64_t share = written >> (i * METRIC_BITS) & WHOLE;

		slots[i] = share * pmu->controls[INTEL_METRICS_SLOTS] / WHOLE + later;
		counted |= later != 0;
	}
	if (!counted)
		return written;
	share_out(slots, shares);
	for (unsigned int i = 0; i < LEVEL_1_METRICS; i++)
		shares[LEVEL_1_METRICS + i] =
			share_of_part(slots[LEVEL_1_METRICS + i], slots[i], shares[i]);
	for (unsigned int i = 0; i < model->inner_counters; i++)
		value |= shares[i] << (i * METRIC_BITS);
	return value;
}

void metrics_store(struct vpmu *pmu, struct reg_ref reg, uint64_t value, bool by_guest)
{
	const struct vpmu_model *model = pmu->config.model;

	(void)reg;
	(void)by_guest;
	pmu->controls[INTEL_METRICS_WRITTEN] = value;
	pmu->controls[INTEL_METRICS_SLOTS] =
		counter_read(pmu, model->info.general_counters + SLOTS_COUNTER);
	for (unsigned int i = 0; i < model->inner_counters; i++)
		counter_write(pmu, model_counters(model) + i, 0);
}

void metrics_list_patterns(const struct pattern_sink *sink)
{
	for (unsigned int i = 0; i < sink->model->inner_counters; i++)
		patterns_add(sink, FIRST_METRIC_CODE + i * METRIC_CODE_STEP, EVTSEL_CODE,
			     SUM_OF_SET(metric_events(i)));
}
