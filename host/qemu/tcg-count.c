// SPDX-License-Identifier: GPL-2.0-or-later
/* Moves counts from translated code to the tally, and budgets the other way. */
#include "qemu/osdep.h"
#include "cpu.h"
#include "accel/tcg/internal-common.h"
#include "system/cpu-timers.h"

#include "tcg-count.h"

#define BRANCH_KIND_EVENTS MAKE_64BIT_MASK(FIRST_BRANCH_KIND, BRANCH_KINDS)

/* Guests stop their counters at every context switch, and two sets of hot blocks cost more. */
#define LINGER_CYCLES (1u << 24)

/* Without icount, few modelled cycles take the host more clock ticks than this. */
#define SLOW_CYCLE_TICKS 32

static const struct {
	enum vpmu_event event;
	unsigned int shift;
} fields[] = {
	{ VPMU_EVENT_CYCLES, FIELD_CYCLES },
	{ VPMU_EVENT_INSTRUCTIONS, FIELD_INSTRUCTIONS },
	{ VPMU_EVENT_BRANCHES, FIELD_BRANCHES },
};

static void tell(VPMUCounting *c, unsigned int place, enum vpmu_event event, uint64_t count)
{
	c->totals[place][event] += count;
	vpmu_tally_add(c->tally, tally_place(place), event, count);
}

static void tell_word(VPMUCounting *c, unsigned int place, uint64_t word)
{
	uint64_t gained = word - c->words_told[place];

	if (!gained)
		return;
	c->words_told[place] = word;
	c->lingered += extract64(gained, FIELD_CYCLES, FIELD_BITS);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		tell(c, place, fields[i].event,
		     extract64(gained, (int)fields[i].shift, FIELD_BITS));
}

static void tell_branch_kinds(VPMUCounting *c, unsigned int place)
{
	for (int kind = 0; kind < BRANCH_KINDS; kind++) {
		int32_t gained = c->branches_told[place][kind] - c->branches_left[place][kind];

		if (gained)
			tell(c, place, FIRST_BRANCH_KIND + kind, gained);
		c->branches_told[place][kind] = c->branches_left[place][kind];
	}
}

static void tell_time(VPMUCounting *c)
{
	int64_t now = cpus_get_elapsed_ticks();

	tell(c, c->timed_place, VPMU_EVENT_REF_CYCLES,
	     now > c->ticks_told ? now - c->ticks_told : 0);
	c->ticks_told = now;
}

bool tcg_vpmu_counting_here(CPUState *cpu)
{
	return cpu->tcg_cflags & level_for_place(cpu->vpmu->target->place(cpu));
}

void tcg_vpmu_replan(CPUState *cpu)
{
	cpu->neg.vpmu_attention = true;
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
	tcg_vpmu_replan(cpu);
}

/* Returns whether a deadline passed. */
static bool tell_tally(CPUState *cpu, uint64_t unretired)
{
	VPMUCounting *c = cpu->vpmu;
	unsigned int here = c->target->place(cpu);

	for (unsigned int place = 0; place < c->places; place++) {
		tell_word(c, place, cpu->neg.vpmu_words[place] - (place == here ? unretired : 0));
		if (cpu->tcg_cflags & LEVEL_BRANCH_KINDS)
			tell_branch_kinds(c, place);
	}
	if (c->timing && !c->asleep)
		tell_time(c);
	if (!vpmu_tally_expire(c->tally))
		return false;
	if (c->after_deadline)
		c->after_deadline(c->after_deadline_cookie);
	c->steps_left = 0;
	c->delivering = true;
	return true;
}

void tcg_vpmu_sync(CPUState *cpu, const struct vpmu_cost *running)
{
	if (tell_tally(cpu, running && tcg_vpmu_counting_here(cpu) ? charge_for(running) : 0))
		tcg_vpmu_replan(cpu);
}

void tcg_vpmu_retire(CPUState *cpu, unsigned int place, const struct vpmu_cost *cost)
{
	cpu->neg.vpmu_words[place] += charge_for(cost);
	if (cost->flow == VPMU_FLOW_BRANCH && (cpu->tcg_cflags & LEVEL_BRANCH_KINDS))
		cpu->vpmu->branches_left[place][cost->branch - FIRST_BRANCH_KIND]--;
	tcg_vpmu_replan(cpu);
}

static uint64_t allowed(const struct vpmu_budget *budget, enum vpmu_event event, uint64_t most)
{
	return budget->wanted & VPMU_EVENT_BIT(event) ? MIN(budget->allowed[event], most) : most;
}

static void restrict_cycles(struct vpmu_budget *budget, uint64_t cycles)
{
	budget->allowed[VPMU_EVENT_CYCLES] = allowed(budget, VPMU_EVENT_CYCLES, cycles);
	budget->wanted |= VPMU_EVENT_BIT(VPMU_EVENT_CYCLES);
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
		uint64_t ticks = allowed(&budgets[place], VPMU_EVENT_REF_CYCLES, VPMU_UNLIMITED);

		restrict_cycles(&budgets[place],
				place == c->timed_place ? ticks / ticks_per_cycle : 0);
	}
}

static void set_level(CPUState *cpu, uint32_t needed)
{
	uint32_t level = cpu->tcg_cflags & CF_VPMU_MASK;

	if (!(level & ~needed) || cpu->vpmu->lingered > LINGER_CYCLES) {
		cpu->vpmu->lingered = 0;
		level = 0;
	}
	level |= needed;
	cpu->tcg_cflags = (cpu->tcg_cflags & ~CF_VPMU_MASK) | level;
	if (cpu->cflags_next_tb != -1u)
		cpu->cflags_next_tb = (cpu->cflags_next_tb & ~CF_VPMU_MASK) | level;
}

static void load_budget(CPUState *cpu, unsigned int place, const struct vpmu_budget *budget)
{
	VPMUCounting *c = cpu->vpmu;
	uint64_t word = 0;

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		word |= (FIELD_TOP - 1 - allowed(budget, fields[i].event, FIELD_TOP - 1))
			<< fields[i].shift;
	cpu->neg.vpmu_words[place] = c->words_told[place] = word;

	if (!(cpu->tcg_cflags & LEVEL_BRANCH_KINDS))
		return;
	for (int kind = 0; kind < BRANCH_KINDS; kind++)
		c->branches_left[place][kind] = c->branches_told[place][kind] =
			(int32_t)allowed(budget, FIRST_BRANCH_KIND + kind, FIELD_TOP);
}

/* Only between blocks: a block must finish with the level and the word that it started with. */
static void plan(CPUState *cpu)
{
	VPMUCounting *c = cpu->vpmu;
	struct vpmu_budget budgets[PLACES];
	uint32_t needed = c->least_level;

	tell_tally(cpu, 0);
	for (unsigned int place = 0; place < c->places; place++)
		budgets[place].place = tally_place(place);
	vpmu_tally_budget(c->tally, budgets, c->places);
	plan_time(cpu, budgets);

	for (unsigned int place = 0; place < c->places; place++) {
		if (budgets[place].wanted)
			needed |= level_for_place(place);
		if (budgets[place].wanted & BRANCH_KIND_EVENTS)
			needed |= LEVEL_BRANCH_KINDS;
	}
	set_level(cpu, needed);
	for (unsigned int place = 0; place < c->places; place++)
		load_budget(cpu, place, &budgets[place]);
}

void tcg_vpmu_attend(CPUState *cpu)
{
	VPMUCounting *c = cpu->vpmu;

	plan(cpu);
	cpu->neg.vpmu_attention = false;

	/* The loop takes one request a round, and ours may not be the first. */
	c->delivering = c->delivering && c->target->interrupt_due(cpu);
	if (c->delivering) {
		tcg_vpmu_replan(cpu);
	} else if (c->steps_left) {
		c->steps_left--;
		cpu->cflags_next_tb =
			(curr_cflags(cpu) & ~CF_COUNT_MASK) | CF_NO_GOTO_TB | CF_NO_GOTO_PTR | 1;
		cpu->neg.vpmu_attention = true;
	}
}

static bool exceeds_budget(const CPUState *cpu, const TranslationBlock *tb)
{
	return tb->vpmu_charge &&
	       ((cpu->neg.vpmu_words[tb->vpmu_place] + tb->vpmu_charge) & WORD_EXCEEDED);
}

/* Steps are shared by all blocks; a shortened block for each overflow point would not be. */
bool tcg_vpmu_refused(CPUState *cpu, const TranslationBlock *tb)
{
	if (!exceeds_budget(cpu, tb))
		return false;
	plan(cpu);
	if (exceeds_budget(cpu, tb) && !cpu->vpmu->delivering)
		cpu->vpmu->steps_left = tb->icount;
	if (cpu->vpmu->steps_left || cpu->vpmu->delivering)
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
		cpu->vpmu->asleep = true;
	}
}

void tcg_vpmu_init(CPUState *cpu, const VPMUTarget *target, bool can_nest)
{
	VPMUCounting *c = g_new0(VPMUCounting, 1);

	c->tally = vpmu_tally_new();
	if (!c->tally)
		g_error("out of memory");
	c->target = target;
	c->places = can_nest ? PLACES : PLACE_NESTED;
	cpu->vpmu = c;
}

void tcg_vpmu_destroy(CPUState *cpu)
{
	vpmu_tally_free(cpu->vpmu->tally);
	g_clear_pointer(&cpu->vpmu, g_free);
}
