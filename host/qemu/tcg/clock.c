// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "hw/boards.h"
#include "qapi/error.h"
#include "system/cpu-timers.h"
#include "system/replay.h"

#include "qemu/tcg/clock.h"
#include "qemu/tcg/core-model.h"
#include "qemu/tcg/models.h"

/* A timer is late by at most this many instructions. */
#define TICK_INSNS 16384
#define NS_PER_US 1000

/* A machine with this clock has one vCPU, whose thread alone changes these. */
static struct {
	CPUState *cpu; /* NULL unless the clock was chosen */
	bool awaits_function;
	bool modelled; /* by now */
	int channel;
	uint32_t megahertz;
	uint64_t first_cycle, cycles; /* the second counts from the first, up to the clock's time */
	int64_t next_timer;
} the_clock;

/* With icount, the CPU's ticks go this many times as fast from some value on. */
static struct {
	uint32_t rate;
	int64_t since;
} hurry = { .rate = 1 };

static int64_t modelled_ns(void)
{
	return (int64_t)muldiv64(the_clock.cycles, NS_PER_US, the_clock.megahertz);
}

static void tick(void *tally)
{
	icount_get();
	vpmu_tally_ops()->arm(tally, the_clock.channel,
			      vpmu_tally_ops()->total(tally, the_clock.channel) + TICK_INSNS);
}

static void follow_model(void)
{
	struct vpmu_selector selector = { VPMU_EVENT_BIT(VPMU_EVENT_INSTRUCTIONS),
					  VPMU_ANY_PRIVILEGE | VPMU_ANY_NESTING |
						  VPMU_ANY_ACTIVITY };
	struct vpmu_tally *tally = the_clock.cpu->vpmu->tally;

	the_clock.modelled = true;
	the_clock.first_cycle = core_model_now(the_clock.cpu);
	the_clock.cpu->vpmu->clock_instrumentation = INSTRUMENT_MODELS;
	the_clock.channel = vpmu_tally_ops()->open(tally, &selector, tick, tally);
	if (the_clock.channel < 0)
		g_error("out of memory");
	vpmu_tally_ops()->arm(tally, the_clock.channel, TICK_INSNS);
	tcg_vpmu_replan(the_clock.cpu);
}

void clock_end_boot(uint32_t rate, bool awaits_function)
{
	if (!icount_enabled())
		return;
	hurry.since = tcg_vpmu_clock_ticks();
	hurry.rate = rate;
	the_clock.awaits_function = the_clock.cpu && awaits_function;
	if (the_clock.cpu && !the_clock.modelled && !the_clock.awaits_function)
		follow_model();
}

void clock_note_entry(void)
{
	if (!the_clock.awaits_function || the_clock.modelled)
		return;
	icount_get();
	follow_model();
	cpu_exit(the_clock.cpu);
}

bool clock_choose(CPUState *cpu, const char *name, Error **errp)
{
	bool after_boot = g_str_equal(name, "model-after-boot");

	if (!after_boot && !g_str_equal(name, "model")) {
		error_setg(errp, "vpmu-clock must be model or model-after-boot");
		return false;
	}
	if (!cpu->vpmu->core || icount_enabled() != ICOUNT_PRECISE || icount_to_ns(1) != 1 ||
	    replay_mode != REPLAY_MODE_NONE || MACHINE(qdev_get_machine())->smp.max_cpus > 1) {
		error_setg(errp, "vpmu-clock needs one vCPU, a vpmu-core that is not flat, "
				 "and -icount shift=0 without record or replay");
		return false;
	}
	the_clock.cpu = cpu;
	the_clock.megahertz = vpmu_core_megahertz(cpu->vpmu->core);
	if (!after_boot)
		follow_model();
	return true;
}

void clock_before_halt(CPUState *cpu)
{
	if (the_clock.modelled)
		icount_get();
}

bool tcg_vpmu_clock_is_modelled(void)
{
	return the_clock.modelled;
}

int64_t tcg_vpmu_clock_gain(CPUState *cpu, int64_t now)
{
	int64_t before = modelled_ns(), gain;

	models_catch_up(cpu);
	the_clock.cycles = core_model_now(cpu) - the_clock.first_cycle;
	gain = modelled_ns() - before;
	if (now + gain >= the_clock.next_timer)
		cpu_exit(cpu);
	return gain;
}

/* QEMU asks again whenever the first timer changes. */
int64_t tcg_vpmu_clock_limit(int64_t limit)
{
	int64_t wait;

	if (!the_clock.modelled)
		return limit;
	wait = qemu_clock_deadline_ns_all(QEMU_CLOCK_VIRTUAL, QEMU_TIMER_ATTR_ALL);
	the_clock.next_timer = wait < 0 ? INT64_MAX : icount_get() + wait;
	return limit ? MAX(limit, TICK_INSNS) : 0;
}

/* Finer than the clock: the modelled part of the time is taken in cycles. */
static int64_t unhurried_ticks(void)
{
	int64_t now = icount_get();

	if (!the_clock.cpu)
		return now;
	return (int64_t)(muldiv64(now - modelled_ns(), the_clock.megahertz, NS_PER_US) +
			 the_clock.cycles);
}

int64_t tcg_vpmu_clock_ticks(void)
{
	return hurry.since + (unhurried_ticks() - hurry.since) * hurry.rate;
}
