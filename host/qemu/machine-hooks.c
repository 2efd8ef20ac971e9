// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"

#include "qemu/machine-hooks.h"
#include "qemu/target.h"

bool vpmu_intercept_reset(void)
{
	return vpmu_target()->intercept_reset && vpmu_target()->intercept_reset();
}

bool vpmu_intercept_cpu_shutdown(CPUState *cpu)
{
	return vpmu_target()->intercept_cpu_shutdown && vpmu_target()->intercept_cpu_shutdown(cpu);
}

int vpmu_run_kvm_vcpu(CPUState *cpu)
{
	return vpmu_target()->run_kvm_vcpu ? vpmu_target()->run_kvm_vcpu(cpu) : -ENOSYS;
}

bool vpmu_allows_kvm_debugger(void)
{
	return !vpmu_target()->allows_kvm_debugger || vpmu_target()->allows_kvm_debugger();
}
