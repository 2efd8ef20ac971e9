/* SPDX-License-Identifier: MIT */
/* The files of --symbols. These fail if they cannot be the guest's. */
#ifndef MEASURE_GIVEN_SYMBOLS_H
#define MEASURE_GIVEN_SYMBOLS_H

#include "arch/architecture.h"
#include "measure/guest-files.h"

/* Samples have this pid when the guest's processes are not known. */
#define PID_OF_ALL 0

struct given_symbols {
	const struct architecture *architecture; /* the guest's */
	struct symbols symbols; /* those with fixed addresses; not sealed */
	GArray *maps; /* of the ELF files with fixed addresses */
};

/* Reads a kallsyms, a System.map or an ELF file. The last is also offered to @files. */
bool given_symbols_add(struct given_symbols *given, struct guest_files *files, const char *path,
		       GError **error);

bool given_symbols_are_linux(const struct given_symbols *given);

/* Moves Linux's symbols to where it runs. */
bool given_symbols_relocate(struct given_symbols *given, uint64_t anchor, GError **error);

#endif
