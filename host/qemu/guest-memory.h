/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef VPMU_QEMU_GUEST_MEMORY_H
#define VPMU_QEMU_GUEST_MEMORY_H

/* Within one page of RAM or ROM, at a physical address; or NULL. It needs the RCU read lock. */
static inline const void *guest_memory_find(CPUState *cpu, MemTxAttrs attributes, uint64_t address,
					    size_t size)
{
	hwaddr offset, length = size;
	MemoryRegion *region =
		address_space_translate(cpu->as, address, &offset, &length, false, attributes);

	if (length < size || !memory_access_is_direct(region, false, attributes))
		return NULL;
	return qemu_map_ram_ptr(region->ram_block, offset);
}

static inline bool guest_memory_read(CPUState *cpu, MemTxAttrs attributes, uint64_t address,
				     void *data, size_t size)
{
	const void *bytes;

	RCU_READ_LOCK_GUARD();
	bytes = guest_memory_find(cpu, attributes, address, size);
	if (bytes)
		memcpy(data, bytes, size);
	return bytes;
}

#endif
