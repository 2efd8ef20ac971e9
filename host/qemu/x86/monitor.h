/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An x86 guest, as the monitor sees it. */
#ifndef VPMU_QEMU_X86_MONITOR_H
#define VPMU_QEMU_X86_MONITOR_H

#include <vpmu/monitor.h>

/* For the target's descriptor. */
void x86_configure_monitor(struct vpmu_monitor_config *config);
void x86_map_doorbell(MemoryRegion *doorbell, uint16_t port);

#endif
