/* SPDX-License-Identifier: MIT */
/* The counts that later runs are held to. Documentation/users/baselines.md has the format. */
#ifndef BENCH_BASELINE_FILE_H
#define BENCH_BASELINE_FILE_H

#include "base/error.h"
#include "base/json.h"

#define BASELINE_VERSION 3
#define BASELINE_MAX_SIZE (64u << 20)

/*
 * An *entry* is a JSON object with the set-up, the counts and the rest for one thing that was
 * measured. The root is one itself, or else has several by their names.
 */
struct baseline {
	json_object *root;
	bool had_penalties; /* it is of version 1, and its cycles include those of misses */
};

/* With no entry. */
struct baseline baseline_new(void);
/* Takes any version, and need not trust it. After a failure there is nothing to clear. */
bool baseline_parse(struct baseline *baseline, const char *text, size_t size, GError **error);
bool baseline_read(struct baseline *baseline, const char *path, GError **error);
void baseline_clear(struct baseline *baseline);

/* The name of the root's own is NULL. The first returns NULL if there is none. */
json_object *baseline_entry(const struct baseline *baseline, const char *name);
void baseline_set_entry(struct baseline *baseline, const char *name, json_object *entry);
/* An object of those that have names, or NULL. */
json_object *baseline_named_entries(const struct baseline *baseline);

/* Returns NULL if it would be too large to read again. */
char *baseline_text(const struct baseline *baseline, GError **error);

#endif
