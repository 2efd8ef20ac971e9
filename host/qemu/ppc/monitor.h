/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A POWER guest, as the monitor sees it. */
#ifndef VPMU_QEMU_PPC_MONITOR_H
#define VPMU_QEMU_PPC_MONITOR_H

#include <vpmu/monitor.h>

/* For the target's descriptor. */
void ppc_configure_monitor(struct vpmu_monitor_config *config);
void ppc_map_doorbell(MemoryRegion *doorbell, uint16_t port);

#endif
