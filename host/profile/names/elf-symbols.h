/* SPDX-License-Identifier: MIT */
/* The symbols of an ELF file: from its tables, and for its stubs. */
#ifndef PROFILE_NAMES_ELF_SYMBOLS_H
#define PROFILE_NAMES_ELF_SYMBOLS_H

#include "profile/names/elf-file.h"
#include "profile/names/symbols.h"

/* The parts of the PLT, up to a NULL. */
extern const char *const stub_sections[];

/*
 * Adds the best that there are, at their addresses as linked. @debug is its separate file of
 * debugging information, or NULL. Returns whether they are all its functions, or just the exported.
 */
bool elf_symbols_add(const struct elf_file *file, const struct elf_file *debug,
		     struct symbols *symbols);

#endif
