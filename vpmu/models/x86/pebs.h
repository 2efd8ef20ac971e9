/* SPDX-License-Identifier: MIT */
#ifndef VPMU_MODELS_X86_PEBS_H
#define VPMU_MODELS_X86_PEBS_H

#include "models/x86/intel-registers.h"

#define PEBS_LATENCY0 32 /* in IA32_PEBS_ENABLE */
#define LOAD_LATENCY_CODE 0x01cd

static inline unsigned int pebs_format(const struct vpmu_model *model)
{
	return model_has(model, INTEL_V4) ? 3 : 2;
}

/* The set that LOAD_LATENCY_CODE counts. */
uint64_t loads_slower_than(uint64_t threshold);

/* Adds what PEBS's registers say to what an event select asks for. */
void pebs_amend_setup(const struct vpmu *pmu, unsigned int counter, struct counter_setup *setup);

/* The codes to which pebs_amend_setup() gives a meaning. */
void pebs_list_patterns(const struct pattern_sink *sink);

/* VPMU_RECORDS_MOMENTS and VPMU_RECORDS_DATA, as far as they are needed. */
uint32_t pebs_needs(const struct vpmu *pmu);

/* The family's record(). */
uint32_t pebs_record(struct vpmu *pmu, uint32_t counters);

#endif
