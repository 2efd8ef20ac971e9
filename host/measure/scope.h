/* SPDX-License-Identifier: MIT */
/* The client's side of measuring only a function of a command, or its regions. */
#ifndef MEASURE_SCOPE_H
#define MEASURE_SCOPE_H

#include "measure/control.h"
#include "measure/guest-files.h"

/* All of one name, in any thread or process. A function is one too. */
struct region {
	const char *name; /* plain */
	uint64_t entries, running_ns;
	struct part_count counts[CONTROL_MAX_EVENTS]; /* with those of the regions inside it */
	GHashTable *labels; /* that its samples have */
};

struct scope {
	/* To set first. At most one of the first two is. */
	const char *function;
	bool of_regions;
	bool goes_into_caller; /* with a function: each call lasts until its caller returns */
	bool starts_cold; /* with a function: no model runs before its first call */

	GPtrArray *regions; /* in the order in which they first began */

	struct guest_files *files;
	GHashTable *parts, *by_name;
	GArray *new_code; /* the ids of the files that the monitor waits to hear of */
	GHashTable *matched; /* the names of the functions that were found */
	unsigned int nameless_dumps;
	bool has_too_many;
};

static inline bool scope_is_set(const struct scope *scope)
{
	return scope->function || scope->of_regions;
}

/* Returns the flags that a struct control_start needs. */
uint32_t scope_open(struct scope *scope, struct guest_files *files);

/* For CONTROL_NEW_CODE and CONTROL_PART. Returns false for a senseless one. */
bool scope_take(struct scope *scope, enum control_type type, const void *payload, size_t size);

/* In a hold: tells the monitor where the function is in the files that are new. */
bool scope_answer(struct scope *scope, struct control *control, GError **error);

/* @label names the regions, and lasts for ever. It is NULL for a function. */
typedef void scope_item_fn(void *opaque, void *item, const char *label);

/*
 * Passes on something that the profile has in that part, if the part is wanted. Until that is
 * known, it keeps a copy.
 */
void scope_pass(struct scope *scope, uint32_t part, void *item, size_t size, scope_item_fn *take,
		void *opaque);

/* After the run. Fails if the command never came into the scope. */
bool scope_check(const struct scope *scope, GError **error);

#endif
