/* SPDX-License-Identifier: MIT */
/* Which code is where in a guest, at one point of a profile. */
#ifndef PROFILE_CODE_H
#define PROFILE_CODE_H

#include "profile/object.h"

struct map {
	uint64_t start, end, offset;
	struct object *object;
};

struct code {
	GPtrArray *objects;
	GHashTable *by_name;
	struct object *kernel;
	GHashTable *processes; /* from a pid to a GArray of struct map, in ascending order */
	uint32_t changes; /* to those, so far */
};

/* Any of the pointers may be NULL. */
struct code_location {
	struct object *object;
	struct symbol *symbol;
	uint64_t offset;
};

/* One sample. Its addresses go from the running instruction out to the oldest call. */
struct sample {
	uint64_t time_ns, period;
	uint32_t cpu, pid, tid;
	const char *task; /* its name, plain */
	unsigned int depth, kernel_depth; /* the kernel's come first */
	uint64_t addresses[];
};

#define MAX_DEPTH 512

struct code *code_new(void);
void code_free(struct code *code);

/* Finds or makes the object of that name. */
struct object *code_object(struct code *code, const char *name);
/* Makes one, and adds a number to a name that is taken. */
struct object *code_new_object(struct code *code, const char *name);

/* Takes the place of any that it overlaps. Returns false if it was there already. */
bool code_map(struct code *code, uint32_t pid, const struct map *map);

/* Without its symbol. */
struct code_location code_locate(const struct code *code, uint32_t pid, uint64_t address);
struct code_location code_resolve(const struct code *code, const struct sample *sample,
				  unsigned int frame);

/* With room for MAX_DEPTH addresses. */
struct sample *sample_new(void);

#endif
