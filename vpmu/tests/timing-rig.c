// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "rig.h"
#include "timing-rig.h"

#define MAX_INSNS 64
#define MAX_FRAME (VPMU_FRAME_HEADER + 3 * MAX_INSNS)
#define MAX_BLOCK_SIZE 8192
#define BATCH_FRAMES 64
#define NOTE_WORDS 256

struct log {
	struct vpmu_timing *timing;
	const struct vpmu_core *core;
	uint64_t *seed;
	uint64_t words[NOTE_WORDS + BATCH_FRAMES * (MAX_FRAME + 2 * VPMU_FRAME_HEADER)], *end;
	const uint64_t *unread, *untouched;
	size_t frames;
	bool begun;
	_Alignas(VPMU_BLOCK_ALIGNMENT) char blocks[BATCH_FRAMES][MAX_BLOCK_SIZE];
};

void execute(struct execution *execution, struct executed insn)
{
	if (execution->count == execution->capacity) {
		execution->capacity = 2 * execution->capacity + 1024;
		execution->insns = realloc(execution->insns, execution->capacity * sizeof(insn));
		if (!execution->insns)
			abort();
	}
	insn.taken |= insn.branch && insn.branch != VPMU_EVENT_COND_TAKEN;
	insn.pc = execution->pc;
	insn.account = execution->account;
	execution->pc = insn.taken ? insn.target : insn.pc + INSN_LENGTH;
	execution->insns[execution->count++] = insn;
}

static bool one_in(const struct log *log, unsigned int count)
{
	return log->seed && next_random(log->seed) % count == 0;
}

static bool repeats(const struct executed *insn)
{
	return insn->insn.op == VPMU_OP_STRING_COPY || insn->insn.op == VPMU_OP_STRING_SCAN;
}

static void read_log(struct log *log, unsigned int insns)
{
	log->unread = vpmu_timing_run(log->timing, log->unread, log->end, insns, NULL);
	log->begun = log->unread != log->end;
	log->untouched = log->end;
}

static void empty_log(struct log *log)
{
	if (!log->begun && one_in(log, 2)) {
		size_t seen = log->unread - log->words;

		vpmu_timing_predict(log->timing, log->words + seen, log->end);
		vpmu_timing_run_predicted(log->timing, log->unread, log->end);
		log->unread = log->end;
	}
	read_log(log, VPMU_WHOLE_BLOCK);
	log->unread = log->untouched = log->end = log->words;
	log->frames = 0;
}

static void cut_block(struct log *log, unsigned int insns)
{
	uint64_t *end = vpmu_timing_log_cut(log->untouched, log->end, log->blocks[log->frames - 1],
					    insns, log->words + NOTE_WORDS);

	if (end) {
		log->end = end;
		return;
	}
	read_log(log, insns);
	vpmu_timing_abandon(log->timing, log->unread);
	log->unread = log->end;
	log->begun = false;
}

/* Each handler runs in a space of its own. */
static void interrupt(struct log *log, unsigned int account)
{
	if (one_in(log, 2)) {
		log->end = vpmu_timing_log_interrupt(log->end, account);
		log->end = vpmu_timing_log_space(log->end, account);
		return;
	}
	read_log(log, VPMU_WHOLE_BLOCK);
	vpmu_timing_interrupt(log->timing, account);
	vpmu_timing_set_space(log->timing, account);
}

static uint16_t add_word(struct vpmu_block_draft *draft, uint64_t *frame, uint64_t word)
{
	frame[draft->words] = word;
	return (uint16_t)draft->words++;
}

/* Takes some of the iterations off @insn. Returns the outcome, and how far the last of them is. */
static uint64_t take_iterations(const struct log *log, struct executed *insn, uint64_t *span)
{
	int sign = insn->iterations < 0 ? -1 : 1, count = abs(insn->iterations);
	int64_t stride = (int64_t)sign *
			 (insn->insn.store.size ? insn->insn.store.size : insn->insn.load.size);

	if (count && one_in(log, 2))
		count = 1 + (int)(next_random(log->seed) % count);
	insn->iterations -= sign * count;
	insn->load += count * stride;
	insn->store += count * stride;
	*span = -stride;
	return (uint64_t)(sign * count) * VPMU_ITERATION + !insn->iterations;
}

static struct vpmu_block_insn log_insn(const struct log *log, struct vpmu_block_draft *draft,
				       struct executed *insn)
{
	struct vpmu_block_insn logged = { .insn = insn->insn,
					  .length = INSN_LENGTH,
					  .branch = insn->branch,
					  .target = (int32_t)(insn->target - draft->pc) };
	uint64_t outcome = insn->branch == VPMU_EVENT_COND_TAKEN ? insn->taken : insn->target;
	uint64_t span = 0;

	if (repeats(insn))
		outcome = take_iterations(log, insn, &span);
	if (insn->insn.load.size)
		logged.load_word = add_word(draft, log->end, insn->load + span);
	if (insn->insn.store.size)
		logged.store_word = add_word(draft, log->end, insn->store + span);
	if (insn->branch || repeats(insn))
		logged.outcome_word = add_word(draft, log->end, outcome);
	return logged;
}

/* Returns how many instructions are complete. */
static size_t log_block(struct log *log, struct executed *first, size_t most)
{
	struct vpmu_block_insn insns[MAX_INSNS];
	struct vpmu_block_draft draft = { .insns = insns,
					  .words = VPMU_FRAME_HEADER,
					  .account = first->account,
					  .pc = first->pc };
	struct executed *last, before;
	unsigned int ran;

	do {
		last = &first[draft.count];
		before = *last;
		insns[draft.count++] = log_insn(log, &draft, last);
	} while (!last->branch && !repeats(last) && !last->interrupted && draft.count < MAX_INSNS &&
		 draft.count < most && !one_in(log, 4));
	if (!vpmu_timing_compile(log->core, &draft, log->blocks[log->frames], MAX_BLOCK_SIZE))
		abort();
	log->end[VPMU_FRAME_BLOCK] = (uintptr_t)log->blocks[log->frames++];
	log->end[VPMU_FRAME_PC] = first->pc;
	log->end += draft.words;

	ran = one_in(log, 4) ? next_random(log->seed) % draft.count : draft.count;
	for (unsigned int insn = 0; insn < ran; insn++) {
		if (one_in(log, 32))
			read_log(log, insn);
	}
	/* A string that faults keeps its iterations so far. */
	if (ran < draft.count) {
		if (repeats(last) && (ran + 1 < draft.count || !last->iterations)) {
			log->end[-1] = 0;
			*last = before;
		}
		cut_block(log, ran);
	} else if (last->iterations) {
		ran--;
	} else if (last->interrupted) {
		interrupt(log, last->handler);
	}
	if (log->frames == BATCH_FRAMES || one_in(log, 8))
		empty_log(log);
	return ran;
}

void time_execution(struct vpmu_timing *timing, const struct vpmu_core *core,
		    struct execution *execution, uint64_t *seed)
{
	static struct log log;

	log.timing = timing;
	log.core = core;
	log.seed = seed;
	log.unread = log.untouched = log.end = log.words;
	for (size_t done = 0; done < execution->count;)
		done += log_block(&log, execution->insns + done, execution->count - done);
	empty_log(&log);
	free(execution->insns);
	*execution = (struct execution){ .pc = execution->pc, .account = execution->account };
}

static uint8_t any_register(uint64_t *seed)
{
	return next_random(seed) % 8;
}

static struct vpmu_operand any_operand(uint64_t *seed, unsigned int one_in_how_many)
{
	if (next_random(seed) % one_in_how_many)
		return (struct vpmu_operand){ 0 };
	return (struct vpmu_operand){ .size = 1 << next_random(seed) % 4,
				      .base = any_register(seed),
				      .index = next_random(seed) % 4 ? 0 : any_register(seed),
				      .is_scaled = next_random(seed) % 2,
				      .is_vector = next_random(seed) % 4 == 0,
				      .may_rename = next_random(seed) % 2 };
}

/* What the instruction at an address is depends on that alone. */
static struct executed insn_at(uint64_t pc, uint64_t seed)
{
	static const uint8_t branches[] = { VPMU_EVENT_COND_TAKEN,     VPMU_EVENT_COND_TAKEN,
					    VPMU_EVENT_COND_TAKEN,     VPMU_EVENT_DIRECT_JUMPS,
					    VPMU_EVENT_DIRECT_CALLS,   VPMU_EVENT_RETURNS,
					    VPMU_EVENT_INDIRECT_CALLS, VPMU_EVENT_FAR_BRANCHES };
	struct executed insn = { 0 };

	seed ^= pc * 0x9e3779b97f4a7c15;
	insn.insn = (struct vpmu_insn){
		.op = next_random(&seed) % 3 ? next_random(&seed) % VPMU_OP_SHIFT :
					       next_random(&seed) % VPMU_OPS,
		.fusion = next_random(&seed) % 3,
		.sources = { any_register(&seed), any_register(&seed) },
		.results = { any_register(&seed) },
	};
	insn.insn.load = any_operand(&seed, repeats(&insn) ? 1 : 3);
	insn.insn.store = any_operand(&seed, repeats(&insn) ? 2 : 6);
	if (next_random(&seed) % 6 == 0) {
		insn.branch = branches[next_random(&seed) % sizeof(branches)];
		insn.insn.op = VPMU_OP_BRANCH;
		if (insn.branch == VPMU_EVENT_COND_TAKEN)
			insn.insn.load.size = insn.insn.store.size = 0;
		insn.target = CODE + next_random(&seed) % 20000 * INSN_LENGTH;
	}
	return insn;
}

static uint64_t any_address(uint64_t *seed)
{
	static const uint64_t spans[] = { 64, 64, 4096, 1 << 17, 1 << 30 };

	return DATA + next_random(seed) % spans[next_random(seed) % 5];
}

void execute_at_random(struct execution *execution, size_t count, uint64_t seed)
{
	uint64_t program = seed;

	while (count--) {
		struct executed insn = insn_at(execution->pc, program);

		insn.load = any_address(&seed);
		insn.store = any_address(&seed);
		insn.taken = insn.branch && next_random(&seed) % 3 == 0;
		if (insn.branch >= VPMU_EVENT_INDIRECT_CALLS)
			insn.target += next_random(&seed) % 8 * 1024;
		if (repeats(&insn))
			insn.iterations = (int)(next_random(&seed) % 300) - 100;
		insn.interrupted = next_random(&seed) % 200 == 0;
		insn.handler = next_random(&seed) % VPMU_ACCOUNTS;
		execute(execution, insn);
		if (insn.branch == VPMU_EVENT_FAR_BRANCHES || insn.interrupted)
			execution->account = insn.handler;
	}
}

uint64_t total_of(const struct vpmu_timing *timing, enum vpmu_event event)
{
	uint64_t total = 0;

	for (unsigned int account = 0; account < VPMU_ACCOUNTS; account++)
		total += vpmu_timing_total(timing, account, event);
	return total;
}
