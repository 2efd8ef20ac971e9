// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "accel/tcg/internal-common.h"
#include "system/cpu-timers.h"

#include "qemu/tcg/clock.h"
#include "qemu/tcg/counting.h"
#include "qemu/tcg/exec.h"
#include "qemu/tcg/irq-context.h"
#include "qemu/tcg/log.h"
#include "qemu/tcg/models.h"
#include "qemu/tcg/probes.h"
#include "qemu/tcg/stops.h"
#include "qemu/tcg/words.h"

void tcg_vpmu_init_globals(const CPUState *cpu)
{
	words_init_globals(cpu);
	log_init_globals();
}

void tcg_vpmu_before_block(CPUState *cpu, const TranslationBlock *tb)
{
	words_hold(cpu, tb->vpmu_mode);
}

void tcg_vpmu_turned_away(CPUState *cpu, const TranslationBlock *tb)
{
	words_refund(cpu, tb);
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

void tcg_vpmu_between_blocks(CPUState *cpu)
{
	VPMUCounting *c = cpu->vpmu;

	if (c->probe_hit)
		probes_report_hit(cpu);
	if (c->stop_hit)
		stops_report_hit(cpu);
	/* Cleared first, since a sibling may set it at any time. */
	qatomic_set(&cpu->neg.vpmu_attention, false);
	tcg_vpmu_plan(cpu);

	/* The loop takes one request at a time, and ours may not be the first. */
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
	for (int word = 0; word < WORDS; word++) {
		if (tb->vpmu_charges[word] &&
		    ((read_word(cpu, tb->vpmu_mode, word) + tb->vpmu_charges[word]) &
		     WORD_EXCEEDED))
			return true;
	}
	return false;
}

/* A block that does not fit is halved until a piece does, which finds the overflow in few tries. */
bool tcg_vpmu_over_budget(CPUState *cpu, const TranslationBlock *tb)
{
	VPMUCounting *c = cpu->vpmu;

	if (!exceeds_budget(cpu, tb))
		return false;
	/* Mostly it is just that the logs are full. */
	if ((cpu->tcg_cflags & INSTRUMENT_MODELS) && !c->pieces.total) {
		models_make_room(cpu, tb->vpmu_mode);
		if (!exceeds_budget(cpu, tb) || tcg_vpmu_top_up(cpu))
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

void tcg_vpmu_before_flush(CPUState *cpu)
{
	if (cpu->vpmu)
		models_catch_up(cpu);
}

void tcg_vpmu_enter(CPUState *cpu)
{
	VPMUCounting *c = cpu->vpmu;

	if (c->timing) {
		if (c->asleep)
			c->ticks_reported = cpus_get_elapsed_ticks();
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
		clock_before_halt(cpu);
		/* Its siblings must know when to wake it. */
		if (cpu->vpmu->thread)
			tcg_vpmu_plan(cpu);
		cpu->vpmu->asleep = true;
		irq_context_set(cpu, false);
	}
}
