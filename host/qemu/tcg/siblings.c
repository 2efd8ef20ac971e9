// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"

#include "qemu/tcg/siblings.h"
#include "qemu/tcg/totals.h"

/* In cycles. Waking a listener any sooner would cost more than the skid that it saves. */
#define MIN_WAKE_CYCLES 1000

typedef struct VPMUCore {
	QemuMutex lock;
	QLIST_HEAD(, VPMUThread) threads;
	uint64_t departed[SIBLING_MODES][EVENTS]; /* the totals of threads that were unplugged */
} VPMUCore;

struct VPMUThread {
	CPUState *cpu;
	VPMUCore *core;
	QLIST_ENTRY(VPMUThread) link;

	/* As a listener, which counts the events of the others. */
	void (*wake)(CPUState *cpu);
	uint32_t wanted; /* the instrumentation that it needs of them, or 0 */
	uint64_t reported[SIBLING_MODES][EVENTS];

	/* As one of the others. */
	uint32_t instrumentation; /* that its blocks have, or get before any listener runs on */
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

void siblings_join(CPUState *cpu, CPUState *sibling, void (*wake)(CPUState *cpu))
{
	VPMUThread *thread = g_new0(VPMUThread, 1);

	thread->cpu = cpu;
	thread->wake = wake;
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
static void add_totals(const VPMUThread *thread, uint64_t sums[SIBLING_MODES][EVENTS])
{
	for (unsigned int mode = 0; mode < SIBLING_MODES; mode++) {
		for (int event = 0; event < EVENTS; event++)
			sums[mode][event] += thread->cpu->vpmu->totals[mode][event];
		totals_add_unreported(thread->cpu, mode, sums[mode]);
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

void siblings_report(VPMUThread *thread)
{
	uint64_t sums[SIBLING_MODES][EVENTS];
	const VPMUThread *other;

	memcpy(sums, thread->core->departed, sizeof(sums));
	QLIST_FOREACH(other, &thread->core->threads, link) {
		if (other != thread)
			add_totals(other, sums);
	}
	for (unsigned int mode = 0; mode < SIBLING_MODES; mode++) {
		for (int event = 0; event < EVENTS; event++) {
			uint64_t *reported = &thread->reported[mode][event];

			/* A sum falls back a little when a block that was reported faults. */
			if (sums[mode][event] <= *reported)
				continue;
			if (thread->wanted && vpmu_base_event(event)->siblings_add_up)
				totals_report(thread->cpu->vpmu, MODE_SIBLING + mode, event,
					      sums[mode][event] - *reported);
			*reported = sums[mode][event];
		}
	}
}

/* No event happens more often. A core's own cycles pass only while its model runs. */
static uint64_t cycles_reported(const VPMUThread *thread)
{
	const VPMUCounting *c = thread->cpu->vpmu;
	uint64_t cycles = c->flat_cycles;

	for (unsigned int mode = 0; c->core && mode < SIBLING_MODES; mode++)
		cycles += c->totals[mode][VPMU_EVENT_CYCLES];
	return cycles;
}

static uint64_t cycles_to_deadline(const struct vpmu_wide_budget wants[SIBLING_MODES])
{
	uint64_t max_cycles = INT64_MAX;

	for (unsigned int mode = 0; mode < SIBLING_MODES; mode++) {
		for_each_wanted_event(event, &wants[mode])
			max_cycles = MIN(max_cycles, wants[mode].allowed[event]);
	}
	return MAX(max_cycles, MIN_WAKE_CYCLES);
}

/* Run as safe work, it only makes every other vCPU leave its block first. */
static void barrier_work(CPUState *cpu, run_on_cpu_data unused)
{
}

static void listen_to(const VPMUThread *thread, VPMUThread *other, uint64_t max_cycles)
{
	uint64_t wake_at = cycles_reported(other) + max_cycles;

	if (thread->wanted & ~other->instrumentation) {
		tcg_vpmu_replan(other->cpu);
		async_safe_run_on_cpu(thread->cpu, barrier_work, RUN_ON_CPU_NULL);
		other->instrumentation |= thread->wanted;
	}
	if (wake_at < other->wake_listeners_at) {
		other->wake_listeners_at = wake_at;
		/* Its own budget brings it back in time for anything later. */
		if (max_cycles < MODES * FIELD_TOP)
			tcg_vpmu_replan(other->cpu);
	}
}

static void wake_work(CPUState *cpu, run_on_cpu_data unused)
{
	cpu->vpmu->thread->wake(cpu);
}

uint64_t siblings_plan(VPMUThread *thread, const struct vpmu_wide_budget wants[SIBLING_MODES],
		       uint32_t *instrumentation)
{
	uint64_t cycles = cycles_reported(thread);
	bool wakes = cycles >= thread->wake_listeners_at;
	VPMUThread *other;

	thread->wanted = 0;
	for (unsigned int mode = 0; mode < SIBLING_MODES; mode++)
		thread->wanted |= instrumentation_for(mode, &wants[mode]);

	thread->instrumentation = 0;
	QLIST_FOREACH(other, &thread->core->threads, link) {
		if (other == thread)
			continue;
		if (thread->wanted)
			listen_to(thread, other, cycles_to_deadline(wants));
		thread->instrumentation |= other->wanted;
		if (wakes && other->wanted)
			async_run_on_cpu(other->cpu, wake_work, RUN_ON_CPU_NULL);
	}
	*instrumentation |= thread->instrumentation;

	if (wakes)
		thread->wake_listeners_at = UINT64_MAX;
	return (thread->wake_listeners_at - cycles) / SIBLING_MODES;
}
