/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Moves what translated code has counted to the tally. */
#ifndef VPMU_QEMU_TCG_TOTALS_H
#define VPMU_QEMU_TCG_TOTALS_H

#include "qemu/tcg/state.h"

static inline void totals_report(VPMUCounting *c, unsigned int mode, enum vpmu_event event,
				 uint64_t count)
{
	c->totals[mode][event] += count;
	vpmu_tally_add(c->tally, place_of_mode(c, mode), event, count);
}

/* Adds to @counts the packed and unpacked events of a mode that the tally does not have yet. */
void totals_add_unreported(const CPUState *cpu, unsigned int mode, uint64_t counts[EVENTS]);

/* Of one such event, reported or not. */
uint64_t totals_so_far(const CPUState *cpu, unsigned int mode, enum vpmu_event event);

/* Reports those of all modes, less @unretired in the main word of mode @here. */
void totals_report_all(CPUState *cpu, unsigned int here, uint64_t unretired);

#endif
