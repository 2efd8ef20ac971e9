// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/exec-all.h"

#include "qemu/tcg/core-model.h"
#include "qemu/tcg/models.h"
#include "qemu/tcg/plain-models.h"
#include "qemu/tcg/siblings.h"
#include "qemu/tcg/totals.h"
#include "qemu/tcg/words.h"

/* A batch that may be no longer than this costs more than a check after each instruction. */
#define LEAST_BATCH 256
/* No check comes between the iterations of a REP, so near a deadline a budget must end them. */
#define UNCHECKED_ITERATIONS 4096

QEMU_BUILD_BUG_ON(MODES > VPMU_ACCOUNTS);

/* A modelled event that somebody counts. */
typedef struct VPMUWatch {
	enum vpmu_event event;
	unsigned int modes; /* a bit for each in which it is wanted */
	uint64_t most; /* for each step */
	uint64_t allowed; /* in all of those together, on top of what was reported */
	uint64_t reported[MODES];
} VPMUWatch;

typedef struct VPMUWatches {
	int count;
	VPMUWatch each[EVENTS];
	struct vpmu_wide_budget alone; /* for the plan */
} VPMUWatches;

#define for_each_watch(watch, c)                       \
	for (VPMUWatch * (watch) = (c)->watches->each; \
	     (watch) < (c)->watches->each + (c)->watches->count; (watch)++)

#define for_each_mode(mode, watch)                                                             \
	for (unsigned int left = (watch)->modes, (mode); left && ((mode) = ctz32(left), true); \
	     left &= left - 1)

static const VPMUModelKind *kind_of(const VPMUCounting *c)
{
	return c->core ? &core_model : &plain_models;
}

void models_start(CPUState *cpu, uint32_t instrumentation)
{
	VPMUCounting *c = cpu->vpmu;

	kind_of(c)->start(cpu, instrumentation);
	kind_of(c)->empty_logs(cpu);
	kind_of(c)->set_space(cpu, c->space);
	if (!c->watches)
		c->watches = g_new0(VPMUWatches, 1);
}

void models_free(VPMUCounting *c)
{
	if (c->models)
		kind_of(c)->free(c->models);
	g_free(c->watches);
}

void models_catch_up(CPUState *cpu)
{
	if (cpu->vpmu->models)
		kind_of(cpu->vpmu)->catch_up(cpu, VPMU_WHOLE_BLOCK);
}

struct vpmu_accesses models_running_accesses(const CPUState *cpu)
{
	return cpu->vpmu->models ? kind_of(cpu->vpmu)->running_accesses(cpu) :
				   (struct vpmu_accesses){ 0 };
}

void tcg_vpmu_log_interrupt(CPUState *cpu, const struct vpmu_branch *branch)
{
	struct vpmu_branch copy = *branch;

	if (cpu->tcg_cflags & INSTRUMENT_PREDICTOR)
		kind_of(cpu->vpmu)->interrupt(cpu, &copy);
}

void tcg_vpmu_switch_space(CPUState *cpu, uint64_t next)
{
	VPMUCounting *c = cpu->vpmu;

	if (!c)
		return;
	c->space = next;
	if (c->models)
		kind_of(c)->set_space(cpu, next);
}

uint64_t models_total(const VPMUCounting *c, unsigned int mode, enum vpmu_event event)
{
	return c->models ? kind_of(c)->total(c->models, mode, event) : 0;
}

static uint64_t unreported(const VPMUCounting *c, const VPMUWatch *watch, unsigned int mode)
{
	return models_total(c, mode, watch->event) - watch->reported[mode];
}

bool models_report(VPMUCounting *c)
{
	bool exceeded = false;

	for_each_watch(watch, c) {
		for_each_mode(mode, watch) {
			uint64_t gained = unreported(c, watch, mode);

			if (gained)
				totals_report(c, mode, watch->event, gained);
			exceeded |= gained > watch->allowed;
			watch->allowed -= MIN(watch->allowed, gained);
			watch->reported[mode] += gained;
		}
	}
	return exceeded;
}

/* How many steps are sure to pass no deadline, or -1 if a budget has been exceeded. */
static int64_t safe_steps(const VPMUCounting *c)
{
	uint64_t steps = INT64_MAX;

	for_each_watch(watch, c) {
		uint64_t gained = 0;

		if (watch->allowed == VPMU_UNLIMITED)
			continue;
		for_each_mode(mode, watch)
			gained += unreported(c, watch, mode);
		if (gained > watch->allowed)
			return -1;
		steps = MIN(steps, (watch->allowed - gained) / watch->most);
	}
	return (int64_t)steps;
}

static void renew_safe_steps(VPMUCounting *c)
{
	c->safe_steps = safe_steps(c);
	core_model_explain(c);
}

static void add_watch(VPMUCounting *c, enum vpmu_event event, unsigned int mode, uint64_t allowed)
{
	VPMUWatch *watch = c->watches->each, *end = watch + c->watches->count;

	while (watch < end && watch->event != event)
		watch++;
	if (watch == end) {
		*watch = (VPMUWatch){ .event = event,
				      .most = kind_of(c)->most(c->models, event),
				      .allowed = allowed };
		c->watches->count++;
	}
	watch->modes |= BIT(mode);
	watch->allowed = MIN(watch->allowed, allowed);
	watch->reported[mode] = models_total(c, mode, event);
}

/*
 * A watch adds up its modes, so it may have what one of them would be allowed alone. With shares,
 * each deadline would be approached once for each halving of its distance.
 */
static void watch_mode(VPMUCounting *c, unsigned int mode, const struct vpmu_wide_budget *shared)
{
	const struct vpmu_wide_budget *budget = shared;

	if (!c->thread && c->core) {
		c->watches->alone.place = shared->place;
		vpmu_tally_wide_budget(c->tally, &c->watches->alone, 1);
		budget = &c->watches->alone;
	}
	for_each_wanted_event(event, shared) {
		if (is_modelled(event))
			add_watch(c, event, mode, budget_allows(budget, event, VPMU_UNLIMITED));
	}
	if (kind_of(c)->want)
		kind_of(c)->want(c->models, c->recording_instrumentation & INSTRUMENT_CACHES ?
						    VPMU_CACHE_EVENTS :
						    shared->wanted[0]);
}

uint32_t models_plan(CPUState *cpu, const struct vpmu_wide_budget budgets[MODES])
{
	VPMUCounting *c = cpu->vpmu;

	kind_of(c)->empty_logs(cpu);
	c->watches->count = 0;
	for (unsigned int mode = 0; mode < c->modes; mode++)
		watch_mode(c, mode, &budgets[mode]);
	renew_safe_steps(c);
	return c->safe_steps < LEAST_BATCH ? INSTRUMENT_EACH_INSN : 0;
}

/* Each instruction, and each iteration of one, is charged at least a cycle. */
uint64_t models_flat_budget(const CPUState *cpu)
{
	const VPMUCounting *c = cpu->vpmu;

	if (!kind_of(c)->steps_are_insns)
		return VPMU_UNLIMITED;
	return cpu->tcg_cflags & INSTRUMENT_EACH_INSN ? MAX(c->safe_steps, UNCHECKED_ITERATIONS) :
							c->safe_steps / c->modes;
}

void models_set_room(CPUState *cpu, unsigned int mode)
{
	const VPMUCounting *c = cpu->vpmu;
	uint64_t *word = word_of(cpu, mode, WORD_MEMORY), room = BATCH;

	if (!kind_of(c)->steps_are_insns && !(cpu->tcg_cflags & INSTRUMENT_EACH_INSN))
		room = MIN(room, MAX(c->safe_steps, 0) / c->modes);
	qatomic_set(word, deposit64(*word, FIELD_LOGGED, FIELD_BITS, FIELD_TOP - 1 - room));
}

void models_make_room(CPUState *cpu, unsigned int mode)
{
	VPMUCounting *c = cpu->vpmu;

	if (kind_of(c)->set_logs_aside && !c->thread) {
		kind_of(c)->set_logs_aside(cpu);
		models_set_room(cpu, mode);
		return;
	}
	models_catch_up(cpu);
	kind_of(c)->empty_logs(cpu);
	/* A sibling that listens can see only what was reported. */
	if (c->thread && c->core) {
		siblings_lock(c);
		if (models_report(c))
			tcg_vpmu_replan(cpu);
		siblings_unlock(c);
	}
	renew_safe_steps(c);
	for (mode = 0; mode < c->modes; mode++)
		models_set_room(cpu, mode);
}

static bool exceeds_budget(CPUState *cpu, unsigned int insns)
{
	VPMUCounting *c = cpu->vpmu;

	kind_of(c)->catch_up(cpu, insns);
	renew_safe_steps(c);
	if (c->safe_steps >= 0)
		return false;
	tcg_vpmu_replan(cpu);
	return true;
}

void models_check(CPUArchState *env, uint64_t ip)
{
	if (exceeds_budget(env_cpu(env), VPMU_WHOLE_BLOCK))
		env_cpu(env)->vpmu->culprit_ip = ip;
}

void models_check_before_insn(CPUArchState *env, uint32_t place)
{
	CPUState *cpu = env_cpu(env);

	if (!exceeds_budget(cpu, place / CHECK_INSN))
		return;
	cpu_restore_state(cpu, GETPC());
	cpu->vpmu->culprit_ip = cpu->cc->get_pc(cpu) - place % CHECK_INSN;
	cpu_loop_exit(cpu);
}
