/* SPDX-License-Identifier: MIT */
/* ELF files. They are read and not mapped, since a build may cut one short at any time. */
#ifndef PROFILE_NAMES_ELF_FILE_H
#define PROFILE_NAMES_ELF_FILE_H

#include <gelf.h>
#include <sys/stat.h>
#include "arch/architecture.h"

#define BUILD_ID_SIZE 20

struct build_id {
	uint8_t bytes[BUILD_ID_SIZE];
	uint8_t size; /* 0 for none */
};

/* For one thread at a time. */
struct elf_file {
	int fd;
	bool owns_fd;
	char *path; /* on the host; NULL for a copy from the guest's memory */
	struct stat status; /* when it was opened */
	Elf *elf;
	const struct architecture *architecture;
	struct build_id id;
	GArray *segments; /* a GElf_Phdr for each that is executable */
};

/* Takes over the descriptor. Returns NULL unless it is a program or library for some guest. */
struct elf_file *elf_file_new(int fd);
/* The same, but only for a regular file that is whole. */
struct elf_file *elf_file_open(const char *path);
/* For another thread, while @file lasts. Returns NULL if it has been written over. */
struct elf_file *elf_file_share(const struct elf_file *file);
void elf_file_free(struct elf_file *file);

bool elf_file_is_movable(const struct elf_file *file);

/* From an address as linked to an offset in the file, and back. These fail for all but code. */
bool elf_file_offset(const struct elf_file *file, uint64_t address, uint64_t *offset);
bool elf_file_address(const struct elf_file *file, uint64_t offset, uint64_t *address);

/* For a section that has contents. @header is optional. The second reads it, or returns NULL. */
bool elf_file_has_section(const struct elf_file *file, const char *name, GElf_Shdr *header);
Elf_Data *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);

/* Returns NULL unless all of that is there. */
GBytes *elf_file_read(const struct elf_file *file, uint64_t offset, uint64_t size);

/* From as much of an ELF file's beginning as there is. */
struct build_id build_id_in(char *bytes, size_t size);
struct build_id build_id_for(const void *content, size_t size);
char *build_id_text(const struct build_id *id);

static inline bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return !memcmp(a, b, sizeof(*a));
}

#endif
