/* SPDX-License-Identifier: MIT */
/* The table of functions that Go's runtime needs, and that no stripping removes. From Go 1.18. */
#ifndef PROFILE_NAMES_GO_TABLE_H
#define PROFILE_NAMES_GO_TABLE_H

#include "profile/names/elf-file.h"
#include "profile/names/symbols.h"

struct go_function {
	uint64_t start, end; /* as linked, like all addresses here */
	const char *name;
	uint64_t record; /* in the table */
};

/* Returns NULL unless the file has one. Release it with g_free(), before the file. */
struct go_table *go_table_new(const struct elf_file *file);

/* These fail past the last function, and where there is none. */
bool go_table_function(const struct go_table *table, uint32_t index, struct go_function *function);
bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *function);

void go_table_add_symbols(const struct go_table *table, struct symbols *symbols);

/* How far the stack pointer is below the return address. Negative if that is not known. */
int64_t go_table_frame_size(const struct go_table *table, const struct go_function *function,
			    uint64_t address);

/* Returns the file, or NULL. */
const char *go_table_line(const struct go_table *table, const struct go_function *function,
			  uint64_t address, uint32_t *line);

#endif
