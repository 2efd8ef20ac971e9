/* SPDX-License-Identifier: MIT */
/* The names of code that processes have compiled. One address may have several, in turn. */
#ifndef PROFILE_NAMES_JIT_CODE_H
#define PROFILE_NAMES_JIT_CODE_H

#include "profile/names/symbols.h"

struct jit_piece {
	struct symbol symbol; /* by address */
	uint64_t time_ns; /* when it came there; 0 if that is not known */
	uint32_t pid;
	uint32_t order; /* in which it was added */
	uint64_t reach; /* the highest end so far in its process, once sealed */
};

struct jit_code {
	GArray *pieces;
	GStringChunk *names;
};

void jit_code_init(struct jit_code *jit);
void jit_code_clear(struct jit_code *jit);

/* Copies the name. Among pieces with the same time, a later one replaces an earlier. */
void jit_code_add(struct jit_code *jit, uint32_t pid, uint64_t time_ns, uint64_t start,
		  uint64_t size, const char *name);
/* After the last addition. */
void jit_code_seal(struct jit_code *jit);

/* What came there last by that time, or else what came first, as some are told of late. Or NULL. */
struct symbol *jit_code_find(const struct jit_code *jit, uint32_t pid, uint64_t address,
			     uint64_t time_ns);

#define jit_piece_at(jit, index) (&g_array_index((jit)->pieces, struct jit_piece, index))

#endif
