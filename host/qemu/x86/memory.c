// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"

#include "qemu/guest-memory.h"
#include "qemu/tcg/core-model.h"
#include "qemu/tcg/models.h"
#include "qemu/x86/memory.h"

#define PAE_ROOT_SHIFT 30
#define PAE_ROOT_MASK 0xffffffe0

bool x86_read_physical(CPUState *cpu, uint64_t address, void *data, size_t size)
{
	return guest_memory_read(cpu, cpu_get_mem_attrs(cpu_env(cpu)), address, data, size);
}

/* QEMU's own walks will not do: one can fault or reach a device, and the other ignores R/W. */
static bool walk(CPUState *cpu, uint64_t linear, bool write, uint64_t *physical)
{
	const CPUX86State *env = cpu_env(cpu);
	bool long_mode = env->hflags & HF_LMA_MASK, wide = env->cr[4] & CR4_PAE_MASK;
	int index_bits = wide ? 9 : 10, size = wide ? 8 : 4;
	int levels = long_mode ? (env->cr[4] & CR4_LA57_MASK ? 5 : 4) : 2 + wide;
	int shift = TARGET_PAGE_BITS + levels * index_bits;
	uint64_t table = env->cr[3] & (wide && !long_mode ? PAE_ROOT_MASK : PG_ADDRESS_MASK);

	if (long_mode && (uint64_t)sextract64(linear, 0, shift) != linear)
		return false;
	while (shift > TARGET_PAGE_BITS) {
		uint64_t entry = 0;
		bool is_pae_root;

		shift -= index_bits;
		is_pae_root = !long_mode && shift == PAE_ROOT_SHIFT;
		if (!x86_read_physical(cpu, table + extract64(linear, shift, index_bits) * size,
				       &entry, size))
			return false;
		entry = le64_to_cpu(entry);
		if (!(entry & PG_PRESENT_MASK) || (write && !is_pae_root && !(entry & PG_RW_MASK)))
			return false;
		table = entry & PG_ADDRESS_MASK;
		if (shift == TARGET_PAGE_BITS || !(entry & PG_PSE_MASK) ||
		    !(wide || (env->cr[4] & CR4_PSE_MASK)))
			continue;
		/* Too large a page, a reserved bit, or a frame above 4 GB by PSE-36. */
		if (is_pae_root || shift > PAE_ROOT_SHIFT ||
		    extract64(entry, TARGET_PAGE_BITS + 1, shift - TARGET_PAGE_BITS - 1))
			return false;
		break;
	}
	*physical = deposit64(table, 0, shift, linear);
	return true;
}

/* In these modes, an address means something else than it did to the kernel that gave it. */
static bool translate(CPUState *cpu, uint64_t linear, bool write, uint64_t *physical)
{
	const CPUX86State *env = cpu_env(cpu);

	if (!(env->cr[0] & CR0_PE_MASK) || (env->hflags & (HF_SMM_MASK | HF_GUEST_MASK)) ||
	    (!(env->hflags & HF_LMA_MASK) && linear > UINT32_MAX))
		return false;
	*physical = linear;
	return !(env->cr[0] & CR0_PG_MASK) || walk(cpu, linear, write, physical);
}

/* Through the address space, which tells migration and drops the translations of any code there. */
static bool write_ram(CPUState *cpu, uint64_t address, const void *data, size_t size)
{
	MemTxAttrs attributes = cpu_get_mem_attrs(cpu_env(cpu));
	hwaddr offset, length = size;
	MemoryRegion *region;

	RCU_READ_LOCK_GUARD();
	region = address_space_translate(cpu->as, address, &offset, &length, true, attributes);
	if (length < size || !memory_access_is_direct(region, true, attributes))
		return false;
	/* Another vCPU may put a device there meanwhile. */
	attributes.memory = true;
	return address_space_write(cpu->as, address, attributes, data, size) == MEMTX_OK;
}

bool x86_linear_access(CPUState *cpu, uint64_t address, void *data, size_t size, bool write)
{
	for (size_t done = 0, part; done < size; done += part) {
		uint8_t *bytes = (uint8_t *)data + done;
		uint64_t physical;

		part = MIN(size - done, TARGET_PAGE_SIZE - (address + done) % TARGET_PAGE_SIZE);
		if (!translate(cpu, address + done, write, &physical) ||
		    !(write ? write_ram(cpu, physical, bytes, part) :
			      x86_read_physical(cpu, physical, bytes, part)))
			return false;
	}
	return true;
}

/* The other indices are for physical addresses. */
void x86_vpmu_note_page(CPUState *cpu, vaddr address, int mmu_idx, uint64_t size)
{
	if (mmu_idx != MMU_PHYS_IDX && mmu_idx != MMU_NESTED_IDX)
		tcg_vpmu_note_page(cpu, address, size);
}

/* With page-table isolation, a Linux process has two roots in neighbouring pages. */
void x86_vpmu_switch_space(CPUX86State *env, uint64_t next_cr3)
{
	tcg_vpmu_switch_space(env_cpu(env), next_cr3 >> (TARGET_PAGE_BITS + 1));
}
