/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes what happens to one vCPU's PMU as a script for `vpmu replay`. */
#ifndef VPMU_QEMU_PMU_TRACE_H
#define VPMU_QEMU_PMU_TRACE_H

#include "qemu/tcg/state.h"

#include <vpmu/pmu.h>

typedef struct PMUTrace PMUTrace;

/* All vCPUs write to the file that the first one names. @header starts it. */
PMUTrace *pmu_trace_open(CPUState *cpu, const char *path, const char *header, Error **errp);
void pmu_trace_close(PMUTrace *trace);

/* Writes a statement as it is. */
void pmu_trace_line(PMUTrace *trace, vaddr pc, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Writes the events that the tally has seen since the last call, if there are any. */
void pmu_trace_events(PMUTrace *trace);
/* The same from within a block, with those that the tally has yet to see. */
void pmu_trace_events_so_far(PMUTrace *trace);

/* Around an access and its line, so that those of siblings are written in the order they took. */
void pmu_trace_begin_access(PMUTrace *trace);
void pmu_trace_end_access(void);

/*
 * Events on a counter that two threads feed take effect once both are stopped. So they are held
 * back until then, and written on one line with the sibling's.
 */
void pmu_trace_defer_events(PMUTrace *trace);
void pmu_trace_core_events(PMUTrace *trace, PMUTrace *sibling);

#endif
