/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a vCPU keeps in order to count under TCG, for any target. */
#ifndef VPMU_QEMU_TCG_STATE_H
#define VPMU_QEMU_TCG_STATE_H

#include "qemu/tcg/events.h"

#include <vpmu/private/emulator.h>
#include <vpmu/private/timing.h>

/* From tcg_env to a member of CPUState. */
#define CPU_OFFSET(member) \
	((ptrdiff_t)offsetof(ArchCPU, parent_obj.member) - (ptrdiff_t)offsetof(ArchCPU, env))

#define NO_MODE UINT_MAX

/* What counting needs to know of a target. */
typedef struct TCGTarget {
	unsigned int (*mode)(CPUState *cpu);
	/* Whether the vCPU would take an interrupt now. */
	bool (*interrupt_due)(CPUState *cpu);
	/* Optional. The tally is up to date, and has called back. */
	void (*after_sync)(CPUState *cpu);
	/* Its translator calls tcg_vpmu_describe_insn(), and so it can have a core. */
	bool describes_insns;
	/* It keeps registers in the host's, and can spare one for a packed word. */
	bool pins_registers;
	ptrdiff_t sp_offset; /* of the stack pointer, from tcg_env */
	ptrdiff_t link_offset; /* likewise, or 0 if calls use the stack */
} TCGTarget;

typedef struct VPMUCounting {
	/* Translated code counts the unpacked events down here, and asks for attention below 0. */
	int32_t unpacked_left[MODES][EVENTS];

	/* The values up to which the tally has the counts. */
	int32_t unpacked_reported[MODES][EVENTS];
	uint64_t words_reported[MODES][WORDS];
	uint64_t totals[MODES + SIBLING_MODES][EVENTS];

	struct vpmu_tally *tally;
	const TCGTarget *target;
	unsigned int modes; /* that this CPU can be in */
	unsigned int held_mode; /* whose main word is in a register; or NO_MODE */
	uint32_t trace_instrumentation, clock_instrumentation; /* on top of the tally's needs */
	vpmu_deadline_fn *after_deadline; /* optional */
	void *after_deadline_cookie;

	struct vpmu_core *core; /* NULL for the flat costs */
	unsigned int slots; /* in a cycle, for the PMU's events; or 0 */
	struct vpmu_geometry geometry;

	/* The first two are NULL until a model is first needed. */
	void *models;
	struct VPMUWatches *watches;
	int64_t safe_steps; /* before the models may pass a deadline */
	uint64_t space;

	/* For a PMU that records branches or instructions. Replan after a change. */
	uint32_t recording_instrumentation; /* in all modes */
	uint64_t running_ip; /* of the instruction that started last */
	const struct vpmu_reference *running_references; /* where its entries in the log begin */
	/* Optional. Gets each logged branch before any deadline passes that came after it. */
	void (*on_branches)(void *cookie, const struct vpmu_branch *branches, size_t count);
	void *on_branches_cookie;

	/* Of a block that did not fit its budget, in instructions. All 0 if there is none. */
	struct VPMUPieces {
		unsigned int total, done;
		unsigned int running; /* the piece that was last let run */
		unsigned int most; /* for the next */
	} pieces;
	bool delivering; /* no instruction may run before an interrupt that was raised */
	uint64_t flat_cycles, flat_cycles_at_plan; /* that blocks were charged, in all modes */
	uint64_t top_ups; /* the times that full budgets can be renewed without a plan */
	uint32_t last_needed;
	uint64_t unused_cycles[INSTRUMENT_BITS]; /* the cycles for which each was not needed */

	bool timing; /* somebody counts reference cycles */
	bool asleep;
	unsigned int timed_mode;
	int64_t ticks_reported;

	struct vpmu_monitor_cpu *monitor; /* or NULL */
	uint64_t culprit_ip; /* of the instruction that has just exceeded a budget, or 0 */
	struct VPMUVisits *visits; /* NULL unless the monitor wants them */
	struct vpmu_visit *visits_end;
	bool explains_all; /* and the reason for each cycle */
	uint8_t probe_hit; /* its number plus 1, from translated code */
	bool has_stops; /* which only blocks that count heed */
	uint8_t stop_hit; /* from translated code, with the next */
	uint32_t stop;
	struct vpmu_watch watch;

	bool in_handler; /* of an interrupt */
	bool counts_as_handler; /* follows in_handler when the counts so far have been reported */
	bool splitting; /* somebody cares for the difference */
	uint64_t interrupted_sp;

	struct VPMUThread *thread; /* NULL unless the core has several */

	/* Those of the latest plan. */
	struct vpmu_wide_budget budgets[MODES + SIBLING_MODES];
} VPMUCounting;

/* The place, as <vpmu/event.h> defines it, at which the tally hears of a mode's events. */
static inline uint32_t place_of_mode(const VPMUCounting *c, unsigned int mode)
{
	bool in_handler = c->counts_as_handler && !(mode & (MODE_USER | MODE_SIBLING));

	return (mode & MODE_USER ? VPMU_IN_USER : VPMU_IN_KERNEL) |
	       (mode & MODE_NESTED ? VPMU_IN_NESTED : VPMU_IN_HOST) |
	       (in_handler ? VPMU_IN_INTERRUPT : VPMU_IN_TASK) |
	       (mode & MODE_SIBLING ? VPMU_WITH_SIBLINGS : 0);
}

/* Whether the blocks that run now count. */
static inline bool tcg_vpmu_counting_here(CPUState *cpu)
{
	return cpu->tcg_cflags & instrumentation_for_mode(cpu->vpmu->target->mode(cpu));
}

/*
 * After anything that may have changed the tally's channels or deadlines. It works from any thread,
 * and has the vCPU make a new plan before its next block.
 */
static inline void tcg_vpmu_replan(CPUState *cpu)
{
	qatomic_set_mb(&cpu->neg.vpmu_attention, true);
	qatomic_set(&cpu->neg.icount_decr.u16.high, -1);
}

#endif
