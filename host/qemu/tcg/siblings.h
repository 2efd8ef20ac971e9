/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Counting for a whole core. A vCPU reads its siblings' counts where they lie, under the core's
 * lock, which each holds while it moves its own. Nothing takes the BQL under that lock.
 */
#ifndef VPMU_QEMU_TCG_SIBLINGS_H
#define VPMU_QEMU_TCG_SIBLINGS_H

#include "qemu/tcg/state.h"

typedef struct VPMUThread VPMUThread;

/*
 * With the BQL. @sibling has joined the core already, or is NULL for its first thread. @wake runs
 * on the thread of @cpu when the others may have reached one of its deadlines.
 */
void siblings_join(CPUState *cpu, CPUState *sibling, void (*wake)(CPUState *cpu));
void siblings_leave(VPMUThread *thread);

/* These do nothing on a core of one thread. */
void siblings_lock(const VPMUCounting *c);
void siblings_unlock(const VPMUCounting *c);

/* Under the lock: reports to this thread's tally what the others have done. */
void siblings_report(VPMUThread *thread);

/*
 * Under the lock: passes on what this thread wants of the others, and adds to @instrumentation what
 * they want of it. Returns the cycles that it may run before it plans again.
 */
uint64_t siblings_plan(VPMUThread *thread, const struct vpmu_wide_budget wants[SIBLING_MODES],
		       uint32_t *instrumentation);

#endif
