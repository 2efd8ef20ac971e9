/* SPDX-License-Identifier: MIT */
/* The words in which the event tables are written. */
#ifndef VPMU_MODELS_EVENTS_H
#define VPMU_MODELS_EVENTS_H

#include "core/model.h"

/* The sets of events that the vendors' encodings count. */
#define INSTRUCTIONS BIT(VPMU_EVENT_INSTRUCTIONS)
#define CYCLES BIT(VPMU_EVENT_CYCLES)
#define REF_CYCLES BIT(VPMU_EVENT_REF_CYCLES)
#define BRANCHES BIT(VPMU_EVENT_BRANCHES)
#define COND_TAKEN BIT(VPMU_EVENT_COND_TAKEN)
#define NOT_TAKEN BIT(VPMU_EVENT_COND_NOT_TAKEN)
#define CONDITIONAL (COND_TAKEN | NOT_TAKEN)
#define INDIRECT_CALLS BIT(VPMU_EVENT_INDIRECT_CALLS)
#define CALLS (BIT(VPMU_EVENT_DIRECT_CALLS) | INDIRECT_CALLS)
#define RETURNS BIT(VPMU_EVENT_RETURNS)
#define INDIRECT (BIT(VPMU_EVENT_INDIRECT_JUMPS) | INDIRECT_CALLS)
#define FAR_BRANCHES BIT(VPMU_EVENT_FAR_BRANCHES)
#define NEAR_TAKEN (COND_TAKEN | BIT(VPMU_EVENT_DIRECT_JUMPS) | INDIRECT | CALLS | RETURNS)
#define LOADS BIT(VPMU_EVENT_LOADS)
#define STORES BIT(VPMU_EVENT_STORES)
#define FP(width) BIT(VPMU_EVENT_FP_##width)
#define FLOPS BIT(VPMU_EVENT_FLOPS)
#define ABSENT 0

/* clang-format off */
#define EVENT(code, name, alias, events, text) { { name, alias, code, events, text }, false }
#define UMASK(code, name, events, text) { { name, NULL, code, events, text }, true }
#define END_OF_EVENTS EVENT(0, NULL, NULL, 0, NULL)
/* clang-format on */

#endif
