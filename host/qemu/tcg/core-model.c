// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/cputlb.h"

#include "qemu/tcg/core-model.h"
#include "qemu/tcg/log-queue.h"

/*
 * Switches of space, interrupts and faults come too often to wait for the second thread each time.
 * They are noted in words of the log that no block is charged for, as long as it is this short.
 */
#define NOTE_WORDS ((size_t)MODES * BATCH)
#define MOST_WORDS (LOG_ENTRIES + NOTE_WORDS)

/* Reasons are dear, and a sample needs only those of the instruction at its deadline. */
#define EXPLAINED_STEPS 1

typedef struct CoreModel {
	struct vpmu_timing *timing;
	LogQueue *queue;
	const uint64_t *unread;
	bool begun; /* the model has seen some of the frame there */
	const uint64_t *untouched; /* the frames from here on are as their blocks wrote them */
	struct vpmu_branch *branches_end;
	struct vpmu_branch branches[MOST_WORDS / VPMU_FRAME_HEADER];
	enum vpmu_explaining explaining;
} CoreModel;

static void start(CPUState *cpu, uint32_t instrumentation)
{
	CoreModel *m = cpu->vpmu->models;

	/*
	 * So that the model hears of the huge pages that are in use already. Another thread gets
	 * here only in loading a state, which flushes too.
	 */
	if (qemu_cpu_is_self(cpu))
		tlb_flush(cpu);
	if (m) {
		vpmu_timing_chill(m->timing);
		return;
	}
	m = cpu->vpmu->models = g_new0(CoreModel, 1);
	m->timing = vpmu_timing_new(cpu->vpmu->core, cpu->vpmu->slots);
	if (!m->timing)
		g_error("out of memory");
	m->queue = log_queue_new(m->timing, MOST_WORDS);
	core_model_explain(cpu->vpmu);
}

static void free_models(void *models)
{
	log_queue_free(((CoreModel *)models)->queue);
	vpmu_timing_free(((CoreModel *)models)->timing);
	g_free(models);
}

static uint64_t *log_end(const CPUState *cpu)
{
	return cpu->neg.vpmu_log_ends[LOG_FRAMES];
}

static void set_log_end(CPUState *cpu, uint64_t *end)
{
	((CoreModel *)cpu->vpmu->models)->untouched = cpu->neg.vpmu_log_ends[LOG_FRAMES] = end;
}

/* A PMU that records needs each branch in time, and the accesses of the last instruction. */
static const uint64_t *notes_limit(const CPUState *cpu)
{
	const CoreModel *m = cpu->vpmu->models;
	bool allowed =
		(cpu->tcg_cflags & INSTRUMENT_MODELS) && !cpu->vpmu->recording_instrumentation;

	return log_queue_batch(m->queue) + (allowed ? NOTE_WORDS : 0);
}

static bool has_room_for_note(const CPUState *cpu)
{
	return log_end(cpu) + VPMU_FRAME_HEADER <= notes_limit(cpu);
}

static void catch_up(CPUState *cpu, unsigned int insns)
{
	const VPMUCounting *c = cpu->vpmu;
	const uint64_t *end = log_end(cpu);
	CoreModel *m = c->models;

	log_queue_drain(m->queue);
	if (m->unread == end)
		return;
	g_assert(end < log_queue_batch(m->queue) + MOST_WORDS);
	m->branches_end = m->branches;
	m->unread = vpmu_timing_run(m->timing, m->unread, end, insns,
				    c->on_branches ? &m->branches_end : NULL);
	m->begun = m->unread != end;
	m->untouched = end;
	if (c->on_branches && m->branches_end > m->branches)
		c->on_branches(c->on_branches_cookie, m->branches, m->branches_end - m->branches);
}

void core_model_unwind(CPUState *cpu, const void *block, unsigned int insns)
{
	CoreModel *m = cpu->vpmu->models;
	uint64_t *end =
		vpmu_timing_log_cut(m->untouched, log_end(cpu), block, insns, notes_limit(cpu));

	if (end) {
		set_log_end(cpu, end);
		return;
	}
	/* A helper that caught up before it faulted has had its whole block timed. */
	catch_up(cpu, insns);
	if (m->begun)
		vpmu_timing_abandon(m->timing, m->unread);
	m->unread = log_end(cpu);
	m->begun = false;
}

/*
 * QEMU fills its TLB before the first use of any new mapping, and may do so again at any time. The
 * block that is running has yet to write all of its frame, and so is timed with the new mapping.
 */
void tcg_vpmu_note_page(CPUState *cpu, vaddr address, uint64_t size)
{
	const VPMUCounting *c = cpu->vpmu;
	const CoreModel *m =
		c && c->core && (cpu->tcg_cflags & INSTRUMENT_MODELS) ? c->models : NULL;
	bool huge = size > TARGET_PAGE_SIZE;

	if (!m || (int64_t)address < 0 || vpmu_timing_is_huge(m->timing, c->space, address) == huge)
		return;
	catch_up(cpu, 0);
	vpmu_timing_map(m->timing, c->space, address, huge);
}

static void set_space(CPUState *cpu, uint64_t space)
{
	if (has_room_for_note(cpu)) {
		set_log_end(cpu, vpmu_timing_log_space(log_end(cpu), space));
		return;
	}
	catch_up(cpu, VPMU_WHOLE_BLOCK);
	vpmu_timing_set_space(((CoreModel *)cpu->vpmu->models)->timing, space);
}

static void empty_logs(CPUState *cpu)
{
	CoreModel *m = cpu->vpmu->models;

	set_log_end(cpu, log_queue_batch(m->queue));
	m->unread = log_end(cpu);
	m->begun = false;
}

static void set_logs_aside(CPUState *cpu)
{
	CoreModel *m = cpu->vpmu->models;

	if (log_queue_has_thread(m->queue) && !m->begun && !cpu->vpmu->on_branches &&
	    !cpu->vpmu->explains_all)
		log_queue_push(m->queue, m->unread - log_queue_batch(m->queue), log_end(cpu));
	else
		catch_up(cpu, VPMU_WHOLE_BLOCK);
	empty_logs(cpu);
}

static void interrupt(CPUState *cpu, struct vpmu_branch *branch)
{
	const VPMUCounting *c = cpu->vpmu;

	if (has_room_for_note(cpu)) {
		set_log_end(cpu, vpmu_timing_log_interrupt(log_end(cpu), c->target->mode(cpu)));
		return;
	}
	catch_up(cpu, VPMU_WHOLE_BLOCK);
	vpmu_timing_interrupt(((CoreModel *)c->models)->timing, c->target->mode(cpu));
	if (c->on_branches)
		c->on_branches(c->on_branches_cookie, branch, 1);
}

static uint64_t total(const void *models, unsigned int mode, enum vpmu_event event)
{
	/* These are modelled only where the clock is, which then runs at the core's rate. */
	return vpmu_timing_total(((const CoreModel *)models)->timing, mode,
				 event == VPMU_EVENT_REF_CYCLES ? VPMU_EVENT_CYCLES : event);
}

static uint64_t most(const void *models, enum vpmu_event event)
{
	return vpmu_timing_most(((const CoreModel *)models)->timing,
				event == VPMU_EVENT_REF_CYCLES ? VPMU_EVENT_CYCLES : event);
}

static struct vpmu_accesses running_accesses(const CPUState *cpu)
{
	return vpmu_timing_accesses(((const CoreModel *)cpu->vpmu->models)->timing);
}

uint64_t core_model_now(const CPUState *cpu)
{
	const CoreModel *m = cpu->vpmu->models;

	return m ? vpmu_timing_now(m->timing) : 0;
}

void core_model_explain(const VPMUCounting *c)
{
	CoreModel *m = c->core ? c->models : NULL;
	enum vpmu_explaining wanted =
		c->safe_steps <= EXPLAINED_STEPS ? VPMU_EXPLAIN_LAST : VPMU_EXPLAIN_STRINGS;

	if (c->explains_all)
		wanted = VPMU_EXPLAIN_ALL;
	if (!m || !c->monitor || wanted == m->explaining)
		return;
	log_queue_drain(m->queue);
	vpmu_timing_explain(m->timing, wanted);
	m->explaining = wanted;
}

const uint64_t *core_model_reasons(const VPMUCounting *c)
{
	static const uint64_t none[VPMU_REASONS];

	return c->models ? vpmu_timing_reasons(((const CoreModel *)c->models)->timing) : none;
}

struct vpmu_culprit core_model_culprit(const VPMUCounting *c, uint32_t random)
{
	return vpmu_timing_culprit(((const CoreModel *)c->models)->timing, random);
}

const VPMUModelKind core_model = {
	.start = start,
	.free = free_models,
	.set_space = set_space,
	.catch_up = catch_up,
	.empty_logs = empty_logs,
	.set_logs_aside = set_logs_aside,
	.interrupt = interrupt,
	.total = total,
	.most = most,
	.steps_are_insns = true,
	.running_accesses = running_accesses,
};
