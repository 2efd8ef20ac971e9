/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The moment at which a guest that has booted first asks for the host's files. Its snapshot is
 * taken there, so whatever a snapshot lacks starts anew there, in a guest that booted as well.
 */
#ifndef VPMU_QEMU_BOOT_END_H
#define VPMU_QEMU_BOOT_END_H

/* On the vCPU's thread. From now on the CPU's ticks go @clock_rate times as fast. */
void boot_end(CPUState *cpu, uint32_t clock_rate);

#endif
