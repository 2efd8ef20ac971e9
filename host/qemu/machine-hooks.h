/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What QEMU's code for all targets calls, and what each target may answer in its own way. */
#ifndef VPMU_QEMU_MACHINE_HOOKS_H
#define VPMU_QEMU_MACHINE_HOOKS_H

/* The guest asks for a reset. Returns true if that has become a panic instead. */
bool vpmu_intercept_reset(void);

/* The same for a CPU that has shut down, as after a triple fault. On that CPU's thread. */
bool vpmu_intercept_cpu_shutdown(CPUState *cpu);

/* In place of the KVM_RUN ioctl, and with its result. It returns for no exit of the PMU's. */
int vpmu_run_kvm_vcpu(CPUState *cpu);

/* Tells the user if not. */
bool vpmu_allows_kvm_debugger(void);

#endif
