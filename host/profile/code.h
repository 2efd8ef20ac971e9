/* SPDX-License-Identifier: MIT */
/* Which code is where in a guest, at one point of a profile. */
#ifndef PROFILE_CODE_H
#define PROFILE_CODE_H

#include "profile/names/jit-code.h"
#include "profile/object.h"

struct map {
	uint64_t start, end, offset;
	struct object *object;
};

struct code {
	GPtrArray *objects;
	GHashTable *by_name;
	struct object *kernel, *jit_object;
	GHashTable *processes; /* from a pid to a GArray of struct map, in ascending order */
	uint32_t changes; /* to those, so far */
	struct frames frames;
	struct jit_code jit;

	/* Only for recording. */
	GArray *linked; /* the maps of any files that the kernel was made from; or NULL */
	GHashTable *kernel_pages; /* the bytes of its code, by address */
};

/* Any of the pointers may be NULL. */
struct code_location {
	struct object *object;
	uint64_t offset;
	/* Its names. */
	struct symbol *symbol;
	const struct frame *frame;
};

struct code *code_new(void);
void code_free(struct code *code);

/* Finds or makes the object of that name. */
struct object *code_object(struct code *code, const char *name);
/* Makes one, and adds a number to a name that is taken. */
struct object *code_new_object(struct code *code, const char *name);

/* Takes the place of any that it overlaps. Returns false if it was there already. */
bool code_map(struct code *code, uint32_t pid, const struct map *map);

void maps_sort(GArray *maps);

/* Without its names. @maps is in ascending order, or NULL. */
struct code_location maps_locate(const GArray *maps, uint64_t address);
struct code_location code_locate(const struct code *code, uint32_t pid, uint64_t address);

/* A number that is the same for as long as an address has the same location. It is never 0. */
static inline uint64_t code_space(const struct code *code, uint32_t pid, bool in_kernel)
{
	return in_kernel ? UINT64_MAX : ((uint64_t)code->changes + 1) << 32 | pid;
}

void code_name(struct code *code, struct code_location *location);
/* For one that has got no symbol from that. Returns whether a JIT has given it one. */
bool code_name_by_jit(const struct code *code, struct code_location *location, uint32_t pid,
		      uint64_t address, uint64_t time_ns);

/* For a symbol that code_name() has found, if it has none. */
void code_add_details(struct code *code, struct object *object, struct symbol *symbol);

/* Keeps a copy of a page of GUEST_PAGE bytes. In the end, the second gives it to the symbols. */
void code_add_kernel_page(struct code *code, uint64_t address, const void *bytes);
void code_share_out_kernel_pages(struct code *code);

#endif
