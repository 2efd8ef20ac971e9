/* SPDX-License-Identifier: MIT */
/* The functions, lines and instructions that a profile has. Each kind is numbered from 0. */
#ifndef PROFILE_VIEWS_PLACES_H
#define PROFILE_VIEWS_PLACES_H

#include "profile/code.h"
#include "profile/views/pairs.h"

/* The same whether it was called or inlined. */
struct function {
	char *name; /* plain */
	const struct object *object; /* NULL for code that is nowhere known */
	struct source_line home;
	const struct symbol
		*symbol; /* the first that it was seen as; NULL if it was only inlined */
	bool is_inlined; /* anywhere */
	uint32_t number;
};

static inline bool is_always_inlined(const struct function *function)
{
	return function->is_inlined && !function->symbol;
}

/* A line of one function. */
struct spot {
	const struct function *function;
	struct source_line line;
	uint32_t text; /* as a frame's */
};

/* An instruction. */
struct site {
	struct code_location location;
	uint32_t number;
	uint32_t last_thread, last_tally; /* for whoever adds up */
	unsigned int depth;
	uint32_t spots[]; /* in its symbol's function, and then in each that was inlined */
};

struct places {
	bool shows_inlined;
	GPtrArray *functions, *sites;
	GArray *spots;

	GHashTable *function_set, *site_set, *inlined;
	struct pairs lines, spot_numbers;
	uint32_t unknown_function; /* as a symbol's */
};

/* The code's symbols then belong to it, and serve no other. */
void places_init(struct places *places, bool shows_inlined);
void places_clear(struct places *places);

/* For a location that has its names. */
struct site *places_site(struct places *places, struct code_location location);

static inline const struct spot *places_spot(const struct places *places, uint32_t number)
{
	return &g_array_index(places->spots, struct spot, number);
}

static inline uint32_t site_innermost(const struct site *site)
{
	return site->spots[site->depth - 1];
}

/* As "main.c:12", or an empty text. */
char *line_label(struct source_line line);

#endif
