/* SPDX-License-Identifier: MIT */
/* Finds the unit, the function and the inlined calls that an address is in. */
#ifndef PROFILE_NAMES_DWARF_SCOPES_H
#define PROFILE_NAMES_DWARF_SCOPES_H

#include <elfutils/libdw.h>
#include "profile/names/frames.h"

struct scopes {
	Dwarf_Die unit; /* that has the table of lines */
	uint64_t discarded_end; /* of its largest function that the linker has moved to 0 */
	unsigned int count; /* 0 if no function is known there */
	Dwarf_Die list[MAX_INLINED + 1]; /* the function, and then each call that was inlined */
};

/* Reads of each unit and function only as much as the addresses that are asked for need. */
struct scope_index *scope_index_new(Dwarf *dwarf);
void scope_index_free(struct scope_index *index);

/* Returns false if no unit has the address. */
bool scope_index_find(struct scope_index *index, uint64_t address, struct scopes *scopes);

#endif
