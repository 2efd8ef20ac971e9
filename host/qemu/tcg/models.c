// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/exec-all.h"
#include "qapi/error.h"

#include "qemu/tcg/models.h"
#include "qemu/tcg/totals.h"

/* What each mode may log at a time. Each batch costs an exit, and longer ones gain no more. */
#define BATCH 4096
/* Each takes several TCG operations, and a block ends once it has 4000 of those. */
#define MAX_BLOCK_ENTRIES 4096
/* Past a budget there can be a step that always runs, and the step that takes its place. */
#define LOG_ENTRIES (MODES * BATCH + 2 * MAX_BLOCK_ENTRIES)
/* A batch that may be no longer than this costs more than a check after each instruction. */
#define LEAST_BATCH 256

QEMU_BUILD_BUG_ON(MODES > VPMU_ACCOUNTS);

typedef struct VPMULogs {
	/*
	 * A running block keeps the logs' ends in registers. So the models only note how far they
	 * have read, and the logs are emptied between blocks.
	 */
	size_t references_read, branches_read;
	uint64_t unreported[VPMU_ACCOUNTS][VPMU_MAX_EVENTS];
	uint64_t ever_wanted; /* since the caches were cold */
	VPMUEventList limited[MODES]; /* the modelled events that have a budget */
	uint64_t allowed[MODES][EVENTS]; /* on top of those reported */

	struct vpmu_reference references[LOG_ENTRIES];
	struct vpmu_branch branches[LOG_ENTRIES];
} VPMULogs;

bool tcg_vpmu_shape_models(CPUState *cpu, const struct vpmu_model *model, const char *changes,
			   bool miss_penalties, Error **errp)
{
	VPMUCounting *c = cpu->vpmu;
	struct vpmu_error error;
	CPUState *other;

	c->miss_penalties = miss_penalties;
	c->geometry = vpmu_model_geometry(model);
	if (!vpmu_geometry_change(&c->geometry, changes ?: "", &error)) {
		error_setg(errp, "vpmu-geometry: %s", error.message);
		return false;
	}
	/* They share translations, which log one fetch for each line. */
	CPU_FOREACH(other) {
		if (other->vpmu && other->vpmu->geometry.parts[VPMU_PART_LINE].size !=
					   c->geometry.parts[VPMU_PART_LINE].size) {
			error_setg(errp, "vpmu-geometry: all CPUs must have the same line");
			return false;
		}
	}
	return true;
}

static void empty_logs(CPUState *cpu)
{
	VPMULogs *logs = cpu->vpmu->logs;

	cpu->neg.vpmu_log_ends[LOG_REFERENCES] = logs->references;
	cpu->neg.vpmu_log_ends[LOG_BRANCHES] = logs->branches;
	logs->references_read = logs->branches_read = 0;
	cpu->vpmu->running_references = logs->references;
}

struct vpmu_outcome models_running_outcome(const CPUState *cpu, enum vpmu_use use)
{
	const struct vpmu_reference *entry = cpu->neg.vpmu_log_ends[LOG_REFERENCES];

	while (entry > cpu->vpmu->running_references) {
		if ((--entry)->use == use)
			return (struct vpmu_outcome){ entry->address, entry->found,
						      entry->translated };
	}
	return (struct vpmu_outcome){ 0 };
}

void models_start(CPUState *cpu, uint32_t instrumentation)
{
	VPMUCounting *c = cpu->vpmu;

	if (c->uarch) {
		if (instrumentation & INSTRUMENT_CACHES)
			c->logs->ever_wanted = 0;
		vpmu_uarch_chill(c->uarch,
				 (instrumentation & INSTRUMENT_CACHES ? VPMU_CACHE_EVENTS : 0) |
					 (instrumentation & INSTRUMENT_PREDICTOR ?
						  VPMU_PREDICTOR_EVENTS :
						  0));
		return;
	}
	c->uarch = vpmu_uarch_new(&c->geometry);
	if (!c->uarch)
		g_error("out of memory");
	vpmu_uarch_set_space(c->uarch, c->space);
	c->logs = g_new0(VPMULogs, 1);
	empty_logs(cpu);
}

void models_free(VPMUCounting *c)
{
	vpmu_uarch_free(c->uarch);
	g_free(c->logs);
}

static void predict(VPMUCounting *c, struct vpmu_branch *branches, size_t count)
{
	vpmu_uarch_predict(c->uarch, branches, count, c->logs->unreported);
	if (c->on_branches)
		c->on_branches(c->on_branches_cookie, branches, count);
}

void models_catch_up(CPUState *cpu)
{
	VPMUCounting *c = cpu->vpmu;
	VPMULogs *logs = c->logs;
	size_t references =
		(struct vpmu_reference *)cpu->neg.vpmu_log_ends[LOG_REFERENCES] - logs->references;
	size_t branches =
		(struct vpmu_branch *)cpu->neg.vpmu_log_ends[LOG_BRANCHES] - logs->branches;
	size_t read = logs->references_read;

	g_assert(references < LOG_ENTRIES && branches < LOG_ENTRIES);
	logs->references_read = references;
	if (references > read)
		vpmu_uarch_refer(c->uarch, logs->references + read, references - read,
				 logs->unreported);
	read = logs->branches_read;
	logs->branches_read = branches;
	if (branches > read)
		predict(c, logs->branches + read, branches - read);
}

void tcg_vpmu_log_branch(CPUState *cpu, const struct vpmu_branch *branch)
{
	struct vpmu_branch copy = *branch;

	if (!(cpu->tcg_cflags & INSTRUMENT_PREDICTOR))
		return;
	models_catch_up(cpu);
	predict(cpu->vpmu, &copy, 1);
}

void tcg_vpmu_switch_space(CPUState *cpu, uint64_t next)
{
	VPMUCounting *c = cpu->vpmu;

	if (!c)
		return;
	c->space = next;
	if (!c->uarch)
		return;
	models_catch_up(cpu);
	vpmu_uarch_set_space(c->uarch, next);
}

bool models_report(VPMUCounting *c)
{
	bool exceeded = false;

	for (unsigned int mode = 0; mode < c->modes; mode++) {
		uint64_t *unreported = c->logs->unreported[mode], *allowed = c->logs->allowed[mode];
		uint64_t penalty = 0;

		for_each_event(event, &c->logs->limited[mode])
			exceeded |= unreported[event] > allowed[event];
		for_each_event(event, &modelled_events) {
			if (!unreported[event])
				continue;
			totals_report(c, mode, event, unreported[event]);
			if (c->miss_penalties)
				penalty += unreported[event] * vpmu_miss_penalty(event);
			allowed[event] -= MIN(allowed[event], unreported[event]);
			unreported[event] = 0;
		}
		if (penalty)
			totals_report(c, mode, VPMU_EVENT_CYCLES, penalty);
	}
	return exceeded;
}

static bool is_modelled(enum vpmu_event event)
{
	return event_instrumentation[event] & INSTRUMENT_MODELS;
}

/* Half of the cycles go to the instructions, and half to as many misses of each kind. */
static void share_cycles(struct vpmu_wide_budget *budget)
{
	uint64_t half = budget->allowed[VPMU_EVENT_CYCLES] / 2, one_of_each = 0;

	budget->allowed[VPMU_EVENT_CYCLES] = half;
	for_each_event(event, &modelled_events)
		one_of_each += vpmu_miss_penalty(event);
	for_each_event(event, &modelled_events) {
		if (vpmu_miss_penalty(event))
			budget_restrict(budget, event, half / one_of_each);
	}
}

uint32_t models_plan(CPUState *cpu, struct vpmu_wide_budget budgets[MODES])
{
	const VPMUCounting *c = cpu->vpmu;
	uint32_t instrumentation = 0;

	if (c->logs)
		empty_logs(cpu);
	for (unsigned int mode = 0; mode < c->modes; mode++) {
		if (c->miss_penalties && budget_wants(&budgets[mode], VPMU_EVENT_CYCLES))
			share_cycles(&budgets[mode]);
		for_each_wanted_event(event, &budgets[mode]) {
			if (is_modelled(event) && budgets[mode].allowed[event] < LEAST_BATCH)
				instrumentation = INSTRUMENT_EACH_INSN;
		}
	}
	return instrumentation;
}

/* No entry adds more than 1 to an event, so a short enough batch passes no deadline. */
static void set_room(CPUState *cpu, unsigned int mode)
{
	const VPMULogs *logs = cpu->vpmu->logs;
	uint64_t *word = &cpu->neg.vpmu_words[mode][WORD_MEMORY], room = BATCH;

	if (!(cpu->tcg_cflags & INSTRUMENT_EACH_INSN)) {
		for_each_event(event, &logs->limited[mode]) {
			uint64_t allowed = logs->allowed[mode][event];

			room = MIN(room, allowed - MIN(allowed, logs->unreported[mode][event]));
		}
	}
	qatomic_set(word, deposit64(*word, FIELD_LOGGED, FIELD_BITS, FIELD_TOP - 1 - room));
}

void models_load_budget(CPUState *cpu, unsigned int mode, const struct vpmu_wide_budget *budget)
{
	VPMUCounting *c = cpu->vpmu;
	VPMULogs *logs = c->logs;
	VPMUEventList *limited = &logs->limited[mode];

	logs->ever_wanted |= c->recording_instrumentation & INSTRUMENT_CACHES ? VPMU_CACHE_EVENTS :
										budget->wanted[0];
	vpmu_uarch_want(c->uarch, logs->ever_wanted);
	limited->count = 0;
	for_each_wanted_event(event, budget) {
		if (!is_modelled(event))
			continue;
		limited->events[limited->count++] = event;
		logs->allowed[mode][event] = budget->allowed[event];
	}
	set_room(cpu, mode);
}

void models_make_room(CPUState *cpu, unsigned int mode)
{
	models_catch_up(cpu);
	empty_logs(cpu);
	set_room(cpu, mode);
}

/* In any mode, since the last instruction of another may have left through a helper. */
static bool exceeds_budget(CPUState *cpu)
{
	const VPMULogs *logs = cpu->vpmu->logs;

	models_catch_up(cpu);
	for (unsigned int mode = 0; mode < cpu->vpmu->modes; mode++) {
		for_each_event(event, &logs->limited[mode]) {
			if (logs->unreported[mode][event] > logs->allowed[mode][event]) {
				tcg_vpmu_replan(cpu);
				return true;
			}
		}
	}
	return false;
}

void models_check(CPUArchState *env)
{
	exceeds_budget(env_cpu(env));
}

void models_check_before_insn(CPUArchState *env)
{
	if (exceeds_budget(env_cpu(env)))
		cpu_loop_exit_restore(env_cpu(env), GETPC());
}
