/* SPDX-License-Identifier: MIT */
/* A symbol's instructions, as they were when a profile was recorded. */
#ifndef PROFILE_VIEWS_MACHINE_CODE_H
#define PROFILE_VIEWS_MACHINE_CODE_H

#include "profile/object.h"

struct machine_code {
	const struct architecture *architecture;
	const struct object *object;
	const struct symbol *symbol;
	GBytes *bytes; /* NULL if they are not to be had */
	uint64_t start; /* their offset */
	bool is_32_bit;
};

/* From the profile, or else from a file that still has the same. @symbol is optional. */
bool machine_code_find(struct machine_code *code, const struct architecture *architecture,
		       const struct object *object, const struct symbol *symbol, GError **error);

/* As linked. */
uint64_t machine_code_address(const struct machine_code *code, uint64_t offset);

/* The instruction at an offset, with the name of any function that it leads to; or else NULL. */
char *machine_code_text(const struct machine_code *code, uint64_t offset, unsigned int *length);

#endif
