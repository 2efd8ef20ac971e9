/* SPDX-License-Identifier: MIT */
/* The layouts of a PEBS record. */
#ifndef VPMU_MODELS_X86_PEBS_RECORD_H
#define VPMU_MODELS_X86_PEBS_RECORD_H

#include "models/x86/intel-registers.h"

/* In MSR_PEBS_DATA_CFG: the groups that follow an adaptive record's first four words. */
#define GROUP_MEMORY BIT(0)
#define GROUP_GENERAL BIT(1)
#define GROUP_VECTORS BIT(2)
#define GROUP_BRANCHES BIT(3)

/* A record with every group. */
#define MAX_RECORD_WORDS (4 + 4 + 18 + 32 + 3 * MAX_LBR_DEPTH)

/* The words that describe a load or a store. */
struct pebs_access {
	uint64_t address, source, latency;
};

static inline unsigned int pebs_format(const struct vpmu_model *model)
{
	return 2u + model_has(model, INTEL_V4) + model_has(model, INTEL_V5);
}

uint64_t pebs_data_cfg_bits(const struct vpmu_model *model);

/* Whether a counter's records have the groups that MSR_PEBS_DATA_CFG asks for. */
bool pebs_is_adaptive(const struct vpmu *pmu, unsigned int counter);

/* The groups whose contents a counter's records have, whatever their format. */
uint64_t pebs_groups(const struct vpmu *pmu, unsigned int counter);

/* Fills a zeroed @record, and returns its length in words. */
size_t pebs_make_record(const struct vpmu *pmu, unsigned int counter,
			const struct vpmu_moment *moment, const struct pebs_access *access,
			uint64_t *record);

#endif
