// SPDX-License-Identifier: MIT
#include "arch/linux-query.h"
#include "arch/x86/layout.h"
#include "arch/x86/linux.h"

/* Linux 6.3 has a format of its own, with both bits, which is left to frame pointers. */
static enum orc_format orc_format(const struct btf *btf)
{
	bool end_bit = member_position(btf, "orc_entry", "end") >= 0;
	bool signal_bit = member_position(btf, "orc_entry", "signal") >= 0;

	if (end_bit == signal_bit)
		return ORC_NONE;
	return end_bit ? ORC_WITH_END_BIT : ORC_WITH_END_TYPE;
}

static void describe(struct linux_query *query, struct linux_layout *layout)
{
	struct x86_layout *own = (struct x86_layout *)&layout->arch;

	if (query_has_symbol(query, "pcpu_hot"))
		layout->current_task =
			query_address(query, "pcpu_hot") +
			query_offset(query, "pcpu_hot", "current_task", "current_task");
	else
		layout->current_task = query_address(query, "current_task");
	own->chosen_task =
		query_address(query, "runqueues") + query_offset(query, "rq", "curr", "rq.curr");
	own->own_address = query_address_if_any(query, "this_cpu_off");
	own->page_offset_base = query_address(query, "page_offset_base");
	layout->context_id = query_offset(query, "mm_context_t", "ctx_id", "mm_context_t.ctx_id");
	layout->vmemmap_base = query_address(query, "vmemmap_base");
	own->fs_base = query_offset(query, "task_struct", "thread", "task_struct.thread") +
		       query_offset(query, "thread_struct", "fsbase", "thread_struct.fsbase");
	own->modules = query_address_if_any(query, "modules");
	own->orc_ips = query_address_if_any(query, "__start_orc_unwind_ip");
	own->orc_ips_end = query_address_if_any(query, "__stop_orc_unwind_ip");
	own->orc_entries = query_address_if_any(query, "__start_orc_unwind");
	own->orc_format = own->orc_entries ? orc_format(query->btf) : ORC_NONE;
	own->module_list = query_offset(query, "module", "list", NULL);
	own->module_arch = query_offset(query, "module", "arch", NULL);
	own->num_orcs = query_offset(query, "mod_arch_specific", "num_orcs", NULL);
	own->orc_unwind_ip = query_offset(query, "mod_arch_specific", "orc_unwind_ip", NULL);
	own->orc_unwind = query_offset(query, "mod_arch_specific", "orc_unwind", NULL);
}

static GBytes *read_vdso(const struct linux_query *query)
{
	/* A struct vdso_image begins with the image's address and size. */
	g_autoptr(GBytes) image =
		query->read(query->opaque, query_address_if_any(query, "vdso_image_64"), 16);
	const uint64_t *words = image ? g_bytes_get_data(image, NULL) : NULL;

	return words && words[1] <= MAX_VDSO ? query->read(query->opaque, words[0], words[1]) :
					       NULL;
}

const struct linux_port x86_linux_port = {
	.early_symbols = (const char *const[]){ "fixed_percpu_data", "secondary_startup_64", NULL },
	.system_call = "entry_SYSCALL_64",
	.anchor = "entry_SYSCALL_64",
	.alignment = 2u << 20,
	.image_base = UINT64_C(0xffffffff80000000),
	.modules_base = UINT64_C(0xffffffffc0000000),
	.describe = describe,
	.read_vdso = read_vdso,
};
