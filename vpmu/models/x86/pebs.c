// SPDX-License-Identifier: MIT
/* Precise samples: an overflow leaves a record of its instruction, and reloads its counter. */
#include "core/counter.h"
#include "models/x86/debug-store.h"
#include "models/x86/pebs.h"

/* How Linux asks a Haswell for precise cycles: those that retire fewer than 16 micro-operations. */
#define ALL_CYCLES_BY_UOPS 0x108001c2

/* More than the cycles of any instruction, each of which can overflow a counter. */
#define MAX_RECORDS_AT_ONCE 4096

#define LOAD_EVENTS (LOAD_UOPS | LOAD_LINES | TLB1_MISSES(LOAD))
#define STORE_EVENTS (STORE_UOPS | STORE_LINES | TLB1_MISSES(STORE))

#define SOURCE_STORE_HIT_L1 BIT(0)
#define SOURCE_MISSED_TLB2 BIT(4)

enum record_word {
	RECORD_FLAGS,
	RECORD_IP,
	RECORD_GENERAL0,
	RECORD_STATUS = RECORD_GENERAL0 + 16,
	RECORD_ADDRESS,
	RECORD_SOURCE,
	RECORD_LATENCY,
	RECORD_CAUSE,
	RECORD_TSX,
	RECORD_TSC, /* from format 3 */
	RECORD_WORDS,
};

static uint64_t latency_of(enum vpmu_found found, enum vpmu_translated translated)
{
	uint64_t latency = VPMU_L1_LATENCY + vpmu_miss_penalty(VPMU_EVENT_LOADS_FROM_L1 + found);

	if (translated == VPMU_TRANSLATED_TLB1)
		return latency;
	return latency + vpmu_miss_penalty(translated == VPMU_TRANSLATED_WALK ?
						   VPMU_EVENT_LOAD_TLB_WALKS :
						   VPMU_EVENT_LOAD_TLB2_HITS);
}

/* No event tells of both cache and TLB, so a slow translation alone does not make a load count. */
uint64_t loads_slower_than(uint64_t threshold)
{
	uint64_t events = 0;

	for (enum vpmu_found found = VPMU_FOUND_L1; found <= VPMU_FOUND_MEMORY; found++)
		events |= bits_if(latency_of(found, VPMU_TRANSLATED_TLB1) > threshold,
				  BIT(VPMU_EVENT_LOADS_FROM_L1 + found));
	return events ? events : VPMU_BY_CYCLE;
}

void pebs_amend_setup(const struct vpmu *pmu, unsigned int counter, struct counter_setup *setup)
{
	if (setup->code == LOAD_LATENCY_CODE) {
		setup->qualifier = pmu->controls[INTEL_LOAD_LATENCY];
		setup->events = loads_slower_than(setup->qualifier);
	} else if (setup->code == ALL_CYCLES_BY_UOPS && pebs_format(pmu->config.model) == 2) {
		setup->events = CYCLES | VPMU_BY_CYCLE;
	}
	/* A sibling's instruction cannot be described. */
	setup->records = counter < PEBS_COUNTERS &&
			 (pmu->controls[INTEL_PEBS_ENABLE] & BIT(counter)) &&
			 !(setup->filter & VPMU_WITH_SIBLINGS);
}

void pebs_list_patterns(const struct pattern_sink *sink)
{
	patterns_add(sink, LOAD_LATENCY_CODE, EVTSEL_CODE, SUM_OF_SET(LOAD_LINES | VPMU_BY_CYCLE));
	if (pebs_format(sink->model) == 2)
		patterns_add(sink, ALL_CYCLES_BY_UOPS, EVTSEL_CODE,
			     SUM_OF_SET(CYCLES | VPMU_BY_CYCLE));
}

static bool is_precise(const struct vpmu *pmu, unsigned int counter)
{
	return pmu->inputs[counter].setup.records && pmu->inputs[counter].channel != NO_CHANNEL;
}

static bool counts_only(const struct vpmu *pmu, unsigned int counter, uint64_t family)
{
	uint64_t events = pmu->inputs[counter].events & ~VPMU_BY_CYCLE;

	return events && !(events & ~family);
}

uint32_t pebs_needs(const struct vpmu *pmu)
{
	uint32_t needs = 0;

	for (unsigned int i = 0; i < PEBS_COUNTERS; i++) {
		if (!is_precise(pmu, i))
			continue;
		needs |= VPMU_RECORDS_MOMENTS;
		if (counts_only(pmu, i, LOAD_EVENTS) || counts_only(pmu, i, STORE_EVENTS))
			needs |= VPMU_RECORDS_DATA;
	}
	return needs;
}

static void describe_data(const struct vpmu *pmu, unsigned int counter,
			  const struct vpmu_moment *moment, uint64_t *record)
{
	/* Memory is 0xa, "local", since Linux takes 0xc for a remote cache on a Skylake. */
	static const uint8_t sources[] = { 0x1, 0x3, 0x4, 0xa };
	const struct vpmu_outcome *load = &moment->load;

	if (counts_only(pmu, counter, STORE_EVENTS) && moment->store.address) {
		record[RECORD_ADDRESS] = moment->store.address;
		record[RECORD_SOURCE] =
			bits_if(moment->store.found == VPMU_FOUND_L1, SOURCE_STORE_HIT_L1);
	} else if (counts_only(pmu, counter, LOAD_EVENTS) && load->address) {
		record[RECORD_ADDRESS] = load->address;
		if (!(pmu->controls[INTEL_PEBS_ENABLE] & BIT(PEBS_LATENCY0 + counter)))
			return;
		record[RECORD_SOURCE] =
			sources[load->found] |
			bits_if(load->translated == VPMU_TRANSLATED_WALK, SOURCE_MISSED_TLB2);
		record[RECORD_LATENCY] = latency_of(load->found, load->translated);
	}
}

/* Returns its length. */
static size_t make_record(const struct vpmu *pmu, unsigned int counter,
			  const struct vpmu_moment *moment, uint64_t *record)
{
	/* A record has ax, bx, cx, dx, si, di, bp and sp, which is not their encodings' order. */
	static const uint8_t order[] = { 0, 3, 1, 2, 6, 7, 5, 4, 8, 9, 10, 11, 12, 13, 14, 15 };
	bool is_format_2 = pebs_format(pmu->config.model) == 2;

	record[RECORD_FLAGS] = moment->flags;
	record[RECORD_IP] = moment->ip;
	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		record[RECORD_GENERAL0 + i] = moment->general[order[i]];
	record[RECORD_STATUS] = BIT(counter) | bits_if(is_format_2, pmu->controls[INTEL_STATUS]);
	describe_data(pmu, counter, moment, record);
	record[RECORD_CAUSE] = moment->cause;
	record[RECORD_TSC] = moment->tsc;
	return is_format_2 ? RECORD_TSC : RECORD_WORDS;
}

/*
 * What the instruction counted beyond the overflow goes on top of the reload value, and may
 * overflow again. Records times the period, plus the counter, thus always make the true count.
 */
static bool record_and_reload(struct vpmu *pmu, unsigned int counter, struct ds_buffer *buffer,
			      const struct vpmu_moment *moment)
{
	uint64_t record[RECORD_WORDS] = { 0 }, highest = counter_highest(pmu, counter);
	uint64_t value = counter_read(pmu, counter);
	uint64_t reload = buffer->words[DS_RELOAD0 + counter] & highest;
	size_t length = make_record(pmu, counter, moment, record);
	bool pending = true;

	for (int i = 0; pending && i < MAX_RECORDS_AT_ONCE; i++) {
		if (!ds_append(pmu, buffer, record, length, false))
			break;
		pending = reload > highest - value;
		value = (value + reload) & highest;
		if (ds_at_threshold(buffer)) {
			pmu->controls[INTEL_STATUS] |= STATUS_BUFFER;
			pmu->interrupting |= (uint32_t)BIT(counter);
		}
	}
	counter_write(pmu, counter, value);
	return !pending;
}

uint32_t pebs_record(struct vpmu *pmu, uint32_t counters)
{
	struct vpmu_moment moment = { 0 };
	struct ds_buffer buffer;
	uint32_t precise = 0;

	for_each_bit(counter, counters)
		precise |= (uint32_t)bits_if(is_precise(pmu, counter), BIT(counter));
	if (!precise || !ds_open(pmu, DS_PEBS, &buffer))
		return counters;
	pmu->recorder.describe(pmu->config.opaque, &moment);
	for_each_bit(counter, precise) {
		if (!record_and_reload(pmu, counter, &buffer, &moment))
			break;
		if (pmu->inputs[counter].setup.interrupts)
			continue;
		counters &= (uint32_t)~BIT(counter);
		pmu->controls[INTEL_STATUS] &= ~BIT(counter);
	}
	return counters;
}
