// SPDX-License-Identifier: MIT
#include "profile/frame-rules.h"
#include "profile/names/debug-file.h"
#include "profile/names/elf-symbols.h"
#include "profile/names/go-table.h"

#define MAX_CACHED 16384

struct frame_rules {
	const struct elf_file *file;
	Dwarf_CFI *eh_frame;
	struct go_table *go;
	GHashTable *cache; /* by offset */

	bool dwarf_opened;
	struct elf_file *debug;
	Dwarf *dwarf;
};

static void rule_free(gpointer rule)
{
	free(((struct frame_rule *)rule)->dwarf);
	g_free(rule);
}

struct frame_rules *frame_rules_new(const struct elf_file *file)
{
	struct frame_rules *rules = g_new0(struct frame_rules, 1);

	rules->file = file;
	rules->eh_frame = dwarf_getcfi_elf(file->elf);
	/* Its table does not say where a link register is kept. */
	if (!file->architecture->convention->has_link_register)
		rules->go = go_table_new(file);
	rules->cache = g_hash_table_new_full(NULL, NULL, NULL, rule_free);
	return rules;
}

void frame_rules_free(struct frame_rules *rules)
{
	if (!rules)
		return;
	g_hash_table_unref(rules->cache);
	dwarf_cfi_end(rules->eh_frame);
	dwarf_end(rules->dwarf);
	elf_file_free(rules->debug);
	g_free(rules->go);
	g_free(rules);
}

static bool has_debug_frame(const struct elf_file *file)
{
	return file && (elf_file_has_section(file, ".debug_frame", NULL) ||
			elf_file_has_section(file, ".zdebug_frame", NULL));
}

/* This reads all the debugging information, so it is the last resort. */
static Dwarf_CFI *debug_frame(struct frame_rules *rules)
{
	const struct elf_file *file = rules->file;

	if (!rules->dwarf_opened) {
		if (!has_debug_frame(file))
			file = rules->debug = debug_file_find(file);
		if (has_debug_frame(file))
			rules->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	}
	rules->dwarf_opened = true;
	return dwarf_getcfi(rules->dwarf);
}

/* Only some linkers give them a table. */
static bool is_in_stubs(const struct elf_file *file, uint64_t address)
{
	GElf_Shdr header;

	for (const char *const *name = stub_sections; file->architecture->read_stub && *name;
	     name++)
		if (elf_file_has_section(file, *name, &header) &&
		    address - header.sh_addr < header.sh_size)
			return true;
	return false;
}

static struct frame_rule look_up(struct frame_rules *rules, uint64_t offset)
{
	struct frame_rule rule = { 0 };
	struct go_function function;
	uint64_t address;

	if (!elf_file_address(rules->file, offset, &address))
		return rule;
	if (rules->go && go_table_find(rules->go, address, &function)) {
		int64_t size = go_table_frame_size(rules->go, &function, address);

		if (size >= 0)
			return (struct frame_rule){ .go_function = function.name,
						    .go_frame_size = size };
	}
	if (dwarf_cfi_addrframe(rules->eh_frame, address, &rule.dwarf) &&
	    dwarf_cfi_addrframe(debug_frame(rules), address, &rule.dwarf))
		rule = (struct frame_rule){ .is_stub = is_in_stubs(rules->file, address) };
	return rule;
}

const struct frame_rule *frame_rules_at(struct frame_rules *rules, uint64_t offset)
{
	struct frame_rule *rule = g_hash_table_lookup(rules->cache, GSIZE_TO_POINTER(offset));

	if (rule)
		return rule;
	if (g_hash_table_size(rules->cache) == MAX_CACHED)
		g_hash_table_remove_all(rules->cache);
	rule = g_new(struct frame_rule, 1);
	*rule = look_up(rules, offset);
	g_hash_table_insert(rules->cache, GSIZE_TO_POINTER(offset), rule);
	return rule;
}
