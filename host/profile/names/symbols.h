/* SPDX-License-Identifier: MIT */
/* Names for ranges of addresses. */
#ifndef PROFILE_NAMES_SYMBOLS_H
#define PROFILE_NAMES_SYMBOLS_H

#include "base/text.h"
#include "profile/names/demangle.h"
#include "profile/names/frames.h"

struct symbol_details {
	uint64_t address; /* as linked */
	struct source_line home; /* where it is declared */
	uint8_t digest[DIGEST_SIZE]; /* of its code, if that is in a file */
	/* The kernel's is in none. This is as much of it as was seen, or NULL. */
	GBytes *code;
	uint64_t code_start;
};

void symbol_details_free(struct symbol_details *details);

struct symbol {
	uint64_t start, end;
	const char *name; /* as found: not yet demangled, and not plain */
	uint8_t rank; /* of several at one address, the highest is kept */
	bool is_code;
	bool chooses; /* as an IFUNC does, the code that others then call by its name */
	bool is_jits;
	struct symbol_details *details; /* NULL unless the profile uses it */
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
