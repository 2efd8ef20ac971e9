// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "system/cpu-timers.h"

#include "qemu/tcg/counting.h"
#include "qemu/tcg/models.h"
#include "qemu/tcg/siblings.h"
#include "qemu/tcg/totals.h"
#include "qemu/tcg/visits.h"
#include "qemu/tcg/words.h"

/* Guests stop their counters at every context switch, and two sets of hot blocks cost more. */
#define KEEP_UNUSED_CYCLES (1u << 24)
/* The models must also see what other tasks do to them meanwhile. */
#define KEEP_UNUSED_MODELS_CYCLES (1u << 28)

/* Without icount, few modelled cycles take the host more clock ticks than this. */
#define SLOW_CYCLE_TICKS 32

static void report_time(VPMUCounting *c)
{
	int64_t now = cpus_get_elapsed_ticks();

	totals_report(c, c->timed_mode, VPMU_EVENT_REF_CYCLES,
		      now > c->ticks_reported ? now - c->ticks_reported : 0);
	c->ticks_reported = now;
}

/* Returns whether the plan is out of date. */
static bool report_counts(CPUState *cpu, uint64_t unretired)
{
	VPMUCounting *c = cpu->vpmu;
	unsigned int here = c->target->mode(cpu);
	bool modelling = cpu->tcg_cflags & INSTRUMENT_MODELS, exceeded, expired;

	if (modelling)
		models_catch_up(cpu);
	siblings_lock(c);
	totals_report_all(cpu, here, unretired);
	exceeded = modelling && models_report(c);
	if (c->thread)
		siblings_report(c->thread);
	siblings_unlock(c);
	if (c->timing && !c->asleep)
		report_time(c);
	expired = vpmu_tally_expire(c->tally);
	c->culprit_ip = 0;
	if (expired && c->after_deadline)
		c->after_deadline(c->after_deadline_cookie);
	if (c->target->after_sync)
		c->target->after_sync(cpu);
	c->delivering |= expired;
	return expired || exceeded;
}

void tcg_vpmu_sync(CPUState *cpu, const struct vpmu_cost *running)
{
	if (report_counts(cpu, running && tcg_vpmu_counting_here(cpu) ? charge_for(running) : 0))
		tcg_vpmu_replan(cpu);
}

void tcg_vpmu_retire(CPUState *cpu, unsigned int mode, const struct vpmu_cost *cost)
{
	*word_of(cpu, mode, WORD_MAIN) += charge_for(cost);
	if (cost->flow == VPMU_FLOW_BRANCH && (cpu->tcg_cflags & INSTRUMENT_BRANCH_KINDS))
		cpu->vpmu->unpacked_left[mode][cost->branch]--;
	tcg_vpmu_replan(cpu);
}

/*
 * Reference cycles need no timer: they pass only while code runs, so a budget of flat cycles
 * brings us back to the clock, ever more often as a deadline nears. The other modes get none,
 * which brings us back as soon as the privilege changes.
 */
static void plan_time(CPUState *cpu, const struct vpmu_wide_budget *budgets, uint64_t *flat_cycles)
{
	VPMUCounting *c = cpu->vpmu;
	uint64_t ticks_per_cycle;
	bool wanted = false;

	for (unsigned int mode = 0; mode < c->modes; mode++)
		wanted |= budget_wants(&budgets[mode], VPMU_EVENT_REF_CYCLES);
	wanted = wanted && !is_modelled(VPMU_EVENT_REF_CYCLES);
	if (wanted && !c->timing)
		c->ticks_reported = cpus_get_elapsed_ticks();
	c->timing = wanted;
	if (!wanted)
		return;

	c->timed_mode = c->target->mode(cpu);
	ticks_per_cycle = icount_enabled() ? icount_to_ns(1) : SLOW_CYCLE_TICKS;
	for (unsigned int mode = 0; mode < c->modes; mode++) {
		uint64_t ticks =
			budget_allows(&budgets[mode], VPMU_EVENT_REF_CYCLES, VPMU_UNLIMITED);

		flat_cycles[mode] = mode == c->timed_mode ? ticks / ticks_per_cycle : 0;
	}
}

/* Each bit goes on its own, so that a model's life does not depend on the others. */
static uint32_t drop_unused(VPMUCounting *c, uint32_t instrumentation, uint32_t needed)
{
	for (uint32_t left = instrumentation | needed; left; left &= left - 1) {
		uint32_t bit = left & -left;
		uint64_t *unused = &c->unused_cycles[ctz32(bit) - CF_VPMU_SHIFT];

		*unused = bit & (needed | c->last_needed) ?
				  0 :
				  *unused + c->flat_cycles - c->flat_cycles_at_plan;
		if (*unused >
		    (bit & INSTRUMENT_MODELS ? KEEP_UNUSED_MODELS_CYCLES : KEEP_UNUSED_CYCLES))
			instrumentation &= ~bit;
	}
	c->last_needed = needed;
	c->flat_cycles_at_plan = c->flat_cycles;
	return instrumentation;
}

/* Whether a deadline is near can be told only once the models have started. */
static void set_instrumentation(CPUState *cpu, const struct vpmu_wide_budget *budgets,
				uint32_t needed)
{
	VPMUCounting *c = cpu->vpmu;
	uint32_t before = cpu->tcg_cflags & CF_VPMU_MASK, instrumentation;

	if (c->core && (needed & INSTRUMENT_MODELS))
		needed |= INSTRUMENT_MODELS;
	if (needed & ~before & INSTRUMENT_MODELS)
		models_start(cpu, needed & ~before);
	if ((needed | before) & INSTRUMENT_MODELS)
		needed |= models_plan(cpu, budgets);
	instrumentation = needed | drop_unused(c, before, needed);
	/* These cannot linger, as their log goes with them. */
	instrumentation &= needed | ~(INSTRUMENT_VISITS | INSTRUMENT_AMOUNTS);

	/* Code that nobody counts still fills the caches, and still leaves records. */
	if ((instrumentation & INSTRUMENT_MODELS) || c->recording_instrumentation)
		instrumentation |= INSTRUMENT_USER | INSTRUMENT_KERNEL;
	cpu->tcg_cflags = (cpu->tcg_cflags & ~CF_VPMU_MASK) | instrumentation;
	if (cpu->cflags_next_tb != -1u)
		cpu->cflags_next_tb = (cpu->cflags_next_tb & ~CF_VPMU_MASK) | instrumentation;
}

static void load_budget(CPUState *cpu, unsigned int mode, const struct vpmu_wide_budget *budget,
			uint64_t flat_cycles)
{
	VPMUCounting *c = cpu->vpmu;
	uint64_t words[WORDS] = { [WORD_MAIN] = WORD_LISTENS }, most = FIELD_TOP - 1;
	bool modelling = cpu->tcg_cflags & INSTRUMENT_MODELS;

	flat_cycles = MIN(flat_cycles, visits_flat_budget(c));
	if (modelling)
		flat_cycles = MIN(flat_cycles, models_flat_budget(cpu));
	for (size_t i = 0; i < ARRAY_SIZE(packed_events); i++) {
		enum vpmu_event event = packed_events[i].event;
		uint64_t allowed = is_modelled(event) ? most : budget_allows(budget, event, most);

		if (event == VPMU_EVENT_CYCLES)
			allowed = MIN(allowed, flat_cycles);
		words[packed_events[i].word] |= (most - allowed) << packed_events[i].shift;
	}
	for (int word = 0; word < WORDS; word++)
		*word_of(cpu, mode, word) = c->words_reported[mode][word] = words[word];
	if (modelling)
		models_set_room(cpu, mode);

	if (!(cpu->tcg_cflags & INSTRUMENT_UNPACKED))
		return;
	for_each_event(event, &unpacked_events)
		c->unpacked_left[mode][event] = c->unpacked_reported[mode][event] =
			(int32_t)budget_allows(budget, event, FIELD_TOP);
}

/* A plan waits for a core's model, which far from any deadline is worth avoiding. */
static uint64_t possible_top_ups(const CPUState *cpu)
{
	const VPMUCounting *c = cpu->vpmu;
	uint64_t least;

	/* Instrumentation that is unused must age. */
	if (!c->core || c->thread || c->timing || c->visits ||
	    !(c->last_needed & INSTRUMENT_MODELS) ||
	    (cpu->tcg_cflags & CF_VPMU_MASK &
	     ~(c->last_needed | INSTRUMENT_USER | INSTRUMENT_KERNEL)))
		return 0;
	least = models_flat_budget(cpu);
	for (unsigned int mode = 0; mode < c->modes; mode++) {
		for_each_wanted_event(event, &c->budgets[mode]) {
			if (!is_modelled(event))
				least = MIN(least, c->budgets[mode].allowed[event]);
		}
	}
	return MAX(least / FIELD_TOP, 1) - 1;
}

bool tcg_vpmu_top_up(CPUState *cpu)
{
	VPMUCounting *c = cpu->vpmu;

	if (!c->top_ups || qatomic_read(&cpu->neg.vpmu_attention))
		return false;
	c->top_ups--;
	totals_report_all(cpu, 0, 0);
	for (unsigned int mode = 0; mode < c->modes; mode++)
		load_budget(cpu, mode, &c->budgets[mode], VPMU_UNLIMITED);
	return true;
}

void tcg_vpmu_plan(CPUState *cpu)
{
	VPMUCounting *c = cpu->vpmu;
	unsigned int count = c->modes + (c->thread ? SIBLING_MODES : 0);
	struct vpmu_wide_budget *budgets = c->budgets;
	uint64_t flat_cycles[MODES] = { [0 ... MODES - 1] = VPMU_UNLIMITED };
	uint32_t needed;

	visits_hand_over(cpu);
	report_counts(cpu, 0);
	needed = c->trace_instrumentation | c->clock_instrumentation |
		 c->recording_instrumentation | visits_instrumentation(c) |
		 (c->has_stops ? INSTRUMENT_USER : 0);
	c->splitting = vpmu_tally_splits_activity(c->tally);
	c->counts_as_handler = c->in_handler;
	for (unsigned int i = 0; i < count; i++)
		budgets[i].place = place_of_mode(c, i < c->modes ? i : MODE_SIBLING + i - c->modes);
	vpmu_tally_wide_budget(c->tally, budgets, count);
	plan_time(cpu, budgets, flat_cycles);
	for (unsigned int mode = 0; mode < c->modes; mode++)
		needed |= instrumentation_for(mode, &budgets[mode]) |
			  (c->timing ? instrumentation_for_mode(mode) : 0);

	siblings_lock(c);
	if (c->thread) {
		uint64_t max_cycles = siblings_plan(c->thread, budgets + c->modes, &needed);

		for (unsigned int mode = 0; mode < c->modes; mode++) {
			budget_restrict(&budgets[mode], VPMU_EVENT_CYCLES, max_cycles);
			flat_cycles[mode] = MIN(flat_cycles[mode], max_cycles);
		}
	}
	set_instrumentation(cpu, budgets, needed);
	for (unsigned int mode = 0; mode < c->modes; mode++)
		load_budget(cpu, mode, &budgets[mode], flat_cycles[mode]);
	siblings_unlock(c);
	c->top_ups = possible_top_ups(cpu);
}

void tcg_vpmu_restart(CPUState *cpu)
{
	VPMUCounting *c = cpu->vpmu;

	/* Time counts from now, and not from whenever the vCPU's thread gets to plan. */
	c->timing = !is_modelled(VPMU_EVENT_REF_CYCLES);
	c->asleep = cpu->halted;
	c->timed_mode = c->target->mode(cpu);
	c->ticks_reported = cpus_get_elapsed_ticks();
	/* An overflow interrupt may have come along, and must still have no skid. */
	c->delivering = true;
	/* A halted vCPU may be counting its siblings' events. */
	tcg_vpmu_plan(cpu);
	tcg_vpmu_replan(cpu);
}

void tcg_vpmu_init(CPUState *cpu, const TCGTarget *target, bool can_nest)
{
	VPMUCounting *c = g_new0(VPMUCounting, 1);
	const uint64_t mask = WORD_EXCEEDED >> REQUEST_BITS;

	c->tally = vpmu_tally_new();
	if (!c->tally)
		g_error("out of memory");
	events_promise(c->tally);
	c->target = target;
	c->held_mode = NO_MODE;
	c->geometry = vpmu_model_geometry(NULL);
	c->modes = can_nest ? MODES : MODE_NESTED;
	memcpy(cpu->neg.vpmu_mask, &mask, sizeof(cpu->neg.vpmu_mask));
	cpu->vpmu = c;
}

void tcg_vpmu_join_core(CPUState *cpu, CPUState *sibling)
{
	siblings_join(cpu, sibling, tcg_vpmu_plan);
}

void tcg_vpmu_destroy(CPUState *cpu)
{
	if (cpu->vpmu->thread)
		siblings_leave(cpu->vpmu->thread);
	visits_free(cpu->vpmu);
	models_free(cpu->vpmu);
	vpmu_core_free(cpu->vpmu->core);
	vpmu_tally_free(cpu->vpmu->tally);
	g_clear_pointer(&cpu->vpmu, g_free);
}
