// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <gelf.h>
#include <glib.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>
#include "base/whole-elf.h"

static bool fits(uint64_t offset, uint64_t length, uint64_t size)
{
	return !length || (offset <= size && length <= size - offset);
}

static const char *check_segments(Elf *elf, uint64_t size)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (!fits(segment.p_offset, segment.p_filesz, size))
			return "segments";
	return NULL;
}

static const char *check_sections(Elf *elf, const GElf_Ehdr *header, uint64_t size)
{
	GElf_Shdr section;
	size_t count;

	/* libelf finds no sections at all if their table is not whole. */
	if (elf_getshdrnum(elf, &count) || !count ||
	    !fits(header->e_shoff, count * header->e_shentsize, size))
		return "section headers";
	for (size_t i = 1; i < count; i++)
		if (gelf_getshdr(elf_getscn(elf, i), &section) && section.sh_type != SHT_NOBITS &&
		    !fits(section.sh_offset, section.sh_size, size))
			return "sections";
	return NULL;
}

static const char *check(Elf *elf, uint64_t size, enum elf_use use)
{
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header))
		return size < sizeof(header) ? "ELF header" : NULL;
	if (!fits(header.e_phoff, (uint64_t)header.e_phnum * header.e_phentsize, size))
		return "program headers";
	/* A file of debugging information may list its program's segments, and hold none. */
	return use == ELF_TO_READ && header.e_shoff ? check_sections(elf, &header, size) :
						      check_segments(elf, size);
}

const char *elf_cut_in(const char *path, enum elf_use use)
{
	/* Merely opening a device can set it going. */
	int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ?
			 open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) :
			 -1;
	const char *part = NULL;
	char magic[SELFMAG];
	struct stat status;
	ssize_t length;

	if (fd < 0)
		return NULL;
	length = pread(fd, magic, sizeof(magic), 0);
	if (length > 0 && !memcmp(magic, ELFMAG, length) && !fstat(fd, &status) &&
	    elf_version(EV_CURRENT)) {
		Elf *elf = elf_begin(fd, ELF_C_READ, NULL);

		part = check(elf, status.st_size, use);
		elf_end(elf);
	}
	close(fd);
	return part;
}
