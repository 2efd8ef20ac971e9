/* SPDX-License-Identifier: MIT */
/* Finds a function in an ELF file, by a name as a user gives it. */
#ifndef PROFILE_NAMES_FUNCTION_ENTRIES_H
#define PROFILE_NAMES_FUNCTION_ENTRIES_H

#include "profile/names/elf-file.h"

struct function_entry {
	uint64_t offset, size; /* in the file */
	char *name; /* plain */
};

/*
 * Those that have the name, as it is mangled or not, with or without its arguments. `*` and `?` are
 * wildcards. If there are none and @may_lack_scope, those of the one name that ends so. Returns a
 * struct function_entry for each, which may be none, or NULL after an error.
 */
GArray *function_entries(const struct elf_file *file, const char *name, bool may_lack_scope,
			 GError **error);

bool elf_file_is_go(const struct elf_file *file);

#endif
