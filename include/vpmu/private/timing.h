/* SPDX-License-Identifier: MIT */
/*
 * The model of an out-of-order core. Documentation/contributing/timing.md describes it.
 *
 * An emulator compiles each block of code once. Whenever the block runs, it appends a *frame* of
 * 64-bit words to a log. How code is cut into blocks, and the log into batches, changes no count.
 */
#ifndef VPMU_PRIVATE_TIMING_H
#define VPMU_PRIVATE_TIMING_H

#include <limits.h>
#include <vpmu/core.h>
#include <vpmu/private/insn.h>
#include <vpmu/private/reason.h>

/* A frame begins with these words. Its instructions name the rest. */
enum {
	VPMU_FRAME_BLOCK, /* a pointer to the compiled block */
	VPMU_FRAME_PC, /* the address of its first instruction */
	VPMU_FRAME_HEADER
};

/*
 * A repeated instruction's outcome is this for each iteration, or less this if it goes backwards,
 * plus 1 once it is complete. Its addresses are those of the last iteration.
 */
#define VPMU_ITERATION 2

/* Only the last instruction of a block may branch or repeat. */
struct vpmu_block_insn {
	struct vpmu_insn insn;
	uint8_t length;
	uint8_t branch; /* 0, a kind of branch, or VPMU_EVENT_COND_TAKEN for any conditional one */
	int32_t target; /* of a direct branch, from the block's start */

	/* Words of the frame. An access without one is taken to hit. */
	uint16_t load_word, store_word;
	/* Whether a conditional branch was taken, or where an indirect one went. */
	uint16_t outcome_word;
};

struct vpmu_block_draft {
	const struct vpmu_block_insn *insns;
	unsigned int count;
	unsigned int words; /* in its frame */
	unsigned int account;
	uint64_t pc; /* it may also run a whole number of pages from here */
};

#define VPMU_BLOCK_ALIGNMENT 16

/* Returns the size of the block that it put @at, or 0 if that might not fit in @room. */
size_t vpmu_timing_compile(const struct vpmu_core *core, const struct vpmu_block_draft *draft,
			   void *at, size_t room);

struct vpmu_timing;

/*
 * Events of slots count @slots in each cycle, or for 0 the core's width. Everything starts cold.
 * Returns NULL when out of memory.
 */
struct vpmu_timing *vpmu_timing_new(const struct vpmu_core *core, unsigned int slots);
void vpmu_timing_free(struct vpmu_timing *timing);

/* Makes it as it was when new, but for its totals. */
void vpmu_timing_chill(struct vpmu_timing *timing);

/* Later references to the lower half of the addresses belong to this address space. */
void vpmu_timing_set_space(struct vpmu_timing *timing, uint64_t space);

/*
 * Whether a huge page holds the address. At first none does in the lower half. The first of these
 * may be called while another thread runs frames.
 */
bool vpmu_timing_is_huge(const struct vpmu_timing *timing, uint64_t space, uint64_t address);
void vpmu_timing_map(struct vpmu_timing *timing, uint64_t space, uint64_t address, bool huge);

#define VPMU_WHOLE_BLOCK UINT_MAX

/*
 * Times the frames up to @end, and of the last only the first @insns instructions. Returns where
 * the next call must begin: at @end, or at the last frame if that is unfinished. Unless
 * @branches is NULL, each branch is written at *@branches, which advances.
 */
const uint64_t *vpmu_timing_run(struct vpmu_timing *timing, const uint64_t *frame,
				const uint64_t *end, unsigned int insns,
				struct vpmu_branch **branches);

/*
 * The same in two halves, for whole frames of which none has been begun. The first may run on one
 * thread while the second runs on another, for earlier frames. Nothing else may meanwhile.
 */
void vpmu_timing_predict(struct vpmu_timing *timing, uint64_t *frame, const uint64_t *end);
void vpmu_timing_run_predicted(struct vpmu_timing *timing, const uint64_t *frame,
			       const uint64_t *end);

/*
 * The rest of the unfinished frame will not run, but for the iterations so far of an instruction
 * that repeats and is next.
 */
void vpmu_timing_abandon(struct vpmu_timing *timing, const uint64_t *frame);

/* An interrupt or exception enters a handler, whose time goes to @account. */
void vpmu_timing_interrupt(struct vpmu_timing *timing, unsigned int account);

/*
 * These do the same as setting the space, and as an interrupt, once the frames before @end have
 * been timed. Each appends a frame of VPMU_FRAME_HEADER words, and returns its end.
 */
uint64_t *vpmu_timing_log_space(uint64_t *end, uint64_t space);
uint64_t *vpmu_timing_log_interrupt(uint64_t *end, unsigned int account);

/*
 * Does the same as timing @insns instructions of the last frame, which is that of the @running
 * block, and abandoning it. Returns the log's new end. Returns NULL, and changes nothing, if that
 * would be past @limit or the frame starts before @first.
 */
uint64_t *vpmu_timing_log_cut(const uint64_t *first, uint64_t *end, const void *running,
			      unsigned int insns, const uint64_t *limit);

/* Of cycles, or of an event whose instrumentation is CACHES, PREDICTOR or CORE. */
uint64_t vpmu_timing_total(const struct vpmu_timing *timing, unsigned int account,
			   enum vpmu_event event);

/* The cycles of all accounts. */
uint64_t vpmu_timing_now(const struct vpmu_timing *timing);

/* Hardly any instruction adds more than this to such an event. */
uint64_t vpmu_timing_most(const struct vpmu_timing *timing, enum vpmu_event event);

/* What became of the accesses of the last instruction that was timed. All 0 where it had none. */
struct vpmu_accesses {
	struct vpmu_outcome load, store;
	uint32_t load_latency;
};

struct vpmu_accesses vpmu_timing_accesses(const struct vpmu_timing *timing);

/* For which frames of each vpmu_timing_run() the time gets its reasons. It changes no count. */
enum vpmu_explaining {
	VPMU_EXPLAIN_NONE,
	VPMU_EXPLAIN_STRINGS, /* only a string at the end, which can pass a deadline from afar */
	VPMU_EXPLAIN_LAST,
	VPMU_EXPLAIN_ALL,
};

void vpmu_timing_explain(struct vpmu_timing *timing, enum vpmu_explaining explaining);

/* The time that has been explained, by enum vpmu_reason, in ticks. */
const uint64_t *vpmu_timing_reasons(const struct vpmu_timing *timing);
uint32_t vpmu_timing_cycle_ticks(const struct vpmu_core *core);

/* Of a random tick, in one of the cycles that the last instruction has completed. */
struct vpmu_culprit vpmu_timing_culprit(const struct vpmu_timing *timing, uint32_t random);

#endif
