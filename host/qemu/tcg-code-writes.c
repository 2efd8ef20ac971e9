// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * QEMU drops a page's translations before a store to it, so another vCPU can translate the old
 * bytes again before the store lands. Linux then meets an INT3 that is no longer in memory, and
 * retries it for ever.
 *
 * A translator announces itself and then reads; a writer stores and then looks for announcements.
 * With a barrier on each side, either the one reads the new bytes or the other drops the result.
 * A store in translated code looks for nothing, so its vCPU is made to look when its block ends.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/cputlb.h"
#include "exec/exec-all.h"
#include "exec/ram_addr.h"

#include "tcg-code-writes.h"

/* A page as it was before any of it was translated. */
struct page_copy {
	uint8_t *host;
	uint8_t bytes[];
};

static unsigned long translations;
/* While this thread protects a page: the other vCPUs that could write to it unseen. */
static __thread bool protecting;
static __thread GSList *writers;

static bool is_protected(ram_addr_t address)
{
	return !cpu_physical_memory_get_dirty_flag(address, DIRTY_MEMORY_CODE);
}

void tcg_vpmu_lost_fast_stores(CPUState *cpu)
{
	if (protecting && cpu != current_cpu && !g_slist_find(writers, cpu))
		writers = g_slist_prepend(writers, cpu);
}

/* Dropping the whole page would starve a vCPU that runs code beside another's data. */
static void drop_what_changed(CPUState *cpu, run_on_cpu_data data)
{
	struct page_copy *copy = data.host_ptr;

	RCU_READ_LOCK_GUARD();
	if (qemu_ram_addr_from_host(copy->host) != RAM_ADDR_INVALID) {
		for (size_t start = 0, end; start < TARGET_PAGE_SIZE; start = end + 1) {
			end = start;
			while (end < TARGET_PAGE_SIZE && copy->bytes[end] != copy->host[end])
				end++;
			if (end > start)
				tcg_vpmu_drop_stale_code(copy->host + start, end - start);
		}
	}
	g_atomic_rc_box_release(copy);
}

static struct page_copy *copy_page(ram_addr_t page)
{
	struct page_copy *copy = g_atomic_rc_box_alloc(sizeof(*copy) + TARGET_PAGE_SIZE);

	copy->host = qemu_map_ram_ptr(NULL, QEMU_ALIGN_DOWN(page, TARGET_PAGE_SIZE));
	memcpy(copy->bytes, copy->host, TARGET_PAGE_SIZE);
	return copy;
}

/* A writer may be between its look at the TLB and its store, for as long as the host likes. */
static void protect(ram_addr_t page)
{
	struct page_copy *copy = NULL;

	protecting = true;
	tlb_protect_code(page);
	protecting = false;
	smp_mb();
	for (; writers; writers = g_slist_delete_link(writers, writers)) {
		CPUState *writer = writers->data;

		if (!qatomic_read(&writer->running))
			continue;
		copy = copy ?: copy_page(page);
		async_run_on_cpu(writer, drop_what_changed,
				 RUN_ON_CPU_HOST_PTR(g_atomic_rc_box_acquire(copy)));
	}
	/* The same block could tell us that the code is ready, so we wait for it to end. */
	if (copy)
		async_safe_run_on_cpu(current_cpu, drop_what_changed, RUN_ON_CPU_HOST_PTR(copy));
}

void tcg_vpmu_will_translate(tb_page_addr_t page)
{
	if (page == -1ul)
		return;
	/* QEMU would wait until the block is done, and miss the stores until then. */
	if (!is_protected(page))
		protect(page);
	qatomic_inc(&translations);
	smp_mb__after_rmw();
}

bool tcg_vpmu_translated_meanwhile(void)
{
	static __thread unsigned long seen;
	unsigned long before = seen;

	seen = qatomic_load_acquire(&translations);
	return seen != before;
}

/* This takes the page's lock, and so waits for a translation that is under way. */
void tcg_vpmu_drop_stale_code(void *host, size_t size)
{
	ram_addr_t address = qemu_ram_addr_from_host(host);

	if (address != RAM_ADDR_INVALID && is_protected(address))
		tb_invalidate_phys_range(address, address + size - 1);
}
