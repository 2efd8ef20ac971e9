// SPDX-License-Identifier: MIT
#include "agent/protocol.h"
#include "base/paths.h"
#include "base/whole-elf.h"
#include "measure/given-symbols.h"
#include "measure/guest-linux.h"
#include "profile/names/debug-file.h"
#include "profile/names/elf-symbols.h"

static void add_elf(struct given_symbols *given, struct guest_files *files, struct elf_file *file,
		    const char *path)
{
	g_autofree char *real = realpath(path, NULL);
	struct elf_file *debug;
	struct object *object;

	g_ptr_array_add(files->offered, file);
	if (elf_file_is_movable(file))
		return;
	object = code_new_object(files->code, real ? real : path);
	object->file = file;
	object->id = file->id;
	object->has_hosts_source = true;
	debug = debug_file_find(file);
	elf_symbols_add(file, debug, &given->symbols);
	elf_file_free(debug);
	for (guint i = 0; i < file->segments->len; i++) {
		const GElf_Phdr *segment = &g_array_index(file->segments, GElf_Phdr, i);
		struct map map = { segment->p_vaddr, segment->p_vaddr + segment->p_filesz,
				   segment->p_offset, object };

		g_array_append_val(given->maps, map);
	}
}

static bool starts_like_linux(const struct symbols *symbols)
{
	const struct architecture *architecture;

	for (size_t i = 0; (architecture = architecture_at(i)); i++)
		for (const char *const *name = architecture->linux_port->early_symbols; *name;
		     name++)
			if (linux_symbol(symbols, *name))
				return true;
	return false;
}

/* Linux lists its symbols in order of address. Returns one that should have followed, or NULL. */
static const char *missing_from_linux(const struct symbols *symbols)
{
	bool is_linux = starts_like_linux(symbols);

	if (is_linux && !linux_symbol(symbols, "_etext"))
		return "_etext";
	if (is_linux && !linux_symbol(symbols, "_einittext"))
		return "_einittext";
	if (is_linux && linux_symbol(symbols, "__start_rodata") &&
	    !linux_symbol(symbols, "__bss_stop"))
		return "__bss_stop";
	return NULL;
}

/* Modules come last, and each of their lines ends in the module's name in brackets. */
static bool ends_within_a_module(const char *text, size_t size)
{
	const char *newline = memrchr(text, '\n', size);

	return newline && newline > text && newline[-1] == ']' && !strchr("]\n", text[size - 1]);
}

static bool add_list(struct symbols *symbols, const char *text, size_t size, GError **error)
{
	if (ends_within_a_module(text, size))
		return fail_with(error, "it is cut short in its last line");
	if (!symbols_parse(symbols, text, size, error))
		return false;
	return !missing_from_linux(symbols) ||
	       fail_with(error, "it is cut short before %s", missing_from_linux(symbols));
}

static bool read_list(struct symbols *symbols, const char *path, GError **error)
{
	g_autoptr(GMappedFile) text = g_mapped_file_new(path, FALSE, error);

	if (!text)
		return false;
	if (g_mapped_file_get_length(text) > MAX_KALLSYMS)
		return fail_with(error, "it is larger than %u MB", MAX_KALLSYMS >> 20);
	if (!g_mapped_file_get_length(text))
		return fail_with(error, "it is empty, or in /proc");
	return add_list(symbols, g_mapped_file_get_contents(text), g_mapped_file_get_length(text),
			error);
}

bool given_symbols_add(struct given_symbols *given, struct guest_files *files, const char *path,
		       GError **error)
{
	struct elf_file *file = elf_file_open(path);
	const char *cut = file ? NULL : elf_cut_in(path, ELF_TO_READ);
	g_autoptr(GError) cause = NULL;

	if (cut)
		return fail_with(
			error,
			"the symbols '%s' are cut short: the file lacks some of its %s; copy or build it again",
			path, cut);
	if (file && architecture_of_file(path) != given->architecture) {
		elf_file_free(file);
		return fail_with(
			error,
			"the symbols '%s' are not for %s, as the guest is; name the guest's own file",
			path, given->architecture->name);
	}
	if (file) {
		add_elf(given, files, file, path);
		return true;
	}
	if (file_problem(path))
		return fail_with(
			error,
			"cannot read the symbols '%s': %s; name an ELF file, a kallsyms or a System.map",
			path, file_problem(path));
	return read_list(&given->symbols, path, &cause) ||
	       fail_with(
		       error,
		       "cannot use the symbols '%s': %s; name an ELF file of the guest's, or a copy of its kallsyms",
		       path, cause->message);
}

bool given_symbols_are_linux(const struct given_symbols *given)
{
	return linux_anchor(&given->symbols, given->architecture);
}

bool given_symbols_relocate(struct given_symbols *given, uint64_t anchor, GError **error)
{
	const struct linux_port *port = given->architecture->linux_port;
	uint64_t slide = anchor - linux_anchor(&given->symbols, given->architecture)->start;

	if (slide && (!port->alignment || slide % port->alignment))
		return fail_with(
			error,
			"the symbols are another kernel's than the guest's; copy its /proc/kallsyms as root");
	for (guint i = 0; slide && i < given->symbols.list->len; i++) {
		struct symbol *symbol = symbols_at(&given->symbols, i);

		/* They are from another boot, and modules move on their own. */
		if (symbol->start >= port->modules_base) {
			symbol->is_code = false;
		} else if (symbol->start >= port->image_base) {
			symbol->start += slide;
			symbol->end += symbol->end ? slide : 0;
		}
	}
	for (guint i = 0; i < given->maps->len; i++) {
		struct map *map = &g_array_index(given->maps, struct map, i);

		if (map->start >= port->image_base) {
			map->start += slide;
			map->end += slide;
		}
	}
	return true;
}
