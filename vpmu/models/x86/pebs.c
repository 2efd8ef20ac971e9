// SPDX-License-Identifier: MIT
/* Precise samples: an overflow leaves a record of its instruction, and reloads its counter. */
#include "core/counter.h"
#include "models/x86/debug-store.h"
#include "models/x86/pebs.h"

/* How Linux asks a Haswell for precise cycles: those that retire fewer than 16 micro-operations. */
#define ALL_CYCLES_BY_UOPS 0x108001c2

/*
 * Linux makes this event lead each group that samples loads on Sapphire Rapids, and ignores its
 * count. It is really of failed store forwarding, so it is absent unless it is adaptive as well.
 */
#define LOADS_AUXILIARY_CODE 0x8203
#define STORE_SAMPLE_CODE 0x02cd

/* More than the cycles of any instruction, each of which can overflow a counter. */
#define MAX_RECORDS_AT_ONCE 4096

#define LOAD_EVENTS (LOAD_UOPS | LOAD_LINES | TLB1_MISSES(LOAD))
#define STORE_EVENTS (STORE_UOPS | STORE_LINES | TLB1_MISSES(STORE))

#define SOURCE_STORE_HIT_L1 BIT(0)
#define SOURCE_MISSED_TLB2 BIT(4)

#define CACHE_LATENCY_SHIFT 32

/* For the threshold, and for a load that no core has timed. */
static uint64_t nominal_latency(enum vpmu_found found, enum vpmu_translated translated)
{
	static const uint8_t cycles[] = { [VPMU_FOUND_L1] = 4,
					  [VPMU_FOUND_L2] = 14,
					  [VPMU_FOUND_L3] = 44,
					  [VPMU_FOUND_MEMORY] = 204 };
	static const uint8_t more_cycles[] = {
		[VPMU_TRANSLATED_TLB2] = 7, [VPMU_TRANSLATED_WALK] = 30
	};

	return cycles[found] + more_cycles[translated];
}

/*
 * No event tells of both cache and TLB, so a slow translation alone does not make a load count.
 * That none is slower than memory holds only with flat costs, and a timed core refuses that set.
 */
uint64_t loads_slower_than(uint64_t threshold)
{
	uint64_t events = 0;

	for (enum vpmu_found found = VPMU_FOUND_L1; found <= VPMU_FOUND_MEMORY; found++)
		events |= bits_if(nominal_latency(found, VPMU_TRANSLATED_TLB1) > threshold,
				  BIT(VPMU_EVENT_LOADS_FROM_L1 + found));
	return events ? events : VPMU_BY_CYCLE;
}

/* They are the first ones, and their reload values are in the same order. */
static unsigned int precise_counters(const struct vpmu_model *model)
{
	return model_has(model, INTEL_ADAPTIVE_PEBS) ? model_counters(model) : EARLY_PEBS_COUNTERS;
}

uint64_t pebs_counter_bits(const struct vpmu_model *model)
{
	return model_has(model, INTEL_ADAPTIVE_PEBS) ? counter_bits(model) :
						       LOW_BITS(EARLY_PEBS_COUNTERS);
}

void pebs_amend_setup(const struct vpmu *pmu, unsigned int counter, struct counter_setup *setup)
{
	const struct vpmu_model *model = pmu->config.model;

	if (setup->code == LOAD_LATENCY_CODE) {
		setup->qualifier = pmu->controls[INTEL_LOAD_LATENCY];
		setup->events = loads_slower_than(setup->qualifier);
	} else if (setup->code == ALL_CYCLES_BY_UOPS && pebs_format(model) == 2) {
		setup->events = CYCLES | VPMU_BY_CYCLE;
	} else if (setup->code == LOADS_AUXILIARY_CODE && model_has(model, INTEL_SPLIT_LATENCY)) {
		setup->events = bits_if(pebs_is_adaptive(pmu, counter), MODELLED_ZERO);
	}
	/* A sibling's instruction cannot be described. */
	setup->records = counter < precise_counters(model) &&
			 (pmu->controls[INTEL_PEBS_ENABLE] & global_bit(model, counter)) &&
			 !(setup->filter & VPMU_WITH_SIBLINGS);
}

/* The thresholds below memory's latency have, in place of one of its bits, a 0. */
static void list_load_latencies(const struct pattern_sink *sink)
{
	uint64_t slowest = nominal_latency(VPMU_FOUND_MEMORY, VPMU_TRANSLATED_TLB1);
	struct vpmu_event_pattern pattern = { .code = { LOAD_LATENCY_CODE, EVTSEL_CODE },
					      .sum.set = loads_slower_than(slowest) };

	sink->visit(sink->opaque, &pattern);
	pattern.sum.set = LOAD_LINES;
	for_each_bit(bit, slowest) {
		pattern.qualifier.value = slowest & ~LOW_BITS(bit + 1);
		pattern.qualifier.mask = LOAD_LATENCY_BITS & ~LOW_BITS(bit);
		sink->visit(sink->opaque, &pattern);
	}
}

void pebs_list_patterns(const struct pattern_sink *sink)
{
	static const struct vpmu_event_pattern auxiliary = {
		.code = { LOADS_AUXILIARY_CODE, EVTSEL_CODE },
		.sum.set = MODELLED_ZERO,
		.precise = true,
	};

	if (model_has(sink->model, INTEL_SPLIT_LATENCY))
		sink->visit(sink->opaque, &auxiliary);
	list_load_latencies(sink);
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

	for (unsigned int i = 0; i < precise_counters(pmu->config.model); i++) {
		if (!is_precise(pmu, i))
			continue;
		needs |= VPMU_RECORDS_MOMENTS;
		if (pebs_groups(pmu, i) & GROUP_VECTORS)
			needs |= VPMU_RECORDS_VECTORS;
		if ((pebs_groups(pmu, i) & GROUP_MEMORY) &&
		    (counts_only(pmu, i, LOAD_EVENTS) || counts_only(pmu, i, STORE_EVENTS)))
			needs |= VPMU_RECORDS_DATA;
	}
	return needs;
}

static uint64_t source_of(const struct vpmu_outcome *outcome)
{
	/* Memory is 0xa, "local", since Linux takes 0xc for a remote cache on a Skylake. */
	static const uint8_t sources[] = { 0x1, 0x3, 0x4, 0xa };

	return sources[outcome->found] |
	       bits_if(outcome->translated == VPMU_TRANSLATED_WALK, SOURCE_MISSED_TLB2);
}

static uint64_t latency_of(const struct vpmu_model *model, const struct vpmu_moment *moment)
{
	uint64_t cycles = moment->load_latency;

	if (!cycles)
		cycles = nominal_latency(moment->load.found, moment->load.translated);
	if (!model_has(model, INTEL_SPLIT_LATENCY))
		return cycles;
	/* The instruction's latency comes first, and the load is all that is known of it. */
	cycles = cycles < UINT16_MAX ? cycles : UINT16_MAX;
	return cycles | cycles << CACHE_LATENCY_SHIFT;
}

static bool times_loads(const struct vpmu *pmu, unsigned int counter)
{
	if (pmu_has(pmu, INTEL_ADAPTIVE_PEBS))
		return pmu->inputs[counter].setup.code == LOAD_LATENCY_CODE;
	return pmu->controls[INTEL_PEBS_ENABLE] & BIT(PEBS_LATENCY0 + counter);
}

static struct pebs_access access_of(const struct vpmu *pmu, unsigned int counter,
				    const struct vpmu_moment *moment)
{
	const struct vpmu_outcome *load = &moment->load, *store = &moment->store;
	struct pebs_access access = { 0 };

	if (counts_only(pmu, counter, STORE_EVENTS) && store->address) {
		access.address = store->address;
		access.source = pmu->inputs[counter].setup.code == STORE_SAMPLE_CODE ?
					source_of(store) :
					bits_if(store->found == VPMU_FOUND_L1, SOURCE_STORE_HIT_L1);
	} else if (counts_only(pmu, counter, LOAD_EVENTS) && load->address) {
		access.address = load->address;
		if (times_loads(pmu, counter)) {
			access.source = source_of(load);
			access.latency = latency_of(pmu->config.model, moment);
		}
	}
	return access;
}

/*
 * What the instruction counted beyond the overflow goes on top of the reload value, and may
 * overflow again. Records times the period, plus the counter, thus always make the true count.
 */
static bool record_and_reload(struct vpmu *pmu, unsigned int counter, struct ds_buffer *buffer,
			      const struct vpmu_moment *moment)
{
	uint64_t record[MAX_RECORD_WORDS] = { 0 }, highest = counter_highest(pmu, counter);
	uint64_t value = counter_read(pmu, counter);
	uint64_t reload = buffer->words[DS_RELOAD0 + counter] & highest;
	struct pebs_access access = access_of(pmu, counter, moment);
	size_t length = pebs_make_record(pmu, counter, moment, &access, record);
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
	const struct vpmu_model *model = pmu->config.model;
	struct vpmu_moment moment = { 0 };
	struct ds_buffer buffer;
	uint32_t precise = 0;

	for_each_bit(counter, counters)
		precise |= (uint32_t)bits_if(is_precise(pmu, counter), BIT(counter));
	if (!precise || !ds_open(pmu, DS_PEBS, precise_counters(model), &buffer))
		return counters;
	pmu->recorder.describe(pmu->config.opaque, &moment);
	for_each_bit(counter, precise) {
		if (!record_and_reload(pmu, counter, &buffer, &moment))
			break;
		if (pmu->inputs[counter].setup.interrupts)
			continue;
		counters &= (uint32_t)~BIT(counter);
		pmu->controls[INTEL_STATUS] &= ~global_bit(model, counter);
	}
	return counters;
}
