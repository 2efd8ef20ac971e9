/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The addresses in the guest at which the monitor wants to be called. */
#ifndef VPMU_QEMU_TCG_PROBES_H
#define VPMU_QEMU_TCG_PROBES_H

#include "exec/vaddr.h"

/* They replace any others. A running vCPU meets them only when its code has been flushed. */
void probes_set(const uint64_t *addresses, unsigned int count);

/* The number, plus 1, of the probe at the start of a block; or 0. */
uint8_t probes_find(vaddr pc);

/* After a block that has set probe_hit. */
void probes_report_hit(CPUState *cpu);

#endif
