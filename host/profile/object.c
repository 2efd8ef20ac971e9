// SPDX-License-Identifier: MIT
/* ELF files. They are read and not mapped, since a build may cut one short at any time. */
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <unistd.h>
#include "arch/architecture.h"
#include "base/whole-elf.h"
#include "profile/object.h"

#define MAX_CACHED_FRAMES 16384

static struct build_id build_id_of(Elf *elf)
{
	struct build_id id = { 0 };
	const void *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);

	if (size > 0) {
		id.size = MIN(size, BUILD_ID_SIZE);
		memcpy(id.bytes, bytes, id.size);
	}
	return id;
}

struct build_id build_id_in(char *bytes, size_t size)
{
	Elf *elf = elf_version(EV_CURRENT) ? elf_memory(bytes, size) : NULL;
	struct build_id id = elf ? build_id_of(elf) : (struct build_id){ 0 };

	elf_end(elf);
	return id;
}

struct build_id build_id_for(const void *content, size_t size)
{
	g_autoptr(GChecksum) sha1 = g_checksum_new(G_CHECKSUM_SHA1);
	struct build_id id = { .size = BUILD_ID_SIZE };

	g_checksum_update(sha1, content, (gssize)size);
	g_checksum_get_digest(sha1, id.bytes, &(gsize){ BUILD_ID_SIZE });
	return id;
}

char *build_id_text(const struct build_id *id)
{
	GString *text = g_string_new(NULL);

	for (int i = 0; i < id->size; i++)
		g_string_append_printf(text, "%02x", id->bytes[i]);
	return g_string_free(text, FALSE);
}

struct elf_file *elf_file_new(int fd)
{
	struct elf_file *file = g_new0(struct elf_file, 1);
	GElf_Ehdr header;
	GElf_Phdr segment;

	file->fd = fd;
	file->elf = elf_version(EV_CURRENT) ? elf_begin(fd, ELF_C_READ, NULL) : NULL;
	file->segments = g_array_new(FALSE, FALSE, sizeof(segment));
	file->frames = g_hash_table_new_full(NULL, NULL, NULL, free);
	if (!gelf_getehdr(file->elf, &header) || header.e_type == ET_REL ||
	    !architecture_with_elf_machine(header.e_machine)) {
		elf_file_free(file);
		return NULL;
	}
	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
			g_array_append_val(file->segments, segment);
	file->id = build_id_of(file->elf);
	return file;
}

struct elf_file *elf_file_open(const char *path)
{
	/* Merely opening a device can set it going. */
	int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) && !elf_cut_in(path, ELF_TO_READ) ?
			 open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) :
			 -1;

	return fd < 0 ? NULL : elf_file_new(fd);
}

static void release(struct elf_file *file)
{
	if (!file)
		return;
	g_hash_table_unref(file->frames);
	g_array_unref(file->segments);
	dwarf_cfi_end(file->eh_frame);
	dwarf_end(file->dwarf);
	elf_end(file->elf);
	close(file->fd);
	g_free(file);
}

void elf_file_free(struct elf_file *file)
{
	struct elf_file *debug = file ? file->debug : NULL;

	release(file);
	release(debug);
}

bool elf_file_is_movable(const struct elf_file *file)
{
	GElf_Ehdr header;

	return gelf_getehdr(file->elf, &header) && header.e_type == ET_DYN;
}

static void open_tables(struct elf_file *file)
{
	g_autofree char *id = NULL, *path = NULL;

	if (file->tables_opened)
		return;
	file->tables_opened = true;
	file->eh_frame = dwarf_getcfi_elf(file->elf);
	if (!file->id.size)
		return;
	id = build_id_text(&file->id);
	path = g_strdup_printf("/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2);
	file->debug = elf_file_open(path);
}

static const GElf_Phdr *segment_with(const struct elf_file *file, uint64_t position, bool is_offset)
{
	for (guint i = 0; i < file->segments->len; i++) {
		const GElf_Phdr *segment = &g_array_index(file->segments, GElf_Phdr, i);

		if (position - (is_offset ? segment->p_offset : segment->p_vaddr) <
		    segment->p_filesz)
			return segment;
	}
	return NULL;
}

static void add_symbol(const struct elf_file *file, Elf *elf, const GElf_Sym *entry,
		       const char *name, struct symbols *symbols, bool as_linked)
{
	const GElf_Phdr *segment = segment_with(file, entry->st_value, false);
	unsigned int type = GELF_ST_TYPE(entry->st_info);
	bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
	struct symbol symbol = { .start = entry->st_value, .name = name };
	GElf_Shdr section;

	if (!name || !*name || entry->st_shndx == SHN_UNDEF || entry->st_shndx >= SHN_LORESERVE ||
	    (!segment && !as_linked) || !gelf_getshdr(elf_getscn(elf, entry->st_shndx), &section))
		return;
	/* Assembly often leaves its labels without a type. */
	symbol.is_code = is_function || (type == STT_NOTYPE && (section.sh_flags & SHF_EXECINSTR));
	symbol.rank = 4 * !!entry->st_size + 2 * is_function +
		      (GELF_ST_BIND(entry->st_info) != STB_LOCAL);
	if (!as_linked)
		symbol.start += segment->p_offset - segment->p_vaddr;
	symbol.end = entry->st_size ? symbol.start + entry->st_size : 0;
	symbols_add(symbols, symbol);
}

static bool add_table(const struct elf_file *file, Elf *elf, unsigned int type,
		      struct symbols *symbols, bool as_linked)
{
	GElf_Shdr header;
	GElf_Sym entry;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		Elf_Data *data;

		if (!gelf_getshdr(section, &header) || header.sh_type != type)
			continue;
		data = elf_getdata(section, NULL);
		for (int i = 0; gelf_getsym(data, i, &entry); i++)
			add_symbol(file, elf, &entry,
				   elf_strptr(elf, header.sh_link, entry.st_name), symbols,
				   as_linked);
		return true;
	}
	return false;
}

/* Otherwise a symbol without a size, such as _init, would take the next section for its own. */
static void add_section_ends(const struct elf_file *file, struct symbols *symbols, bool as_linked)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR))
			symbols_add(symbols,
				    (struct symbol){ .start = (as_linked ? header.sh_addr :
									   header.sh_offset) +
							      header.sh_size,
						     .name = "" });
}

void elf_file_add_symbols(struct elf_file *file, struct symbols *symbols, bool as_linked)
{
	open_tables(file);
	if (!add_table(file, file->elf, SHT_SYMTAB, symbols, as_linked) &&
	    !(file->debug && add_table(file, file->debug->elf, SHT_SYMTAB, symbols, as_linked)))
		add_table(file, file->elf, SHT_DYNSYM, symbols, as_linked);
	add_section_ends(file, symbols, as_linked);
}

static Dwarf_Frame *look_up_frame(struct elf_file *file, uint64_t offset)
{
	const GElf_Phdr *segment = segment_with(file, offset, true);
	Dwarf_Frame *frame = NULL;
	uint64_t address;

	if (!segment)
		return NULL;
	address = offset - segment->p_offset + segment->p_vaddr;
	open_tables(file);
	if (!dwarf_cfi_addrframe(file->eh_frame, address, &frame))
		return frame;
	/* This reads all the debugging information, so it is the last resort. */
	if (!file->dwarf_opened)
		file->dwarf = dwarf_begin_elf((file->debug ? file->debug : file)->elf, DWARF_C_READ,
					      NULL);
	file->dwarf_opened = true;
	return dwarf_cfi_addrframe(dwarf_getcfi(file->dwarf), address, &frame) ? NULL : frame;
}

Dwarf_Frame *elf_file_frame(struct elf_file *file, uint64_t offset)
{
	gpointer key = GSIZE_TO_POINTER(offset), frame;

	if (g_hash_table_lookup_extended(file->frames, key, NULL, &frame))
		return frame;
	if (g_hash_table_size(file->frames) == MAX_CACHED_FRAMES)
		g_hash_table_remove_all(file->frames);
	frame = look_up_frame(file, offset);
	g_hash_table_insert(file->frames, key, frame);
	return frame;
}
