// SPDX-License-Identifier: GPL-2.0-or-later
/* An x86 guest, as the monitor sees it. */
#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/address-spaces.h"

#include "monitor-target.h"
#include "x86-pmu.h"

#include <vpmu/kvm.h>

GuestPMU *monitor_target_pmu(CPUState *cpu)
{
	return X86_CPU(cpu)->vpmu;
}

static bool read_registers(void *cpu, struct vpmu_x86_registers *registers)
{
	const GuestPMU *guest = monitor_target_pmu(cpu);

	return guest && guest->kvm ? vpmu_kvm_registers(guest->kvm, registers) :
				     x86_vpmu_registers(cpu_env(cpu), registers);
}

static bool read_memory(void *cpu, uint64_t address, void *data, size_t size)
{
	return x86_vpmu_read_memory(cpu, address, data, size);
}

void monitor_target_configure(struct vpmu_monitor_config *config)
{
	config->registers = read_registers;
	config->read_memory = read_memory;
}

void monitor_target_map_doorbell(MemoryRegion *doorbell, uint16_t port)
{
	memory_region_add_subregion(get_system_io(), port, doorbell);
}
