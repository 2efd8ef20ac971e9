// SPDX-License-Identifier: MIT
#include "profile/names/debug-file.h"
#include "profile/names/elf-symbols.h"

#define RANK_OF_SIZED 4
#define RANK_OF_FUNCTION 2

const char *const stub_sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt", NULL };

static void add_symbol(Elf *elf, const GElf_Sym *entry, const char *name, struct symbols *symbols)
{
	unsigned int type = GELF_ST_TYPE(entry->st_info);
	bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
	bool is_sized = entry->st_size && entry->st_size <= UINT32_MAX;
	struct symbol symbol = { .start = entry->st_value, .name = name };
	GElf_Shdr section;

	if (!name || !*name || entry->st_shndx == SHN_UNDEF || entry->st_shndx >= SHN_LORESERVE ||
	    !gelf_getshdr(elf_getscn(elf, entry->st_shndx), &section))
		return;
	/* Assembly often leaves its labels without a type. */
	symbol.is_code = is_function || (type == STT_NOTYPE && (section.sh_flags & SHF_EXECINSTR));
	symbol.rank = RANK_OF_SIZED * is_sized + RANK_OF_FUNCTION * is_function +
		      (GELF_ST_BIND(entry->st_info) != STB_LOCAL);
	symbol.chooses = type == STT_GNU_IFUNC;
	symbol.end = is_sized ? symbol.start + entry->st_size : 0;
	symbols_add(symbols, symbol);
}

static bool add_table(const struct elf_file *file, unsigned int type, struct symbols *symbols)
{
	GElf_Shdr header;
	GElf_Sym entry;

	for (Elf_Scn *section = NULL; file && (section = elf_nextscn(file->elf, section));) {
		Elf_Data *data;

		if (!gelf_getshdr(section, &header) || header.sh_type != type)
			continue;
		data = elf_getdata(section, NULL);
		for (int i = 0; gelf_getsym(data, i, &entry); i++)
			add_symbol(file->elf, &entry,
				   elf_strptr(file->elf, header.sh_link, entry.st_name), symbols);
		return true;
	}
	return false;
}

/* Otherwise a symbol without a size, such as _init, would take the next section for its own. */
static void add_section_ends(const struct elf_file *file, struct symbols *symbols)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR))
			symbols_add(symbols,
				    (struct symbol){ .start = header.sh_addr + header.sh_size,
						     .name = "" });
}

/* The functions such as strlen that choose among versions of themselves, by their addresses. */
static GHashTable *choosers_among(const struct symbols *symbols)
{
	GHashTable *names = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < symbols->list->len; i++) {
		const struct symbol *symbol = symbols_at(symbols, i);
		gpointer key = GSIZE_TO_POINTER(symbol->start);
		const char *known = symbol->chooses ? g_hash_table_lookup(names, key) : NULL;

		if (symbol->chooses && (!known || *known == '_'))
			g_hash_table_insert(names, key, (char *)symbol->name);
	}
	return names;
}

static void name_slots(Elf *elf, Elf_Scn *section, const GElf_Shdr *header, GHashTable *choosers,
		       GHashTable *slots)
{
	Elf_Scn *table = elf_getscn(elf, header->sh_link);
	Elf_Data *relocations = elf_getdata(section, NULL), *symbols = elf_getdata(table, NULL);
	GElf_Shdr table_header;
	GElf_Rela relocation;
	GElf_Sym symbol;

	for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
		int index = (int)GELF_R_SYM(relocation.r_info);
		char *name = g_hash_table_lookup(choosers, GSIZE_TO_POINTER(relocation.r_addend));

		if (index && gelf_getshdr(table, &table_header) &&
		    gelf_getsym(symbols, index, &symbol))
			name = elf_strptr(elf, table_header.sh_link, symbol.st_name);
		if (name)
			g_hash_table_insert(slots, GSIZE_TO_POINTER(relocation.r_offset), name);
	}
}

/* From the address of a slot of the GOT, to the name of the function that it will point to. */
static GHashTable *slots_of(const struct elf_file *file, const struct symbols *symbols)
{
	g_autoptr(GHashTable) choosers = choosers_among(symbols);
	GHashTable *slots = g_hash_table_new(NULL, NULL);
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA &&
		    (header.sh_flags & SHF_ALLOC))
			name_slots(file->elf, section, &header, choosers, slots);
	return slots;
}

static void add_stubs_in(const struct elf_file *file, const char *section, GHashTable *slots,
			 struct symbols *symbols)
{
	GElf_Shdr header;
	const Elf_Data *code = elf_file_section(file, section, &header);
	struct symbol stub = { .is_code = true, .rank = RANK_OF_SIZED + RANK_OF_FUNCTION };
	size_t size;

	for (size_t at = 0; code && at < code->d_size; at += size) {
		uint64_t slot = 0;
		g_autofree char *name = NULL;

		stub.start = header.sh_addr + at;
		size = file->architecture->read_stub((uint8_t *)code->d_buf + at, code->d_size - at,
						     stub.start, &slot);
		/* The rest lead to the dynamic linker. */
		name = g_strconcat(g_hash_table_lookup(slots, GSIZE_TO_POINTER(slot)) ?:
											"[unbound]",
				   PLT_SUFFIX, NULL);
		stub.end = stub.start + size;
		stub.name = name;
		symbols_add(symbols, stub);
	}
}

static void add_stubs(const struct elf_file *file, struct symbols *symbols)
{
	g_autoptr(GHashTable) slots = NULL;

	if (!file->architecture->read_stub || gelf_getclass(file->elf) != ELFCLASS64)
		return;
	slots = slots_of(file, symbols);
	for (const char *const *name = stub_sections; *name; name++)
		add_stubs_in(file, *name, slots, symbols);
}

bool elf_symbols_add(const struct elf_file *file, const struct elf_file *debug,
		     struct symbols *symbols)
{
	bool whole = add_table(file, SHT_SYMTAB, symbols) || add_table(debug, SHT_SYMTAB, symbols);

	if (!whole) {
		struct elf_file *others = debug_file_unpack(file);

		add_table(file, SHT_DYNSYM, symbols);
		whole = add_table(others, SHT_SYMTAB, symbols);
		elf_file_free(others);
	}
	add_stubs(file, symbols);
	add_section_ends(file, symbols);
	return whole;
}
