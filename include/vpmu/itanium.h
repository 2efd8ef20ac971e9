/* SPDX-License-Identifier: MIT */
/* What an Itanium embedder needs beside the PMU's own registers. */
#ifndef VPMU_ITANIUM_H
#define VPMU_ITANIUM_H

#include <vpmu/pmu.h>

/* In VPMU_SPACE_SPR: the processor status register, with its up and pp bits alone. */
#define VPMU_ITANIUM_SPR_PSR 0

/* Grows only at the end. */
struct vpmu_traced_branch {
	uint32_t size; /* sizeof this struct in the embedder's build */
	uint32_t place;
	enum vpmu_event kind; /* from VPMU_EVENT_COND_TAKEN to VPMU_EVENT_FAR_BRANCHES */
	uint64_t from; /* the bundle's address, plus the slot */
	uint64_t to;
};

/*
 * Offers a retiring branch to the branch trace buffer. Call it before the source sees the branch's
 * events, so that the branch which freezes the PMU is the last in the buffer. Returns false if the
 * model has no such buffer, or @branch is malformed.
 */
bool vpmu_trace_branch(struct vpmu *pmu, const struct vpmu_traced_branch *branch);

#endif
