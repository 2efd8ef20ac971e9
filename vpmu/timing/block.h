/* SPDX-License-Identifier: MIT */
/* A compiled block: the steps that time its instructions, with all that is known in advance. */
#ifndef VPMU_TIMING_BLOCK_H
#define VPMU_TIMING_BLOCK_H

#include <vpmu/private/timing.h>

#include "timing/ticks.h"

/* Register 0 is always ready. These come after the decoder's. */
enum {
	REGISTER_VALUE = VPMU_REGISTERS, /* on its way within an instruction */
	REGISTER_ADDRESS, /* likewise */
	REGISTER_UNUSED,
	REGISTERS
};

enum step_kind {
	STEP_SIMPLE, /* one micro-operation or none, with two sources, for any integer unit */
	STEP_LINK, /* the same, with one source and one result */
	STEP_LOAD,
	STEP_STORE,
	STEP_FETCH, /* the instruction may be the first of a group */
	STEP_UNIT, /* any other work */
	STEP_ORDERED, /* the same, once all earlier stores are done */
	STEP_SERIAL, /* it empties the pipeline */
	STEP_PREFETCH,

	/* Each block ends with one of these. */
	STEP_CONDITIONAL,
	STEP_FIRST_CONDITIONAL, /* it may fuse with the end of the block before */
	STEP_BRANCH, /* any other near one */
	STEP_FAR,
	STEP_REPEAT,
	STEP_END,
	STEP_SPACE, /* of a frame that only has a space's number, in place of its pc */
};

/* What instructions ask of dispatch and of the common units, whenever they run. */
struct demand {
	uint16_t uops, loads;
	uint32_t integer_time, load_time;
};

struct shape {
	_Alignas(uint16_t) uint8_t size;
	uint8_t form;
};

struct step {
	uint8_t kind;
	uint8_t uops; /* those that an instruction's other steps do not count */
	uint16_t offset; /* of its instruction in the block */
	union {
		struct {
			uint8_t sources[3], results[2];
			uint8_t op;
			union {
				uint16_t interval; /* STEP_SIMPLE and STEP_LINK */
				uint8_t unit; /* the others */
			};
			uint32_t latency;
		} work;
		struct {
			uint8_t address, data; /* registers */
			struct shape shape; /* one like its store's waits @forward for the data */
			uint16_t word;
			uint16_t interval, latency, forward;
		} access;
		struct {
			uint8_t source;
			uint16_t latency;
			uint32_t gaps[2]; /* that it leaves in fetching, by whether its target
					     varies */
		} branch;
		struct {
			uint16_t load_word, store_word, word;
			uint8_t size, op;
			uint8_t sources[2], results[2];
		} repeat;
		struct demand demand; /* STEP_FETCH: that of the steps up to the next such */
		bool fuses; /* STEP_END: a conditional branch that came next would */
	};
};

/* The form of an operand that cannot be renamed. That of one which can is its base. */
enum {
	FORM_INTEGER = VPMU_REGISTERS,
	FORM_VECTOR
};

/* A step that empties the pipeline sees to its own micro-operations. */
INLINE struct demand demand_of(const struct step *step, ticks integer_interval)
{
	struct demand demand = { .uops = step->uops };

	if (step->kind == STEP_SIMPLE || step->kind == STEP_LINK) {
		demand.integer_time = step->work.interval;
	} else if (step->kind == STEP_LOAD || step->kind == STEP_PREFETCH) {
		demand.loads = step->kind == STEP_LOAD;
		demand.load_time = step->access.interval;
	} else if (step->kind == STEP_UNIT && step->work.op < VPMU_OP_VECTOR_MOVE) {
		demand.integer_time = (uint32_t)integer_interval;
	} else if (step->kind == STEP_SERIAL || step->kind == STEP_FAR) {
		demand.uops = 0;
	}
	return demand;
}

/* Its first step is a STEP_FETCH, or a STEP_SPACE. */
struct block {
	uint16_t words, account;
	struct {
		uint8_t kind; /* as in struct vpmu_block_insn */
		uint8_t length;
		uint16_t offset, word;
		int32_t target;
	} branch; /* that ends it */
	struct step steps[];
};

#endif
