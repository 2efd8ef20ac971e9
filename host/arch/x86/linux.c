// SPDX-License-Identifier: MIT
#include "arch/linux-query.h"
#include "arch/x86/layout.h"
#include "arch/x86/linux.h"

#define ORC_HASH_SIZE 20

/* Since 6.4, Linux keeps a hash of the definitions in its orc_types.h. */
static enum orc_format orc_format_by_hash(const struct linux_query *query, uint64_t address)
{
	static const struct {
		uint8_t hash[ORC_HASH_SIZE];
		enum orc_format format;
	} known[] = {
		{ "\xfe\x5d\x32\xbf\x58\x1b\xd6\x3b\x2c\xa9\xa5\xc6\x5b\xa5\xa6\x25\xea\xb3\xfe\x24",
		  ORC_WITH_END_TYPE },
		{ "\x13\x7c\x36\xad\x76\x27\xc4\xdd\x55\x93\x21\x76\xbb\x0e\xcd\xbd\x50\x41\xfc\x82",
		  ORC_RENUMBERED },
	};
	g_autoptr(GBytes) hash = query->read(query->opaque, address, ORC_HASH_SIZE);

	for (size_t i = 0; hash && i < G_N_ELEMENTS(known); i++)
		if (!memcmp(g_bytes_get_data(hash, NULL), known[i].hash, ORC_HASH_SIZE))
			return known[i].format;
	return ORC_NONE;
}

/* Linux 6.3, which has no hash and both of these bits, has a format of its own. */
static enum orc_format orc_format(const struct linux_query *query)
{
	uint64_t hash = query_address_if_any(query, "__start_orc_header");

	if (hash)
		return orc_format_by_hash(query, hash);
	return member_position(query->btf, "orc_entry", "end") >= 0 &&
			       member_position(query->btf, "orc_entry", "signal") < 0 ?
		       ORC_WITH_END_BIT :
		       ORC_NONE;
}

static void describe_orc(struct linux_query *query, struct x86_layout *own)
{
	uint64_t entries = query_address_if_any(query, "__start_orc_unwind");

	own->orc_format = entries ? orc_format(query) : ORC_NONE;
	if (own->orc_format == ORC_NONE) {
		/* A kernel that has the tables keeps no frame pointers to go by instead. */
		if (entries)
			query->obstacle_to_chains =
				"its ORC tables are in a format that vpmu does not know";
		return;
	}
	own->orc_entries = entries;
	own->orc_ips = query_address_if_any(query, "__start_orc_unwind_ip");
	own->orc_ips_end = query_address_if_any(query, "__stop_orc_unwind_ip");
	own->modules = query_address_if_any(query, "modules");
	own->module_list = query_offset(query, "module", "list", NULL);
	own->module_arch = query_offset(query, "module", "arch", NULL);
	own->num_orcs = query_offset(query, "mod_arch_specific", "num_orcs", NULL);
	own->orc_unwind_ip = query_offset(query, "mod_arch_specific", "orc_unwind_ip", NULL);
	own->orc_unwind = query_offset(query, "mod_arch_specific", "orc_unwind", NULL);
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
	describe_orc(query, own);
}

static GBytes *read_vdso(const struct linux_query *query)
{
	uint64_t address = query_address_if_any(query, "vdso64_image") ?:
				   query_address_if_any(query, "vdso_image_64");
	/* A struct vdso_image begins with the image's address and size. */
	g_autoptr(GBytes) image = query->read(query->opaque, address, 16);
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
