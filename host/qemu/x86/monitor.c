// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/address-spaces.h"

#include "qemu/x86/memory.h"
#include "qemu/x86/monitor.h"
#include "qemu/x86/state.h"

#include <vpmu/kvm.h>

/* Between instructions. Fails for a nested guest. */
static bool read_tcg_registers(const CPUX86State *env, struct vpmu_x86_registers *registers)
{
	*registers = (struct vpmu_x86_registers){
		.ip = x86_linear_ip(env),
		.cr0 = env->cr[0],
		.cr3 = env->cr[3],
		.cr4 = env->cr[4],
		.efer = env->efer,
		.gs_base = env->segs[R_GS].base,
		.kernel_gs_base = env->kernelgsbase,
		.lstar = env->lstar,
		.user = env->hflags & HF_CPL_MASK,
		.code64 = env->hflags & HF_CS64_MASK,
	};
	memcpy(registers->general, env->regs, sizeof(registers->general));
	return !(env->hflags & HF_GUEST_MASK);
}

static bool read_registers(void *cpu, struct vpmu_x86_registers *registers)
{
	struct vpmu_kvm_vcpu *kvm = X86_CPU(cpu)->vpmu_kvm;

	return kvm ? vpmu_kvm_registers(kvm, registers) :
		     read_tcg_registers(cpu_env(cpu), registers);
}

static bool read_memory(void *cpu, uint64_t address, void *data, size_t size)
{
	return x86_read_physical(cpu, address, data, size);
}

void x86_configure_monitor(struct vpmu_monitor_config *config)
{
	config->registers = read_registers;
	config->read_memory = read_memory;
}

void x86_map_doorbell(MemoryRegion *doorbell, uint16_t port)
{
	memory_region_add_subregion(get_system_io(), port, doorbell);
}
