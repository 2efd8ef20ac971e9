/* SPDX-License-Identifier: MIT */
/* Names for ranges of addresses. */
#ifndef PROFILE_SYMBOLS_H
#define PROFILE_SYMBOLS_H

#include <stdint.h>
#include "base/error.h"
#include "base/text.h"

struct symbol {
	uint64_t start, end;
	const char *name; /* as found: not yet demangled, and not plain */
	uint8_t rank; /* of several at one address, the highest is kept */
	bool is_code;
	bool used; /* by a sample */
	uint32_t function; /* its number in a struct calls, plus 1; 0 until it has one */
};

struct symbols {
	GArray *list;
	GStringChunk *names;
};

void symbols_init(struct symbols *symbols);
void symbols_clear(struct symbols *symbols);

/* Copies the name. With an end of 0, it reaches to the next symbol. */
void symbols_add(struct symbols *symbols, struct symbol symbol);

/* After the last addition: sorts them, drops all but code, and makes the ranges disjoint. */
void symbols_seal(struct symbols *symbols);
struct symbol *symbols_find(const struct symbols *symbols, uint64_t address);

/* Demangled and plain. */
char *symbol_label(const struct symbol *symbol);

/* Adds the lines of a kallsyms or a System.map, or of nm's output. */
bool symbols_parse(struct symbols *symbols, const char *text, size_t size, GError **error);

#define symbols_at(symbols, index) (&g_array_index((symbols)->list, struct symbol, index))

#endif
