// SPDX-License-Identifier: MIT
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <unistd.h>
#include "base/checksum.h"
#include "base/whole-elf.h"
#include "profile/names/elf-file.h"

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
	struct build_id id = { .size = BUILD_ID_SIZE };

	checksum_of(G_CHECKSUM_SHA1, content, size, id.bytes, id.size);
	return id;
}

char *build_id_text(const struct build_id *id)
{
	GString *text = g_string_new(NULL);

	for (int i = 0; i < id->size; i++)
		g_string_append_printf(text, "%02x", id->bytes[i]);
	return g_string_free(text, FALSE);
}

static struct elf_file *begin(int fd, bool owns_fd)
{
	struct elf_file *file = g_new0(struct elf_file, 1);
	GElf_Ehdr header;
	GElf_Phdr segment;

	file->fd = fd;
	file->owns_fd = owns_fd;
	file->elf = elf_version(EV_CURRENT) ? elf_begin(fd, ELF_C_READ, NULL) : NULL;
	file->segments = g_array_new(FALSE, FALSE, sizeof(segment));
	if (gelf_getehdr(file->elf, &header) && header.e_type != ET_REL)
		file->architecture = architecture_with_elf_machine(header.e_machine);
	if (!file->architecture || fstat(fd, &file->status)) {
		elf_file_free(file);
		return NULL;
	}
	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
			g_array_append_val(file->segments, segment);
	file->id = build_id_of(file->elf);
	return file;
}

struct elf_file *elf_file_new(int fd)
{
	return begin(fd, true);
}

struct elf_file *elf_file_open(const char *path)
{
	/* Merely opening a device can set it going. */
	int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) && !elf_cut_in(path, ELF_TO_READ) ?
			 open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) :
			 -1;
	struct elf_file *file = fd < 0 ? NULL : elf_file_new(fd);

	if (file)
		file->path = realpath(path, NULL);
	return file;
}

struct elf_file *elf_file_share(const struct elf_file *file)
{
	struct elf_file *same = begin(file->fd, false);

	if (!same)
		return NULL;
	same->path = g_strdup(file->path);
	if (file->id.size ?
		    build_id_equal(&file->id, &same->id) :
		    !memcmp(&file->status.st_mtim, &same->status.st_mtim, sizeof(struct timespec)))
		return same;
	elf_file_free(same);
	return NULL;
}

void elf_file_free(struct elf_file *file)
{
	if (!file)
		return;
	g_array_unref(file->segments);
	elf_end(file->elf);
	if (file->owns_fd)
		close(file->fd);
	g_free(file->path);
	g_free(file);
}

bool elf_file_is_movable(const struct elf_file *file)
{
	GElf_Ehdr header;

	return gelf_getehdr(file->elf, &header) && header.e_type == ET_DYN;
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

bool elf_file_offset(const struct elf_file *file, uint64_t address, uint64_t *offset)
{
	const GElf_Phdr *segment = segment_with(file, address, false);

	if (segment)
		*offset = address - segment->p_vaddr + segment->p_offset;
	return segment;
}

bool elf_file_address(const struct elf_file *file, uint64_t offset, uint64_t *address)
{
	const GElf_Phdr *segment = segment_with(file, offset, true);

	if (segment)
		*address = offset - segment->p_offset + segment->p_vaddr;
	return segment;
}

static Elf_Scn *find_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
		    header->sh_size &&
		    !g_strcmp0(elf_strptr(file->elf, names, header->sh_name), name))
			return section;
	return NULL;
}

bool elf_file_has_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	return find_section(file, name, header ?: &(GElf_Shdr){ 0 });
}

Elf_Data *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	return elf_getdata(find_section(file, name, header ?: &(GElf_Shdr){ 0 }), NULL);
}

GBytes *elf_file_read(const struct elf_file *file, uint64_t offset, uint64_t size)
{
	g_autofree void *bytes = size <= (uint64_t)file->status.st_size ? g_malloc(size) : NULL;

	return bytes && pread(file->fd, bytes, size, (off_t)offset) == (ssize_t)size ?
		       g_bytes_new_take(g_steal_pointer(&bytes), size) :
		       NULL;
}
