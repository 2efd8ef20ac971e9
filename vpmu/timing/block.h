/* SPDX-License-Identifier: MIT */
/* A compiled block: the steps that time its instructions, with all that is known in advance. */
#ifndef VPMU_TIMING_BLOCK_H
#define VPMU_TIMING_BLOCK_H

#include <string.h>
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
	STEP_SPACE, /* a *note*, whose frame only has a space's number, in place of its pc */
	STEP_INTERRUPT, /* a note of the handler's account */
};

/*
 * What instructions ask of dispatch and of the common units, whenever they run. It is four counts
 * in one word, so that one addition serves for all.
 */
typedef uint64_t demand;

enum demanded {
	UOPS,
	INTEGER_TURNS,
	LOADS,
	VECTOR_LOADS, /* among those */
};

INLINE demand demand_for(enum demanded kind, unsigned int count)
{
	return (demand)count << 16 * kind;
}

INLINE uint64_t demanded(demand all, enum demanded kind)
{
	return (uint16_t)(all >> 16 * kind);
}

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
			uint8_t unit;
			uint8_t turns; /* of the common integer units */
			uint32_t latency;
		} work;
		struct {
			uint8_t address, data; /* registers */
			struct shape shape; /* one like its store's waits @forward for the data */
			uint16_t word;
			union {
				uint16_t latency; /* a load's */
				uint16_t interval; /* a store's */
			};
			uint16_t forward;
			uint8_t turns;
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
		uint32_t demand[2]; /* STEP_FETCH: that of the steps up to the next such */
		bool fuses; /* STEP_END: a conditional branch that came next would */
	};
};

/* The form of an operand that cannot be renamed. That of one which can is its base. */
enum {
	FORM_INTEGER = VPMU_REGISTERS,
	FORM_VECTOR
};

/* A step that empties the pipeline sees to its own micro-operations. */
INLINE demand demand_of(const struct step *step)
{
	demand uops = demand_for(UOPS, step->uops);

	switch (step->kind) {
	case STEP_SIMPLE:
	case STEP_LINK:
	case STEP_UNIT:
		return uops + demand_for(INTEGER_TURNS, step->work.turns);
	case STEP_STORE:
		return uops + demand_for(INTEGER_TURNS, step->access.turns);
	case STEP_LOAD:
		return uops + demand_for(LOADS, 1) +
		       demand_for(VECTOR_LOADS, step->access.shape.form == FORM_VECTOR);
	case STEP_SERIAL:
	case STEP_FAR:
		return 0;
	default:
		return uops;
	}
}

INLINE demand demand_from(const struct step *fetch)
{
	demand all;

	memcpy(&all, fetch->demand, sizeof(all));
	return all;
}

/* Gives each STEP_FETCH its demand. */
void add_up_demands(struct step *first, struct step *end);

INLINE const struct step *after_fetch(const struct step *first)
{
	return first + (first->kind == STEP_FETCH);
}

/* These two are for a block that ends early, before the instruction with this first step. */
INLINE bool has_iterated(const struct step *first, const uint64_t *frame)
{
	return after_fetch(first)->kind == STEP_REPEAT && frame[after_fetch(first)->repeat.word];
}

INLINE struct step end_before(const struct step *first)
{
	return (struct step){
		.kind = STEP_END,
		.offset = first->offset,
		.fuses = after_fetch(first)->kind == STEP_CONDITIONAL && !after_fetch(first)->uops,
	};
}

/* That of a note, which no block of instructions has. */
#define NO_ACCOUNT VPMU_ACCOUNTS

/* Its first step is a STEP_FETCH, or a note. */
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
