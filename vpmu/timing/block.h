/* SPDX-License-Identifier: MIT */
/* A compiled block: the steps that time its instructions, with all that is known in advance. */
#ifndef VPMU_TIMING_BLOCK_H
#define VPMU_TIMING_BLOCK_H

#include <vpmu/private/timing.h>

#include "timing/ticks.h"

/* Register 0 is always ready. These come after the decoder's. */
enum {
	REGISTER_VALUE = VPMU_REGISTERS, /* on its way within an instruction */
	REGISTER_UNUSED,
	REGISTERS
};

enum step_kind {
	STEP_SIMPLE, /* one micro-operation or none, for any integer unit */
	STEP_LOAD,
	STEP_STORE,
	STEP_FETCH, /* the instruction may be the first of a line */
	STEP_UNIT, /* work for particular units */
	STEP_ORDERED, /* the same, once all earlier stores are done */
	STEP_SERIAL, /* it empties the pipeline */
	STEP_PREFETCH,

	/* Each block ends with one of these. */
	STEP_CONDITIONAL,
	STEP_FIRST_CONDITIONAL, /* it may fuse with the end of the block before */
	STEP_JUMP,
	STEP_CALL,
	STEP_RETURN,
	STEP_INDIRECT,
	STEP_FAR,
	STEP_REPEAT,
	STEP_END,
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
				uint16_t interval; /* STEP_SIMPLE */
				uint8_t unit; /* the others */
			};
			uint32_t latency;
		} work;
		struct {
			uint8_t base, index, data;
			uint8_t size;
			uint16_t word;
			uint8_t is_vector;
			uint8_t form; /* if a load has its store's, it waits @forward for the data
				       */
			uint16_t latency, forward;
		} access;
		struct {
			uint8_t sources[2];
			uint8_t kind, length;
			uint16_t word, latency;
			int32_t target;
		} branch;
		struct {
			uint16_t load_word, store_word, word;
			uint8_t size, op;
			uint8_t sources[2], results[2];
		} repeat;
		bool fuses; /* STEP_END: a conditional branch that came next would */
	};
};

struct block {
	_Alignas(VPMU_BLOCK_ALIGNMENT) uint32_t words;
	uint32_t account;
	_Alignas(VPMU_BLOCK_ALIGNMENT) struct step steps[];
};

#endif
