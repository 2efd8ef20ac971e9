// SPDX-License-Identifier: MIT
#include "agent/protocol.h"
#include "measure/given-symbols.h"
#include "measure/guest-linux.h"
#include "profile/whole-elf.h"

/* Only on x86 does Linux move. */
#define KERNEL_IMAGE UINT64_C(0xffffffff80000000)
#define KERNEL_MODULES UINT64_C(0xffffffffc0000000)
#define KERNEL_ALIGNMENT (2u << 20)

static void add_elf(struct given_symbols *given, struct guest_files *files, struct elf_file *file,
		    const char *path)
{
	g_autofree char *real = realpath(path, NULL);
	struct object *object;

	g_ptr_array_add(files->offered, file);
	if (elf_file_is_movable(file))
		return;
	object = code_new_object(files->code, real ? real : path);
	object->file = file;
	object->id = file->id;
	elf_file_add_symbols(file, &given->symbols, true);
	for (guint i = 0; i < file->segments->len; i++) {
		const GElf_Phdr *segment = &g_array_index(file->segments, GElf_Phdr, i);
		struct map map = { segment->p_vaddr, segment->p_vaddr + segment->p_filesz,
				   segment->p_offset, object };

		g_array_append_val(given->maps, map);
	}
}

/* Linux lists its symbols in order of address. Returns one that should have followed, or NULL. */
static const char *missing_from_linux(const struct symbols *symbols)
{
	/* These come early: the first two on x86, the last on POWER. */
	bool is_linux = linux_symbol(symbols, "fixed_percpu_data") ||
			linux_symbol(symbols, "secondary_startup_64") ||
			linux_symbol(symbols, "__secondary_hold");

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

void given_symbols_add(struct given_symbols *given, struct guest_files *files, const char *path)
{
	struct elf_file *file = elf_file_open(path);
	g_autoptr(GMappedFile) text = NULL;
	g_autoptr(GError) error = NULL;
	const char *cut = file ? NULL : elf_cut_in(path, ELF_TO_READ);

	if (cut)
		die("the symbols '%s' are cut short: the file lacks some of its %s; copy or build it again",
		    path, cut);
	if (file && architecture_of_file(path) != given->architecture)
		die("the symbols '%s' are not for %s, as the guest is; name the guest's own file",
		    path, given->architecture->name);
	if (file) {
		add_elf(given, files, file, path);
		return;
	}
	if (file_problem(path))
		die("cannot read the symbols '%s': %s; name an ELF file, a kallsyms or a System.map",
		    path, file_problem(path));
	text = g_mapped_file_new(path, FALSE, &error);
	if (text && g_mapped_file_get_length(text) > MAX_KALLSYMS)
		fail_with(&error, "it is larger than %u MB", MAX_KALLSYMS >> 20);
	if (text && !g_mapped_file_get_length(text))
		fail_with(&error, "it is empty, or in /proc");
	if (error || !add_list(&given->symbols, g_mapped_file_get_contents(text),
			       g_mapped_file_get_length(text), &error))
		die("cannot use the symbols '%s': %s; name an ELF file of the guest's, or a copy of its kallsyms",
		    path, error->message);
}

bool given_symbols_are_linux(const struct given_symbols *given)
{
	return linux_landmark(&given->symbols, given->architecture->id);
}

void given_symbols_relocate(struct given_symbols *given, uint64_t landmark)
{
	uint64_t slide = landmark - linux_landmark(&given->symbols, given->architecture->id)->start;

	if (slide % KERNEL_ALIGNMENT)
		die("the symbols are another kernel's than the guest's; copy its /proc/kallsyms as root");
	for (guint i = 0; slide && i < given->symbols.list->len; i++) {
		struct symbol *symbol = symbols_at(&given->symbols, i);

		/* They are from another boot, and modules move on their own. */
		if (symbol->start >= KERNEL_MODULES) {
			symbol->is_code = false;
		} else if (symbol->start >= KERNEL_IMAGE) {
			symbol->start += slide;
			symbol->end += symbol->end ? slide : 0;
		}
	}
	for (guint i = 0; i < given->maps->len; i++) {
		struct map *map = &g_array_index(given->maps, struct map, i);

		if (map->start >= KERNEL_IMAGE) {
			map->start += slide;
			map->end += slide;
		}
	}
}
