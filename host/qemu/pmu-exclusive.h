/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Work on a PMU whose registers two threads share, for which <vpmu/shared.h> wants both stopped.
 * An exclusive section keeps the other vCPU out of translated code, and the BQL keeps it out of its
 * queued work.
 */
#ifndef VPMU_QEMU_PMU_EXCLUSIVE_H
#define VPMU_QEMU_PMU_EXCLUSIVE_H

#include "qemu/guest-pmu.h"

/*
 * Repeats an access that concerns the sibling. Unless the other vCPUs are stopped, it does not
 * return: the instruction then starts again in an exclusive section.
 */
enum vpmu_access guest_pmu_access_exclusively(GuestPMU *guest, const struct vpmu_cost *cost,
					      enum vpmu_space space, uint32_t address,
					      uint64_t *value, bool write, uintptr_t retaddr);

/* Brings both threads' counts up to date. With the BQL, while no vCPU runs. */
void guest_pmu_sync_core(GuestPMU *guest);

/* Has that done before this vCPU runs on. A PMU's callback, whose argument is a GuestPMU. */
void guest_pmu_request_core_sync(void *opaque);

#endif
