/* SPDX-License-Identifier: MIT */
/* What a core spends its time on, as retirement sees it. */
#ifndef VPMU_PRIVATE_REASON_H
#define VPMU_PRIVATE_REASON_H

#include <stdint.h>

/* Profiles store these numbers, so a new one goes at the end. */
enum vpmu_reason {
	VPMU_REASON_RETIRING, /* the slots of an instruction's own micro-operations */
	VPMU_REASON_MISPREDICTION,
	VPMU_REASON_FRONT_END,
	VPMU_REASON_L1, /* waiting for a load, in the order of enum vpmu_found */
	VPMU_REASON_L2,
	VPMU_REASON_L3,
	VPMU_REASON_MEMORY,
	VPMU_REASON_TLB,
	VPMU_REASON_STORES, /* the store buffer is full */
	VPMU_REASON_DEPENDENCY,
	VPMU_REASON_DIVIDER,
	VPMU_REASON_UNITS,
	VPMU_REASON_MICROCODE, /* strings, fences, interrupts, and all that empties the pipeline */
	VPMU_REASONS,
};

/* Whom an event is put down to. */
struct vpmu_culprit {
	uint64_t pc; /* of an instruction, or 0 if that is not known */
	uint32_t reason; /* for a cycle of a modelled core; otherwise VPMU_REASONS */
};

#endif
