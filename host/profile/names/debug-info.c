// SPDX-License-Identifier: MIT
#include <dwarf.h>
#include "base/paths.h"
#include "profile/names/debug-file.h"
#include "profile/names/debug-info.h"
#include "profile/names/dwarf-scopes.h"
#include "profile/names/elf-symbols.h"
#include "profile/names/go-table.h"

struct debug_info {
	struct frames *frames;
	bool reads_source;
	struct elf_file *file, *debug; /* the second may be NULL, as may the rest */
	struct go_table *go;
	Dwarf *dwarf;
	struct scope_index *scopes;
	GHashTable *sources; /* by the address of a name in the tables */
};

static Dwarf *dwarf_of(const struct elf_file *file)
{
	Dwarf *dwarf = file ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL) : NULL;

	/* A stripped file may have kept its .debug_frame. */
	if (dwarf && !dwarf_get_units(dwarf, NULL, &(Dwarf_CU *){ NULL }, NULL, NULL, NULL, NULL))
		return dwarf;
	dwarf_end(dwarf);
	return NULL;
}

struct debug_info *debug_info_new(const struct elf_file *file, struct frames *frames,
				  bool reads_source)
{
	struct debug_info info = { frames, reads_source, .file = elf_file_share(file) };

	if (!info.file)
		return NULL;
	info.go = go_table_new(info.file);
	info.dwarf = dwarf_of(info.file);
	if (!info.dwarf) {
		info.debug = debug_file_find(info.file) ?: debug_file_fetch(info.file);
		info.dwarf = dwarf_of(info.debug);
	}
	info.scopes = info.dwarf ? scope_index_new(info.dwarf) : NULL;
	info.sources = g_hash_table_new(NULL, NULL);
	return g_memdup2(&info, sizeof(info));
}

void debug_info_free(struct debug_info *info)
{
	if (!info)
		return;
	g_hash_table_unref(info->sources);
	scope_index_free(info->scopes);
	dwarf_end(info->dwarf);
	g_free(info->go);
	elf_file_free(info->debug);
	elf_file_free(info->file);
	g_free(info);
}

void debug_info_add_symbols(struct debug_info *info, struct symbols *symbols)
{
	guint kept = 0;

	if (!elf_symbols_add(info->file, info->debug, symbols) && info->go)
		go_table_add_symbols(info->go, symbols);
	symbols_seal(symbols);
	for (guint i = 0; i < symbols->list->len; i++) {
		struct symbol symbol = *symbols_at(symbols, i);
		uint64_t size = symbol.end - symbol.start;

		if (!elf_file_offset(info->file, symbol.start, &symbol.start))
			continue;
		symbol.end = symbol.start + size;
		*symbols_at(symbols, kept++) = symbol;
	}
	g_array_set_size(symbols->list, kept);
	/* The segments need not be in the order of their addresses. */
	if (info->file->segments->len > 1)
		symbols_seal(symbols);
}

static const char *text_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* Only then can a relative path be taken to lead from here to its source, and not to another's. */
static bool is_built_here(const struct elf_file *file)
{
	g_autofree char *here = realpath(".", NULL), *within = g_strconcat(here ?: "", "/", NULL);

	return here && file->path && g_str_has_prefix(file->path, within);
}

/* @unit is NULL for Go's own table. */
static struct source_file *source_named(struct debug_info *info, Dwarf_Die *unit, const char *name)
{
	struct source_file *file = name ? g_hash_table_lookup(info->sources, name) : NULL;
	const char *directory;
	g_autofree char *whole = NULL, *path = NULL;

	if (file || !name)
		return file;
	directory = unit ? text_of(unit, DW_AT_comp_dir) : NULL;
	if (directory && g_path_is_absolute(directory) && !g_path_is_absolute(name))
		whole = g_build_filename(directory, name, NULL);
	path = tidy_path(whole ?: name, info->reads_source);
	file = frames_file(info->frames, path);
	if (info->reads_source && (g_path_is_absolute(file->path) || is_built_here(info->file)))
		source_file_examine(file, info->file->status.st_mtim);
	g_hash_table_insert(info->sources, (char *)name, file);
	return file;
}

/* Unlike dwarf_decl_file(), this knows that DWARF 5 has a file with the number 0. */
static struct source_line line_of(struct debug_info *info, Dwarf_Die *die, unsigned int file_name,
				  unsigned int line_name)
{
	Dwarf_Attribute file, line;
	Dwarf_Word index, number = 0;
	Dwarf_Files *files;
	Dwarf_Half version;
	Dwarf_Die unit;

	if (dwarf_formudata(dwarf_attr_integrate(die, file_name, &file), &index) ||
	    !dwarf_cu_die(file.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
	    (!index && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL))
		return (struct source_line){ 0 };
	dwarf_formudata(dwarf_attr_integrate(die, line_name, &line), &number);
	return (struct source_line){
		source_named(info, &unit, dwarf_filesrc(files, index, NULL, NULL)), number
	};
}

static Dwarf_Die *follow(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	die = dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), die);
	return die && !dwarf_peel_type(die, die) ? die : NULL;
}

static struct source_line home_of(struct debug_info *info, struct scopes *scopes,
				  unsigned int depth)
{
	Dwarf_Die die = scopes->list[depth];

	/* Go says where a function is declared only if it is not inlined. Its names suffice. */
	if (dwarf_srclang(&scopes->unit) == DW_LANG_Go)
		return (struct source_line){ 0 };
	/* gcc gives a lambda's place only to the class that its "this" points to. */
	if (!dwarf_hasattr_integrate(&die, DW_AT_decl_line) &&
	    !follow(follow(follow(&die, DW_AT_object_pointer), DW_AT_type), DW_AT_type))
		return (struct source_line){ 0 };
	return line_of(info, &die, DW_AT_decl_file, DW_AT_decl_line);
}

/* libdw mixes the lines of discarded code with those of the code that really is there. */
static struct source_line line_at(struct debug_info *info, struct scopes *scopes, uint64_t address)
{
	Dwarf_Line *line = dwarf_getsrc_die(&scopes->unit, address);
	int number;

	if (address < scopes->discarded_end || dwarf_lineno(line, &number) || number <= 0)
		return (struct source_line){ 0 };
	return (struct source_line){
		source_named(info, &scopes->unit, dwarf_linesrc(line, NULL, NULL)), number
	};
}

static const struct frame *add_frame(struct debug_info *info, struct frame frame,
				     struct source_line line)
{
	frame.line = line;
	frame.text = source_file_line_hash(line.file, line.number);
	return frames_add(info->frames, frame);
}

static const struct frame *frame_by_dwarf(struct debug_info *info, struct scopes *scopes,
					  uint64_t address)
{
	struct frame frame = { 0 };

	for (unsigned int depth = 1; depth < scopes->count; depth++) {
		Dwarf_Die *call = &scopes->list[depth];

		frame.caller = add_frame(info, frame,
					 line_of(info, call, DW_AT_call_file, DW_AT_call_line));
		frame.name = text_of(call, DW_AT_linkage_name)		    ?:
				     text_of(call, DW_AT_MIPS_linkage_name) ?:
				     text_of(call, DW_AT_name)		    ?:
									      "[inlined code]";
		frame.home = home_of(info, scopes, depth);
	}
	return add_frame(info, frame, line_at(info, scopes, address));
}

const struct frame *debug_info_frame(struct debug_info *info, uint64_t offset)
{
	struct go_function function;
	struct source_line line = { 0 };
	struct scopes scopes;
	uint64_t address;

	if (!elf_file_address(info->file, offset, &address))
		return NULL;
	if (info->scopes && scope_index_find(info->scopes, address, &scopes))
		return frame_by_dwarf(info, &scopes, address);
	if (info->go && go_table_find(info->go, address, &function))
		line.file = source_named(info, NULL,
					 go_table_line(info->go, &function, address, &line.number));
	return line.file ? add_frame(info, (struct frame){ 0 }, line) : NULL;
}

struct symbol_details debug_info_details(struct debug_info *info, uint64_t offset, uint64_t size)
{
	g_autoptr(GBytes) code = elf_file_read(info->file, offset, size);
	struct symbol_details details = { .address = offset };
	struct scopes scopes;

	if (code)
		digest_of(g_bytes_get_data(code, NULL), size, details.digest);
	if (elf_file_address(info->file, offset, &details.address) && info->scopes &&
	    scope_index_find(info->scopes, details.address, &scopes) && scopes.count)
		details.home = home_of(info, &scopes, 0);
	return details;
}
