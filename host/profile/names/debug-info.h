/* SPDX-License-Identifier: MIT */
/* All that can be found out about the code of one ELF file. For one thread at a time. */
#ifndef PROFILE_NAMES_DEBUG_INFO_H
#define PROFILE_NAMES_DEBUG_INFO_H

#include "profile/names/elf-file.h"
#include "profile/names/symbols.h"

/*
 * Another thread may go on using @file. Returns NULL if that has been written over. Without
 * @reads_source, no path in the file is taken for one of the host's.
 */
struct debug_info *debug_info_new(const struct elf_file *file, struct frames *frames,
				  bool reads_source);
void debug_info_free(struct debug_info *info);

/* Code is given by its offset in the file, for all of these. */
void debug_info_add_symbols(struct debug_info *info, struct symbols *symbols);
/* The innermost, or NULL. */
const struct frame *debug_info_frame(struct debug_info *info, uint64_t offset);
struct symbol_details debug_info_details(struct debug_info *info, uint64_t offset, uint64_t size);

#endif
