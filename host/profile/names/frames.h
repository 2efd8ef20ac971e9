/* SPDX-License-Identifier: MIT */
/* Where in the source an instruction comes from, through any functions that were inlined. */
#ifndef PROFILE_NAMES_FRAMES_H
#define PROFILE_NAMES_FRAMES_H

#include "profile/names/source-file.h"

/* A frame has no more callers than this. */
#define MAX_INLINED 128

struct source_line {
	struct source_file *file; /* NULL if it is not known */
	uint32_t number; /* from 1; 0 if it is not known */
};

static inline bool same_line(struct source_line a, struct source_line b)
{
	return a.file == b.file && a.number == b.number;
}

struct frame {
	const char *name; /* not yet demangled; NULL unless it was inlined */
	const struct frame *caller; /* into which it was */
	struct source_line home; /* where that function is declared */
	struct source_line line;
	uint32_t text; /* as source_file_line_hash() gave it */

	uint32_t number; /* from 1, and higher than its caller's */
	uint32_t depth; /* how many callers it has */
};

struct frames {
	GPtrArray *list, *files;
	GHashTable *set, *by_path;
	GStringChunk *names;
};

void frames_init(struct frames *frames);
void frames_clear(struct frames *frames);

/* Returns the frame that equals this one, which may be new. Too deep a one gives its caller. */
const struct frame *frames_add(struct frames *frames, struct frame frame);

/* Returns the file with that path, of which nothing is known if it is new. */
struct source_file *frames_file(struct frames *frames, const char *path);

#endif
