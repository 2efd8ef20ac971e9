/* SPDX-License-Identifier: MIT */
/* libelf takes what is missing from a file for something that the file never had. */
#ifndef BASE_WHOLE_ELF_H
#define BASE_WHOLE_ELF_H

enum elf_use {
	ELF_TO_RUN,
	ELF_TO_READ, /* for its symbols and unwinding tables */
};

/* The part in which an ELF file ends too early. NULL if it is whole, or no ELF file at all. */
const char *elf_cut_in(const char *path, enum elf_use use);

#endif
