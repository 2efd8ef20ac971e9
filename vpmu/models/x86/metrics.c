// SPDX-License-Identifier: MIT
/*
 * The share that each kind of slot has of fixed counter 3, in 255ths. A write gives the shares of
 * the slots that this counter has then, and the inner counters count those that come later.
 */
#include "models/x86/metrics.h"

#include "core/counter.h"

#define WHOLE 0xff
#define METRIC_BITS 8
#define ROUNDING_BITS 32
#define GOLDEN_RATIO 0x9e3779b9 /* its fraction, in as many bits */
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

/*
 * What is added to a share before it is rounded down. Linux restores the rounded shares at each
 * context switch, and after a few hundred no time slice moves one by half a 255th. Rounding to the
 * nearest would then hold them still for good. Steps of the golden ratio round up just often
 * enough.
 */
static uint64_t rounding_of(const struct vpmu *pmu)
{
	uint64_t restores =
		bits_if(pmu->controls[INTEL_METRICS_SLOTS], pmu->controls[INTEL_METRICS_RESTORES]);

	return (BIT(ROUNDING_BITS - 1) + restores * GOLDEN_RATIO) & LOW_BITS(ROUNDING_BITS);
}

static uint64_t share_of(uint64_t slots, uint64_t all, uint64_t rounding)
{
	return (slots * WHOLE + (uint64_t)((__uint128_t)all * rounding >> ROUNDING_BITS)) / all;
}

/* Running totals are what is rounded, so level 1 makes a whole and no part exceeds its parent. */
static void share_out(const uint64_t *slots, uint64_t rounding, uint64_t *shares)
{
	uint64_t all = 0, before = 0, given = 0;

	for (unsigned int i = 0; i < LEVEL_1_METRICS; i++)
		all += slots[i];
	for (unsigned int i = 0; i < LEVEL_1_METRICS && all; i++) {
		uint64_t part = slots[LEVEL_1_METRICS + i];

		/* A guest can write any shares. */
		part = part < slots[i] ? part : slots[i];
		shares[LEVEL_1_METRICS + i] = share_of(before + part, all, rounding) - given;
		shares[i] = share_of(before + slots[i], all, rounding) - given;
		before += slots[i];
		given += shares[i];
	}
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
	share_out(slots, rounding_of(pmu), shares);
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
	pmu->controls[INTEL_METRICS_RESTORES] += value != 0;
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
