/* SPDX-License-Identifier: MIT */
#ifndef VPMU_MODELS_X86_PEBS_H
#define VPMU_MODELS_X86_PEBS_H

#include "models/x86/pebs-record.h"

/*
 * Before adaptive PEBS only four counters leave records, and each has a second bit for latencies.
 * Bit 63 is Sandy Bridge's, whose driver may meet the haswell model. It does nothing.
 */
#define EARLY_PEBS_COUNTERS 4
#define PEBS_LATENCY0 32
#define EARLY_PEBS_ENABLE_BITS \
	(LOW_BITS(EARLY_PEBS_COUNTERS) | LOW_BITS(EARLY_PEBS_COUNTERS) << PEBS_LATENCY0 | BIT(63))

#define LOAD_LATENCY_CODE 0x01cd
#define LOAD_LATENCY_BITS LOW_BITS(16) /* of its threshold */

/* The bits of IA32_PEBS_ENABLE that make a counter leave records. */
uint64_t pebs_counter_bits(const struct vpmu_model *model);

/* The set that LOAD_LATENCY_CODE counts. */
uint64_t loads_slower_than(uint64_t threshold);

/* Adds what PEBS's registers say to what an event select asks for. */
void pebs_amend_setup(const struct vpmu *pmu, unsigned int counter, struct counter_setup *setup);

/* The codes to which pebs_amend_setup() gives a meaning. */
void pebs_list_patterns(const struct pattern_sink *sink);

/* VPMU_RECORDS_MOMENTS, and the parts of a moment, as far as they are needed. */
uint32_t pebs_needs(const struct vpmu *pmu);

/* The family's record(). */
uint32_t pebs_record(struct vpmu *pmu, uint32_t counters);

#endif
