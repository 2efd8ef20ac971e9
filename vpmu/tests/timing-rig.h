/* SPDX-License-Identifier: MIT */
/* Stands in for an emulator: it takes the instructions that ran, and logs them for the model. */
#ifndef VPMU_TESTS_TIMING_RIG_H
#define VPMU_TESTS_TIMING_RIG_H

#include <vpmu/private/timing.h>

#define INSN_LENGTH 4UL
#define CODE 0x400000
#define DATA 0x10000000UL

/* An instruction, and what it did when it ran. */
struct executed {
	struct vpmu_insn insn;
	uint8_t branch; /* as in struct vpmu_block_insn */
	bool taken;
	uint64_t target;
	uint64_t load, store; /* of a string, those of its first iteration */
	int iterations; /* of a string; negative if it goes backwards */
	bool interrupted; /* after it */
	unsigned int handler; /* the account of that interrupt */

	/* The rig fills these in. */
	uint64_t pc;
	unsigned int account;
};

struct execution {
	struct executed *insns;
	size_t count, capacity;
	uint64_t pc; /* of the next */
	unsigned int account;
};

void execute(struct execution *execution, struct executed insn);

/*
 * Times the instructions so far, and forgets them. With a @seed it cuts blocks, strings and batches
 * at random, before or while they run, and with NULL only where it must.
 */
void time_execution(struct vpmu_timing *timing, const struct vpmu_core *core,
		    struct execution *execution, uint64_t *seed);

/* Adds that many instructions of all kinds, in loops. */
void execute_at_random(struct execution *execution, size_t count, uint64_t seed);

/* The sum of all accounts. */
uint64_t total_of(const struct vpmu_timing *timing, enum vpmu_event event);

#endif
