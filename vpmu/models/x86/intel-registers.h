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

#define PEBS_COUNTERS 4
#define MAX_LBR_DEPTH 32
#define MAX_GENERAL_COUNTERS 8

enum intel_control {
	INTEL_FIXED_CTRL,
	INTEL_GLOBAL_CTRL,
	INTEL_STATUS,
	INTEL_DEBUGCTL,
	INTEL_OFFCORE_RSP0,
	INTEL_OFFCORE_RSP1,
	INTEL_DS_AREA,
	INTEL_PEBS_ENABLE,
	INTEL_LOAD_LATENCY,
	INTEL_LBR_SELECT,
	INTEL_LBR_TOS,
	INTEL_LBR_FROM0,
	INTEL_LBR_TO0 = INTEL_LBR_FROM0 + MAX_LBR_DEPTH,
	INTEL_LBR_INFO0 = INTEL_LBR_TO0 + MAX_LBR_DEPTH,
	INTEL_EVTSEL0 = INTEL_LBR_INFO0 + MAX_LBR_DEPTH,
	INTEL_CONTROLS = INTEL_EVTSEL0 + MAX_GENERAL_COUNTERS,
};

#define STATUS_LBRS_FROZEN BIT(58)
#define STATUS_BUFFER BIT(62)

#define DEBUGCTL_LBR BIT(0)
#define DEBUGCTL_TR BIT(6)
#define DEBUGCTL_BTS BIT(7)
#define DEBUGCTL_BTINT BIT(8)
#define DEBUGCTL_BTS_OFF_KERNEL BIT(9)
#define DEBUGCTL_BTS_OFF_USER BIT(10)

static inline unsigned int lbr_depth(const struct vpmu_model *model)
{
	return model_has(model, INTEL_V4) ? MAX_LBR_DEPTH : MAX_LBR_DEPTH / 2;
}

#endif
