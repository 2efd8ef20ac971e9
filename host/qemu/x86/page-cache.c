// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/address-spaces.h"

#include "qemu/guest-memory.h"
#include "qemu/x86/memory.h"
#include "qemu/x86/page-cache.h"

#define PAGES 64

/* Odd while the memory map changes. What it had before stays until the RCU readers are done. */
static uint64_t generation = 2;

static __thread struct {
	uint64_t generation, address;
	const uint8_t *bytes;
} pages[PAGES];

static void advance(MemoryListener *listener)
{
	qatomic_inc(&generation);
}

void page_cache_init(void)
{
	static MemoryListener listener = { .name = "vpmu", .begin = advance, .commit = advance };

	memory_listener_register(&listener, &address_space_memory);
}

bool page_cache_read(CPUState *cpu, uint64_t address, void *data, size_t size)
{
	MemTxAttrs attributes = cpu_get_mem_attrs(cpu_env(cpu));
	uint64_t start = address & TARGET_PAGE_MASK, now;
	typeof(*pages) *page = &pages[(address >> TARGET_PAGE_BITS) % PAGES];

	RCU_READ_LOCK_GUARD();
	now = qatomic_load_acquire(&generation);
	if (page->generation != now || page->address != start) {
		page->bytes = guest_memory_find(cpu, attributes, start, TARGET_PAGE_SIZE);
		page->address = start;
		page->generation = now % 2 || attributes.secure ? 0 : now;
	}
	if (!page->bytes || attributes.secure)
		return x86_read_physical(cpu, address, data, size);
	memcpy(data, page->bytes + (address - start), size);
	return true;
}
