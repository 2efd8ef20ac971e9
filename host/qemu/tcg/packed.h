/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The two words in CPUState that each pack three running counts, for each mode. A field starts out
 * as far below its top bit as its budget allows, so one test finds any that has been exceeded.
 * Documentation/contributing/tcg.md has a diagram and an example.
 */
#ifndef VPMU_QEMU_TCG_PACKED_H
#define VPMU_QEMU_TCG_PACKED_H

#include <vpmu/cost.h>

/* Most blocks charge only the first. */
enum {
	WORD_MAIN,
	WORD_MEMORY,
	WORDS
};

/* Always set in the main word, so that the same test can find a request to leave. */
#define WORD_LISTENS 1
#define FIELD_BITS 21
#define FIELD_CYCLES 1
#define FIELD_INSTRUCTIONS (1 + FIELD_BITS)
#define FIELD_BRANCHES (1 + 2 * FIELD_BITS)
#define FIELD_LOADS FIELD_CYCLES
#define FIELD_STORES FIELD_INSTRUCTIONS
/* The most entries that may have been logged. At the top, it can be set anew at any time. */
#define FIELD_LOGGED FIELD_BRANCHES
#define FIELD_TOP BIT_ULL(FIELD_BITS - 1)
#define WORD_EXCEEDED \
	(FIELD_TOP << FIELD_CYCLES | FIELD_TOP << FIELD_INSTRUCTIONS | FIELD_TOP << FIELD_BRANCHES)

/* The mask for that test lies in CPUState, where its lowest bits are QEMU's request to leave. */
#define REQUEST_BITS 16
QEMU_BUILD_BUG_ON(HOST_BIG_ENDIAN || WORD_EXCEEDED % BIT_ULL(REQUEST_BITS));

/* An instruction's part of its block's charge. One that does not retire in its block has all 0. */
typedef struct VPMUInsnCharge {
	uint8_t cycles;
	bool retires : 1, branches : 1, loads : 1, stores : 1;
} VPMUInsnCharge;

QEMU_BUILD_BUG_ON(VPMU_MAX_CYCLES > UINT8_MAX);

static inline VPMUInsnCharge insn_charge(const struct vpmu_cost *cost, bool with_memory)
{
	return (VPMUInsnCharge){
		.cycles = cost->cycles,
		.retires = true,
		.branches = cost->flow == VPMU_FLOW_BRANCH || cost->flow == VPMU_FLOW_CONDITIONAL,
		.loads = with_memory && cost->loads,
		.stores = with_memory && cost->stores,
	};
}

static inline uint64_t main_charge(VPMUInsnCharge insn)
{
	return (uint64_t)insn.cycles << FIELD_CYCLES |
	       (uint64_t)insn.retires << FIELD_INSTRUCTIONS |
	       (uint64_t)insn.branches << FIELD_BRANCHES;
}

static inline uint64_t memory_charge(VPMUInsnCharge insn)
{
	return (uint64_t)insn.loads << FIELD_LOADS | (uint64_t)insn.stores << FIELD_STORES;
}

/* What an instruction adds to the main word when it retires. */
static inline uint64_t charge_for(const struct vpmu_cost *cost)
{
	return main_charge(insn_charge(cost, false));
}

#endif
