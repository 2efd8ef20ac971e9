/* SPDX-License-Identifier: GPL-2.0-or-later */
/* On the vCPU's thread: stops the VM before its next block, and in no guest time. */
#ifndef VPMU_QEMU_VM_PAUSE_H
#define VPMU_QEMU_VM_PAUSE_H

void vm_pause_from(CPUState *cpu);

#endif
