/* SPDX-License-Identifier: MIT */
/* Finds what has been stripped from an ELF file. Each of these returns NULL if there is none. */
#ifndef PROFILE_NAMES_DEBUG_FILE_H
#define PROFILE_NAMES_DEBUG_FILE_H

#include "profile/names/elf-file.h"

/* On this machine, by its build id or its .gnu_debuglink. */
struct elf_file *debug_file_find(const struct elf_file *file);

/* From the servers of $DEBUGINFOD_URLS, which may take long. */
struct elf_file *debug_file_fetch(const struct elf_file *file);

/* The small file of symbols that is packed in its .gnu_debugdata. */
struct elf_file *debug_file_unpack(const struct elf_file *file);

#endif
