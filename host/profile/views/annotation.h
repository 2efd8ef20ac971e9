/* SPDX-License-Identifier: MIT */
/* A function's source and instructions, each with its cost. */
#ifndef PROFILE_VIEWS_ANNOTATION_H
#define PROFILE_VIEWS_ANNOTATION_H

#include "profile/views/ranking.h"
#include "profile/views/source-texts.h"

struct cost {
	uint64_t self, total; /* an instruction has no total */
	uint64_t reasons[VPMU_REASONS];
};

struct listed {
	struct cost cost;
	bool follows_gap;
	struct source_line line;
	char *text; /* plain; NULL if it is not to be had */

	/* For an instruction. */
	uint64_t address;
	const struct function *inlined; /* the innermost, if that is not the annotated one */
};

/* The lines of one file, or the instructions of one symbol. */
struct listing {
	char *title;
	char *problem; /* why it lacks its texts, or NULL */
	GArray *rows;
};

struct annotator {
	const struct calls *calls;
	unsigned int event;
	bool shows_all; /* and not just what is near any cost */

	GPtrArray *lines, *instructions; /* by function: lists of what has any cost, or NULL */
	struct source_texts *sources;
};

struct annotator *annotator_new(const struct calls *calls, unsigned int event,
				bool trusts_newer_source);
void annotator_free(struct annotator *annotator);

/* Returns those of its source or of its code, in a list that owns them. */
GPtrArray *annotator_listings(struct annotator *annotator, const struct function *function,
			      bool is_source);

#endif
