// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"

#include "tcg-siblings.h"

/* In cycles. Waking a listener any sooner would cost more than the skid that it saves. */
#define LEAST_PATIENCE 1000

typedef struct VPMUCore {
	QemuMutex lock;
	QLIST_HEAD(, VPMUThread) threads;
	uint64_t departed[SIBLING_PLACES][EVENTS]; /* the totals of threads that were unplugged */
} VPMUCore;

struct VPMUThread {
	CPUState *cpu;
	VPMUCore *core;
	QLIST_ENTRY(VPMUThread) link;

	/* As a listener. */
	uint32_t wanted_level; /* 0 while it counts none of the others' events */
	uint64_t heard[SIBLING_PLACES][EVENTS];

	/* As one of the others. */
	uint32_t level; /* that its blocks have, or will have before any listener runs on */
	uint64_t wake_listeners_at; /* a total of its own cycles */
};

void siblings_lock(const VPMUCounting *c)
{
	if (c->thread)
		qemu_mutex_lock(&c->thread->core->lock);
}

void siblings_unlock(const VPMUCounting *c)
{
	if (c->thread)
		qemu_mutex_unlock(&c->thread->core->lock);
}

void siblings_join(CPUState *cpu, CPUState *sibling)
{
	VPMUThread *thread = g_new0(VPMUThread, 1);

	thread->cpu = cpu;
	thread->wake_listeners_at = UINT64_MAX;
	thread->core = sibling ? sibling->vpmu->thread->core : g_new0(VPMUCore, 1);
	if (!sibling)
		qemu_mutex_init(&thread->core->lock);
	cpu->vpmu->thread = thread;
	vpmu_tally_hear_siblings(cpu->vpmu->tally);

	siblings_lock(cpu->vpmu);
	QLIST_INSERT_HEAD(&thread->core->threads, thread, link);
	/* A listener that is there already sets the newcomer's limit when it is first woken. */
	if (sibling)
		thread->wake_listeners_at = 0;
	siblings_unlock(cpu->vpmu);
	tcg_vpmu_replan(cpu);
}

/* A block that is running has been charged in full, as if it had finished already. */
static void add_totals(const VPMUThread *thread, uint64_t sums[SIBLING_PLACES][EVENTS])
{
	for (unsigned int place = 0; place < SIBLING_PLACES; place++) {
		for (int event = 0; event < EVENTS; event++)
			sums[place][event] += thread->cpu->vpmu->totals[place][event];
		tcg_vpmu_untold(thread->cpu, place, 0, sums[place]);
	}
}

void siblings_leave(VPMUThread *thread)
{
	VPMUCore *core = thread->core;

	qemu_mutex_lock(&core->lock);
	add_totals(thread, core->departed);
	QLIST_REMOVE(thread, link);
	qemu_mutex_unlock(&core->lock);
	g_free(thread);

	if (QLIST_EMPTY(&core->threads)) {
		qemu_mutex_destroy(&core->lock);
		g_free(core);
	}
}

void siblings_hear(VPMUThread *thread)
{
	uint64_t sums[SIBLING_PLACES][EVENTS];
	const VPMUThread *other;

	memcpy(sums, thread->core->departed, sizeof(sums));
	QLIST_FOREACH(other, &thread->core->threads, link) {
		if (other != thread)
			add_totals(other, sums);
	}
	for (unsigned int place = 0; place < SIBLING_PLACES; place++) {
		for (int event = 0; event < EVENTS; event++) {
			uint64_t *heard = &thread->heard[place][event];

			/* A sum falls back a little when a block that was heard of faults. */
			if (sums[place][event] <= *heard)
				continue;
			if (thread->wanted_level && event != VPMU_EVENT_REF_CYCLES)
				tcg_vpmu_tell(thread->cpu->vpmu, PLACE_SIBLING + place, event,
					      sums[place][event] - *heard);
			*heard = sums[place][event];
		}
	}
}

static uint64_t cycles_told(const VPMUThread *thread)
{
	uint64_t cycles = 0;

	for (unsigned int place = 0; place < SIBLING_PLACES; place++)
		cycles += thread->cpu->vpmu->totals[place][VPMU_EVENT_CYCLES];
	return cycles;
}

/* No event happens more often than cycles do. */
static uint64_t patience_for(const struct vpmu_budget wants[SIBLING_PLACES])
{
	uint64_t patience = INT64_MAX;

	for (unsigned int place = 0; place < SIBLING_PLACES; place++) {
		for (int event = 0; event < EVENTS; event++) {
			if (wants[place].wanted & VPMU_EVENT_BIT(event))
				patience = MIN(patience, wants[place].allowed[event]);
		}
	}
	return MAX(patience, LEAST_PATIENCE);
}

/* Run as safe work, it only makes every other vCPU leave its block first. */
static void barrier_work(CPUState *cpu, run_on_cpu_data unused)
{
}

static void listen_to(const VPMUThread *thread, VPMUThread *other, uint64_t patience)
{
	uint64_t wake_at = cycles_told(other) + patience;

	if (thread->wanted_level & ~other->level) {
		tcg_vpmu_replan(other->cpu);
		async_safe_run_on_cpu(thread->cpu, barrier_work, RUN_ON_CPU_NULL);
		other->level |= thread->wanted_level;
	}
	if (wake_at < other->wake_listeners_at) {
		other->wake_listeners_at = wake_at;
		/* Its own budget brings it back in time for anything later. */
		if (patience < PLACES * FIELD_TOP)
			tcg_vpmu_replan(other->cpu);
	}
}

static void plan_work(CPUState *cpu, run_on_cpu_data unused)
{
	tcg_vpmu_plan(cpu);
}

uint64_t siblings_plan(VPMUThread *thread, const struct vpmu_budget wants[SIBLING_PLACES],
		       uint32_t *level)
{
	uint64_t cycles = cycles_told(thread);
	bool wakes = cycles >= thread->wake_listeners_at;
	VPMUThread *other;

	thread->wanted_level = 0;
	for (unsigned int place = 0; place < SIBLING_PLACES; place++)
		thread->wanted_level |= level_for(place, wants[place].wanted);

	thread->level = 0;
	QLIST_FOREACH(other, &thread->core->threads, link) {
		if (other == thread)
			continue;
		if (thread->wanted_level)
			listen_to(thread, other, patience_for(wants));
		thread->level |= other->wanted_level;
		if (wakes && other->wanted_level)
			async_run_on_cpu(other->cpu, plan_work, RUN_ON_CPU_NULL);
	}
	*level |= thread->level;

	if (wakes)
		thread->wake_listeners_at = UINT64_MAX;
	return (thread->wake_listeners_at - cycles) / SIBLING_PLACES;
}
