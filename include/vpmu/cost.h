/* SPDX-License-Identifier: MIT */
/* What an instruction adds to the counts when it retires. See Documentation/users/events.md. */
#ifndef VPMU_COST_H
#define VPMU_COST_H

#include <stdbool.h>
#include <stddef.h>
#include <vpmu/event.h>

/* Changes whenever any instruction's cycles do. Cycles from two versions do not compare. */
unsigned int vpmu_cost_model_version(void);

/* No instruction costs more, and none costs less than 1. */
#define VPMU_MAX_CYCLES 255

enum vpmu_flow {
	VPMU_FLOW_NEXT, /* not a branch */
	VPMU_FLOW_REPEAT, /* a string instruction with a REP prefix */
	VPMU_FLOW_CONDITIONAL,
	VPMU_FLOW_BRANCH, /* always taken */
};

struct vpmu_cost {
	enum vpmu_flow flow;
	/* Which kind. For VPMU_FLOW_CONDITIONAL, what it would be without its condition, or 0. */
	enum vpmu_event branch;
	uint32_t cycles;
	uint32_t iteration_cycles; /* for VPMU_FLOW_REPEAT: added by each iteration */
	/* For VPMU_FLOW_REPEAT: by the last iteration, if any. Each earlier one is an extra. */
	bool loads, stores;
	uint8_t flops;
	uint8_t float_count; /* events of this kind: */
	enum vpmu_event float_kind;
};

/* @suffix is the second word of a prefixed instruction, and is otherwise ignored. */
struct vpmu_cost vpmu_power_cost(uint32_t word, uint32_t suffix);

#endif
