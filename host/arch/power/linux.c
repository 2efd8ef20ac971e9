// SPDX-License-Identifier: MIT
#include "arch/linux-query.h"
#include "arch/power/layout.h"
#include "arch/power/linux.h"

#define ADDIS_R2_MASK 0xffe00000u
#define ADDIS_R2 0x3c400000u

/* Those are the two instructions with which a function may set up R2. */
size_t power_skipped_by_local_call(const uint8_t *code, size_t size)
{
	uint32_t first = 0;

	memcpy(&first, code, MIN(size, sizeof(first)));
	return (first & ADDIS_R2_MASK) == ADDIS_R2 ? 8 : 0;
}

static uint64_t local_entry(struct linux_query *query, uint64_t function)
{
	g_autoptr(GBytes) bytes = query->read(query->opaque, function, sizeof(uint32_t));

	if (bytes)
		return function +
		       power_skipped_by_local_call(g_bytes_get_data(bytes, NULL), sizeof(uint32_t));
	query_lacks(query, "code at its symbols");
	return function;
}

static void describe(struct linux_query *query, struct linux_layout *layout)
{
	static const char *const levels[POWER_LEVELS] = { "__pgd_index_size", "__pud_index_size",
							  "__pmd_index_size", "__pte_index_size" };
	struct power_layout *own = (struct power_layout *)&layout->arch;

	layout->current_task = query_offset(query, "paca_struct", "__current", "paca_struct");
	own->thread = query_offset(query, "task_struct", "thread", "task_struct.thread");
	own->saved_sp = query_offset(query, "thread_struct", "ksp", "thread_struct.ksp");
	layout->context_id = query_offset(query, "mm_context_t", "id", "mm_context_t.id");
	layout->vmemmap_base = query_address(query, "vmemmap");
	own->kernel_tables = query_address(query, "swapper_pg_dir");
	own->vmemmap_list = query_address_if_any(query, "vmemmap_list");
	for (int i = 0; i < POWER_LEVELS; i++)
		own->index_bits[i] = query_address(query, levels[i]);
	for (int i = 0; i < PROBES && layout->probes[i]; i++)
		layout->probes[i] = local_entry(query, layout->probes[i]);
}

static GBytes *read_vdso(const struct linux_query *query)
{
	uint64_t start = query_address_if_any(query, "vdso64_start");
	uint64_t size = query_address_if_any(query, "vdso64_end") - start;

	return size && size <= MAX_VDSO ? query->read(query->opaque, start, size) : NULL;
}

const struct linux_port power_linux_port = {
	.early_symbols = (const char *const[]){ "__secondary_hold", NULL },
	.system_call = "system_call_common",
	.anchor = "_stext",
	.describe = describe,
	.read_vdso = read_vdso,
};
