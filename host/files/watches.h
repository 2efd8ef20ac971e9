/* SPDX-License-Identifier: MIT */
/* Directories in which the host's kernel reports each change, through inotify. */
#ifndef FILES_WATCHES_H
#define FILES_WATCHES_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Zero it. */
struct watches {
	GHashTable *by_descriptor; /* NULL until the first is wanted */
	int fd;
	size_t limit;
};

struct watch {
	struct watches *all;
	int descriptor;
	struct node *directory;
	GHashTable *names; /* those that the guest relies on it for, to their nodes' ids */
};

/* @name is "" for the directory itself, and NULL if anything may have changed. */
typedef void watch_report(void *opaque, struct watch *watch, const char *name, bool ended);

/* Returns NULL if there are too many, or if it would miss changes, as on a network. */
struct watch *watch_new(struct watches *watches, struct node *directory, const char *path);
void watch_free(struct watch *watch);

/* An id of 0 is none. @watch may be NULL. */
uint64_t watch_get_name(const struct watch *watch, const char *name);
void watch_set_name(struct watch *watch, const char *name, uint64_t id);

bool watches_any(const struct watches *watches);
/* Reports what has happened since the last call. Whoever is told that one has ended frees it. */
void watches_read(struct watches *watches, watch_report *report, void *opaque);
/* After each is freed. */
void watches_clear(struct watches *watches);

#endif
