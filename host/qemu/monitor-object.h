/* SPDX-License-Identifier: GPL-2.0-or-later */
/* -object vpmu-monitor: the control socket. All of this needs the BQL. */
#ifndef VPMU_QEMU_MONITOR_OBJECT_H
#define VPMU_QEMU_MONITOR_OBJECT_H

bool monitor_object_exists(void);

/* For a CPU that can count, once it can and before it no longer can. */
void monitor_object_add_cpu(CPUState *cpu);
void monitor_object_remove_cpu(CPUState *cpu);

#endif
