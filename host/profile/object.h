/* SPDX-License-Identifier: MIT */
/* A piece of a guest's code: a program, a library, or the kernel. */
#ifndef PROFILE_OBJECT_H
#define PROFILE_OBJECT_H

#include <elfutils/libdw.h>
#include <gelf.h>
#include "profile/symbols.h"

#define BUILD_ID_SIZE 20
#define KERNEL_NAME "[kernel.kallsyms]"
#define VDSO_NAME "[vdso]"

struct build_id {
	uint8_t bytes[BUILD_ID_SIZE];
	uint8_t size; /* 0 for none */
};

struct object {
	char *name; /* plain, and unique in its profile */
	struct build_id id;
	bool is_kernel;
	bool used; /* by a sample */
	uint32_t function; /* as a symbol's, for its addresses that have none */

	/* By offset in the file; the kernel's by address. An ELF file's are read on first use. */
	struct symbols symbols;
	struct elf_file *file; /* or NULL */
	bool symbols_read;
};

struct elf_file {
	int fd;
	Elf *elf;
	struct build_id id;
	GArray *segments; /* a GElf_Phdr for each that is executable */

	/* Opened on first use. */
	bool tables_opened, dwarf_opened;
	struct elf_file *debug; /* a separate file of debugging information, or NULL */
	Dwarf *dwarf;
	Dwarf_CFI *eh_frame;
	GHashTable *frames; /* by offset */
};

/* Takes over the descriptor. Returns NULL unless it is a program or library for some guest. */
struct elf_file *elf_file_new(int fd);
/* The same, but only for a regular file that is whole. */
struct elf_file *elf_file_open(const char *path);
void elf_file_free(struct elf_file *file);
bool elf_file_is_movable(const struct elf_file *file);

/* Adds its symbols, at their addresses as linked or else at their offsets in the file. */
void elf_file_add_symbols(struct elf_file *file, struct symbols *symbols, bool as_linked);

/* The unwinding rules for the code at an offset, or NULL. They last until the next call. */
Dwarf_Frame *elf_file_frame(struct elf_file *file, uint64_t offset);

/* From as much of an ELF file's beginning as there is. */
struct build_id build_id_in(char *bytes, size_t size);
struct build_id build_id_for(const void *content, size_t size);
char *build_id_text(const struct build_id *id);

#endif
