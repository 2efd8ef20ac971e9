// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/address-spaces.h"
#include "target/ppc/internal.h"

#include "qemu/guest-memory.h"
#include "qemu/ppc/monitor.h"

/* Between the most memory that vpmu gives a guest, and the PCI windows. */
#define DOORBELL_WINDOW 0x1f0000000000ULL
#define MMU_INDEX_PRIVILEGED 1

static bool read_registers(void *cpu, struct vpmu_power_registers *registers)
{
	const CPUPPCState *env = cpu_env(cpu);

	*registers = (struct vpmu_power_registers){
		.ip = env->nip,
		.lr = env->lr,
		.msr = env->msr,
		.srr0 = env->spr[SPR_SRR0],
		.sprg1 = env->spr[SPR_SPRG1],
	};
	memcpy(registers->general, env->gpr, sizeof(registers->general));
	/* A pseries guest's own guests run in its CPU's registers. */
	return !vhyp_cpu_in_nested(cpu);
}

static bool translate(void *cpu, uint64_t address, uint64_t *physical)
{
	int index = ppc_env_mmu_index(cpu_env(cpu), false), page_shift, protection;

	/* Linux's kernel locks itself out of user mode's pages. */
	if (!ppc_xlate(cpu, address, MMU_DATA_LOAD, physical, &page_shift, &protection, index,
		       false) &&
	    !ppc_xlate(cpu, address, MMU_DATA_LOAD, physical, &page_shift, &protection,
		       index & ~MMU_INDEX_PRIVILEGED, false))
		return false;
	*physical = deposit64(*physical, 0, TARGET_PAGE_BITS, address);
	return true;
}

static bool read_memory(void *cpu, uint64_t address, void *data, size_t size)
{
	return guest_memory_read(cpu, MEMTXATTRS_UNSPECIFIED, address, data, size);
}

void ppc_configure_monitor(struct vpmu_monitor_config *config)
{
	config->power_registers = read_registers;
	config->read_memory = read_memory;
	config->translate = translate;
}

void ppc_map_doorbell(MemoryRegion *doorbell, uint16_t port)
{
	memory_region_add_subregion(get_system_memory(), DOORBELL_WINDOW + port, doorbell);
}
