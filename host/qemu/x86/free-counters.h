/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef VPMU_QEMU_X86_FREE_COUNTERS_H
#define VPMU_QEMU_X86_FREE_COUNTERS_H

#include "qemu/guest-pmu.h"

/* Under TCG. False for an MSR that is not APERF or one of its like. */
bool x86_access_free_counter(GuestPMU *guest, const struct vpmu_cost *cost, uint32_t msr,
			     uint64_t *value, bool write);

#endif
