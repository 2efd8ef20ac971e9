// SPDX-License-Identifier: GPL-2.0-or-later
/* Moves counts from translated code to the tally, and budgets the other way. */
#include "qemu/osdep.h"
#include "cpu.h"
#include "accel/tcg/internal-common.h"
#include "system/cpu-timers.h"

#include "tcg-models.h"
#include "tcg-siblings.h"

/* Guests stop their counters at every context switch, and two sets of hot blocks cost more. */
#define LINGER_CYCLES (1u << 24)
/* The models must also see what other tasks do to them meanwhile. */
#define MODELS_LINGER_CYCLES (1u << 28)

/* Without icount, few modelled cycles take the host more clock ticks than this. */
#define SLOW_CYCLE_TICKS 32

static const struct {
	enum vpmu_event event;
	unsigned int word, shift;
} fields[] = {
	{ VPMU_EVENT_CYCLES, WORD_MAIN, FIELD_CYCLES },
	{ VPMU_EVENT_INSTRUCTIONS, WORD_MAIN, FIELD_INSTRUCTIONS },
	{ VPMU_EVENT_BRANCHES, WORD_MAIN, FIELD_BRANCHES },
	{ VPMU_EVENT_LOADS, WORD_MEMORY, FIELD_LOADS },
	{ VPMU_EVENT_STORES, WORD_MEMORY, FIELD_STORES },
};

void tcg_vpmu_tell(VPMUCounting *c, unsigned int place, enum vpmu_event event, uint64_t count)
{
	c->totals[place][event] += count;
	vpmu_tally_add(c->tally, tally_place(c, place), event, count);
}

void tcg_vpmu_untold(const CPUState *cpu, unsigned int place, uint64_t unretired,
		     uint64_t counts[EVENTS])
{
	const VPMUCounting *c = cpu->vpmu;
	uint64_t gained[WORDS];

	for (int word = 0; word < WORDS; word++)
		gained[word] = qatomic_read(&cpu->neg.vpmu_words[place][word]) -
			       c->words_told[place][word];
	gained[WORD_MAIN] -= unretired;
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		counts[fields[i].event] +=
			extract64(gained[fields[i].word], (int)fields[i].shift, FIELD_BITS);
	for (int i = 0; i < LATE_EVENTS; i++)
		counts[late_event(i)] +=
			c->late_told[place][i] - qatomic_read(&c->late_left[place][i]);
}

static void tell_place(CPUState *cpu, unsigned int place, uint64_t unretired)
{
	VPMUCounting *c = cpu->vpmu;
	uint64_t word = cpu->neg.vpmu_words[place][WORD_MAIN] - unretired, counts[EVENTS];

	/* Whatever is counted also costs a cycle. */
	if (word == c->words_told[place][WORD_MAIN])
		return;
	memset(counts, 0, sizeof(counts));
	tcg_vpmu_untold(cpu, place, unretired, counts);
	c->words_told[place][WORD_MAIN] = word;
	c->words_told[place][WORD_MEMORY] = cpu->neg.vpmu_words[place][WORD_MEMORY];
	memcpy(c->late_told[place], c->late_left[place], sizeof(c->late_told[place]));
	c->cycles_since_plan += counts[VPMU_EVENT_CYCLES];
	for (int event = 0; event < EVENTS; event++) {
		if (counts[event])
			tcg_vpmu_tell(c, place, event, counts[event]);
	}
}

static void tell_time(VPMUCounting *c)
{
	int64_t now = cpus_get_elapsed_ticks();

	tcg_vpmu_tell(c, c->timed_place, VPMU_EVENT_REF_CYCLES,
		      now > c->ticks_told ? now - c->ticks_told : 0);
	c->ticks_told = now;
}

bool tcg_vpmu_counting_here(CPUState *cpu)
{
	return cpu->tcg_cflags & level_for_place(cpu->vpmu->target->place(cpu));
}

void tcg_vpmu_replan(CPUState *cpu)
{
	qatomic_set_mb(&cpu->neg.vpmu_attention, true);
	qatomic_set(&cpu->neg.icount_decr.u16.high, -1);
}

void tcg_vpmu_restart(CPUState *cpu)
{
	VPMUCounting *c = cpu->vpmu;

	/* Time counts from now, and not from whenever the vCPU's thread gets to plan. */
	c->timing = true;
	c->asleep = cpu->halted;
	c->timed_place = c->target->place(cpu);
	c->ticks_told = cpus_get_elapsed_ticks();
	/* An overflow interrupt may have come along, and must still have no skid. */
	c->delivering = true;
	/* A halted vCPU may be counting its siblings' events. */
	tcg_vpmu_plan(cpu);
	tcg_vpmu_replan(cpu);
}

/* Returns whether the plan is out of date. */
static bool tell_tally(CPUState *cpu, uint64_t unretired)
{
	VPMUCounting *c = cpu->vpmu;
	unsigned int here = c->target->place(cpu);
	bool modelling = cpu->tcg_cflags & LEVEL_MODELS, overdrawn, expired;

	if (modelling)
		models_catch_up(cpu);
	siblings_lock(c);
	for (unsigned int place = 0; place < c->places; place++)
		tell_place(cpu, place, place == here ? unretired : 0);
	overdrawn = modelling && models_tell(c);
	if (c->thread)
		siblings_hear(c->thread);
	siblings_unlock(c);
	if (c->timing && !c->asleep)
		tell_time(c);
	expired = vpmu_tally_expire(c->tally);
	if (expired && c->after_deadline)
		c->after_deadline(c->after_deadline_cookie);
	if (c->target->after_sync)
		c->target->after_sync(cpu);
	c->delivering |= expired;
	return expired || overdrawn;
}

void tcg_vpmu_sync(CPUState *cpu, const struct vpmu_cost *running)
{
	if (tell_tally(cpu, running && tcg_vpmu_counting_here(cpu) ? charge_for(running) : 0))
		tcg_vpmu_replan(cpu);
}

void tcg_vpmu_refund(CPUState *cpu, const TranslationBlock *tb, uint64_t refund)
{
	for (int word = 0; word < WORDS; word++)
		cpu->neg.vpmu_words[tb->vpmu_place][word] -= refund_to(word, refund);
	/* What a faulting instruction logged may have passed a deadline. */
	if (tb_cflags(tb) & LEVEL_WATCH)
		tcg_vpmu_replan(cpu);
}

void tcg_vpmu_retire(CPUState *cpu, unsigned int place, const struct vpmu_cost *cost)
{
	cpu->neg.vpmu_words[place][WORD_MAIN] += charge_for(cost);
	if (cost->flow == VPMU_FLOW_BRANCH && (cpu->tcg_cflags & LEVEL_BRANCH_KINDS))
		cpu->vpmu->late_left[place][late_cell(cost->branch)]--;
	tcg_vpmu_replan(cpu);
}

/*
 * Reference cycles need no timer: they pass only while code runs, so a budget of core cycles
 * brings us back to the clock, ever more often as a deadline nears. The other places get none,
 * which brings us back as soon as the privilege changes.
 */
static void plan_time(CPUState *cpu, struct vpmu_budget *budgets)
{
	VPMUCounting *c = cpu->vpmu;
	uint64_t wanted = 0, ticks_per_cycle;

	for (unsigned int place = 0; place < c->places; place++)
		wanted |= budgets[place].wanted & VPMU_EVENT_BIT(VPMU_EVENT_REF_CYCLES);
	if (wanted && !c->timing)
		c->ticks_told = cpus_get_elapsed_ticks();
	c->timing = wanted;
	if (!wanted)
		return;

	c->timed_place = c->target->place(cpu);
	ticks_per_cycle = icount_enabled() ? icount_to_ns(1) : SLOW_CYCLE_TICKS;
	for (unsigned int place = 0; place < c->places; place++) {
		uint64_t ticks =
			budget_allows(&budgets[place], VPMU_EVENT_REF_CYCLES, VPMU_UNLIMITED);

		budget_restrict(&budgets[place], VPMU_EVENT_CYCLES,
				place == c->timed_place ? ticks / ticks_per_cycle : 0);
	}
}

/* Each part of the level goes on its own, so that a model's life does not depend on the others. */
static uint32_t lingering(VPMUCounting *c, uint32_t level, uint32_t needed)
{
	for (uint32_t left = level | needed; left; left &= left - 1) {
		uint32_t bit = left & -left;
		uint64_t *lingered = &c->lingered[ctz32(bit) - CF_VPMU_SHIFT];

		*lingered = bit & (needed | c->last_needed) ? 0 : *lingered + c->cycles_since_plan;
		if (*lingered > (bit & LEVEL_MODELS ? MODELS_LINGER_CYCLES : LINGER_CYCLES))
			level &= ~bit;
	}
	c->last_needed = needed;
	c->cycles_since_plan = 0;
	return level;
}

static void set_level(CPUState *cpu, uint32_t needed)
{
	uint32_t before = cpu->tcg_cflags & CF_VPMU_MASK;
	uint32_t level = needed | lingering(cpu->vpmu, before, needed);

	/* Code that nobody counts still fills the caches, and still leaves records. */
	if ((level & LEVEL_MODELS) || cpu->vpmu->recording_level)
		level |= LEVEL_USER | LEVEL_KERNEL;
	if (level & ~before & LEVEL_MODELS)
		models_start(cpu, level & ~before);
	cpu->tcg_cflags = (cpu->tcg_cflags & ~CF_VPMU_MASK) | level;
	if (cpu->cflags_next_tb != -1u)
		cpu->cflags_next_tb = (cpu->cflags_next_tb & ~CF_VPMU_MASK) | level;
}

static void load_budget(CPUState *cpu, unsigned int place, const struct vpmu_budget *budget)
{
	VPMUCounting *c = cpu->vpmu;
	uint64_t words[WORDS] = { 0 }, most = FIELD_TOP - 1;

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		words[fields[i].word] |= (most - budget_allows(budget, fields[i].event, most))
					 << fields[i].shift;
	for (int word = 0; word < WORDS; word++)
		cpu->neg.vpmu_words[place][word] = c->words_told[place][word] = words[word];
	if (cpu->tcg_cflags & LEVEL_MODELS)
		models_load_budget(cpu, place, budget);

	if (!(cpu->tcg_cflags & LEVEL_LATE))
		return;
	for (int i = 0; i < LATE_EVENTS; i++)
		c->late_left[place][i] = c->late_told[place][i] =
			(int32_t)budget_allows(budget, late_event(i), FIELD_TOP);
}

void tcg_vpmu_plan(CPUState *cpu)
{
	VPMUCounting *c = cpu->vpmu;
	unsigned int count = c->places + (c->thread ? SIBLING_PLACES : 0);
	struct vpmu_budget budgets[PLACES + SIBLING_PLACES];
	uint32_t needed = c->least_level | c->recording_level;

	tell_tally(cpu, 0);
	c->splitting = vpmu_tally_splits_activity(c->tally);
	c->counts_as_handler = c->in_handler;
	for (unsigned int i = 0; i < count; i++)
		budgets[i].place =
			tally_place(c, i < c->places ? i : PLACE_SIBLING + i - c->places);
	vpmu_tally_budget(c->tally, budgets, count);
	needed |= models_plan(cpu, budgets);
	plan_time(cpu, budgets);
	for (unsigned int place = 0; place < c->places; place++)
		needed |= level_for(place, budgets[place].wanted);

	siblings_lock(c);
	if (c->thread) {
		uint64_t patience = siblings_plan(c->thread, budgets + c->places, &needed);

		for (unsigned int place = 0; place < c->places; place++)
			budget_restrict(&budgets[place], VPMU_EVENT_CYCLES, patience);
	}
	set_level(cpu, needed);
	for (unsigned int place = 0; place < c->places; place++)
		load_budget(cpu, place, &budgets[place]);
	siblings_unlock(c);
}

/* Takes effect from the next block. */
static void set_in_handler(CPUState *cpu, bool in_handler)
{
	VPMUCounting *c = cpu->vpmu;

	if (c->splitting && in_handler != c->in_handler)
		tcg_vpmu_replan(cpu);
	c->in_handler = in_handler;
}

void tcg_vpmu_enter_handler(CPUState *cpu, uint64_t sp)
{
	if (!cpu->vpmu || cpu->vpmu->in_handler)
		return;
	cpu->vpmu->interrupted_sp = sp;
	set_in_handler(cpu, true);
}

void tcg_vpmu_returned(CPUState *cpu, uint64_t sp)
{
	const VPMUCounting *c = cpu->vpmu;

	if (c && ((c->target->place(cpu) & PLACE_USER) || sp == c->interrupted_sp))
		set_in_handler(cpu, false);
}

static void report_probe(CPUState *cpu)
{
	VPMUCounting *c = cpu->vpmu;

	tcg_vpmu_sync(cpu, NULL);
	/* A handler that switches tasks does not return for now. */
	c->in_handler = false;
	if (c->monitor)
		vpmu_monitor_probe(c->monitor, c->probe_hit - 1);
	c->probe_hit = 0;
}

/* Each piece starts at a multiple of its length, so there are few to translate. */
static void run_next_piece(CPUState *cpu)
{
	struct VPMUPieces *pieces = &cpu->vpmu->pieces;

	if (pieces->running) {
		pieces->done += pieces->running;
		pieces->most = pieces->done & -pieces->done;
	}
	pieces->running = pow2floor(MIN(pieces->most, pieces->total - pieces->done));
	/* A length that icount has asked for must not grow. */
	if (!pieces->running || (pieces->running > 1 && cpu->cflags_next_tb != -1u)) {
		*pieces = (struct VPMUPieces){ 0 };
		return;
	}
	cpu->cflags_next_tb = (curr_cflags(cpu) & ~CF_COUNT_MASK) | CF_NO_GOTO_TB | CF_NO_GOTO_PTR |
			      pieces->running;
	cpu->neg.vpmu_attention = true;
}

void tcg_vpmu_attend(CPUState *cpu)
{
	VPMUCounting *c = cpu->vpmu;

	if (c->probe_hit)
		report_probe(cpu);
	/* Cleared first, since a sibling may set it at any time. */
	qatomic_set(&cpu->neg.vpmu_attention, false);
	tcg_vpmu_plan(cpu);

	/* The loop takes one request a round, and ours may not be the first. */
	c->delivering = c->delivering && c->target->interrupt_due(cpu);
	if (c->delivering) {
		c->pieces = (struct VPMUPieces){ 0 };
		tcg_vpmu_replan(cpu);
	} else if (c->pieces.total) {
		run_next_piece(cpu);
	}
}

static bool exceeds_budget(const CPUState *cpu, const TranslationBlock *tb)
{
	const uint64_t *words = cpu->neg.vpmu_words[tb->vpmu_place];

	for (int word = 0; word < WORDS; word++) {
		if (tb->vpmu_charges[word] &&
		    ((words[word] + tb->vpmu_charges[word]) & WORD_EXCEEDED))
			return true;
	}
	return false;
}

/* A block that does not fit is halved until a piece does, which finds the overflow in few tries. */
bool tcg_vpmu_refused(CPUState *cpu, const TranslationBlock *tb)
{
	VPMUCounting *c = cpu->vpmu;

	if (!exceeds_budget(cpu, tb))
		return false;
	/* Mostly it is just that the logs are full. */
	if ((cpu->tcg_cflags & LEVEL_MODELS) && !c->pieces.total) {
		models_make_room(cpu, tb->vpmu_place);
		if (!exceeds_budget(cpu, tb))
			return true;
	}
	tcg_vpmu_plan(cpu);
	c->pieces.running = 0;
	if (exceeds_budget(cpu, tb) && !c->delivering) {
		c->pieces.total = MAX(c->pieces.total, c->pieces.done + tb->icount);
		c->pieces.most = MAX(tb->icount - 1, 1);
	}
	if (c->pieces.total || c->delivering)
		cpu->neg.vpmu_attention = true;
	return true;
}

void tcg_vpmu_enter(CPUState *cpu)
{
	VPMUCounting *c = cpu->vpmu;

	if (c->timing) {
		if (c->asleep)
			c->ticks_told = cpus_get_elapsed_ticks();
		cpu->neg.vpmu_attention = true;
	}
	c->asleep = false;
}

void tcg_vpmu_leave(CPUState *cpu, int reason)
{
	/* The step that asked us to leave has yet to run, and would be turned away for ever. */
	if (reason == EXCP_ATOMIC && cpu->neg.vpmu_attention)
		qatomic_set(&cpu->neg.icount_decr.u16.high, 0);

	/* The halting instruction may have overflowed a counter, which must wake the vCPU. */
	if (cpu->halted) {
		tcg_vpmu_sync(cpu, NULL);
		/* Its siblings must know when to wake it. */
		if (cpu->vpmu->thread)
			tcg_vpmu_plan(cpu);
		cpu->vpmu->asleep = true;
		set_in_handler(cpu, false);
	}
}

void tcg_vpmu_init(CPUState *cpu, const VPMUTarget *target, bool can_nest)
{
	VPMUCounting *c = g_new0(VPMUCounting, 1);

	c->tally = vpmu_tally_new();
	if (!c->tally)
		g_error("out of memory");
	c->target = target;
	c->geometry = vpmu_model_geometry(NULL);
	c->places = can_nest ? PLACES : PLACE_NESTED;
	cpu->vpmu = c;
}

void tcg_vpmu_destroy(CPUState *cpu)
{
	if (cpu->vpmu->thread)
		siblings_leave(cpu->vpmu->thread);
	models_free(cpu->vpmu);
	vpmu_tally_free(cpu->vpmu->tally);
	g_clear_pointer(&cpu->vpmu, g_free);
}
