/* SPDX-License-Identifier: MIT */
/* The features of Intel's models, and the control registers that its several files share. */
#ifndef VPMU_MODELS_X86_INTEL_REGISTERS_H
#define VPMU_MODELS_X86_INTEL_REGISTERS_H

#include "models/x86/common.h"

/* Every model has at least version 2 of the architecture, and each version has the earlier. */
#define INTEL_V3 (1u << 0)
#define INTEL_V4 (1u << 1 | INTEL_V3)
#define INTEL_V5 (1u << 2 | INTEL_V4)
#define INTEL_FULL_WIDTH (1u << 3)
#define INTEL_OFFCORE (1u << 4) /* the model's details are a struct offcore_layout */
#define INTEL_HT_ERRATUM (1u << 5) /* on silicon, some counts leak to the sibling's counters */
#define INTEL_LBR (1u << 6 | RECORDING)
#define INTEL_ADAPTIVE_PEBS (INTEL_V5 | RECORDING)
#define INTEL_SPLIT_LATENCY (1u << 7) /* Sapphire Rapids's way of sampling loads and stores */

#define MAX_LBR_DEPTH 32
#define MAX_GENERAL_COUNTERS 8
#define MAX_FIXED_COUNTERS 4
#define SLOTS_COUNTER 3 /* among the fixed ones */

enum intel_control {
	INTEL_FIXED_CTRL,
	INTEL_GLOBAL_CTRL,
	INTEL_STATUS,
	INTEL_DEBUGCTL,
	INTEL_OFFCORE_RSP0,
	INTEL_OFFCORE_RSP1,
	INTEL_DS_AREA,
	INTEL_PEBS_ENABLE,
	INTEL_PEBS_DATA_CFG,
	INTEL_LOAD_LATENCY,
	INTEL_METRICS_WRITTEN,
	INTEL_METRICS_SLOTS,
	INTEL_METRICS_RESTORES,
	INTEL_LBR_SELECT,
	INTEL_LBR_TOS,
	INTEL_LBR_FROM0,
	INTEL_LBR_TO0 = INTEL_LBR_FROM0 + MAX_LBR_DEPTH,
	INTEL_LBR_INFO0 = INTEL_LBR_TO0 + MAX_LBR_DEPTH,
	INTEL_EVTSEL0 = INTEL_LBR_INFO0 + MAX_LBR_DEPTH,
	INTEL_CONTROLS = INTEL_EVTSEL0 + MAX_GENERAL_COUNTERS,
};

#define EVTSEL_ADAPTIVE BIT(34)
/* Each fixed counter has four bits in FIXED_CTRL, and one more in its upper half. */
#define FIXED_CTRL_BITS 4
#define FIXED_ADAPTIVE BIT(32)

/* In the global registers, fixed counters start at this bit. */
#define GLOBAL_FIXED0 32
#define GLOBAL_METRICS BIT(48)
#define STATUS_LBRS_FROZEN BIT(58)
#define STATUS_BUFFER BIT(62)

#define DEBUGCTL_LBR BIT(0)
#define DEBUGCTL_TR BIT(6)
#define DEBUGCTL_BTS BIT(7)
#define DEBUGCTL_BTINT BIT(8)
#define DEBUGCTL_BTS_OFF_KERNEL BIT(9)
#define DEBUGCTL_BTS_OFF_USER BIT(10)

static inline uint64_t global_bit(const struct vpmu_model *model, unsigned int counter)
{
	unsigned int general = model->info.general_counters;

	if (counter >= model_counters(model))
		return GLOBAL_METRICS;
	return BIT(counter < general ? counter : GLOBAL_FIXED0 + counter - general);
}

/* The global bits of all general and fixed counters. */
static inline uint64_t counter_bits(const struct vpmu_model *model)
{
	return LOW_BITS(model->info.general_counters) | LOW_BITS(model->info.fixed_counters)
								<< GLOBAL_FIXED0;
}

static inline unsigned int lbr_depth(const struct vpmu_model *model)
{
	return model_has(model, INTEL_V4) ? MAX_LBR_DEPTH : MAX_LBR_DEPTH / 2;
}

#endif
