/* SPDX-License-Identifier: MIT */
/* What the checker has to say: each thing once, with a count. */
#ifndef LAB_FINDINGS_H
#define LAB_FINDINGS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct finding {
	bool is_mistake; /* or else a note: something that correct drivers do too */
	char *title; /* "NAME: SUBJECT" */
	char *detail; /* of the first time */
	uint64_t count;
};

struct findings {
	GPtrArray *all; /* in order of first appearance */
	GHashTable *by_title;
};

void findings_init(struct findings *findings);
void findings_clear(struct findings *findings);

/* Counts one more. Returns the finding if it is new: the caller then gives it its detail. */
struct finding *findings_add(struct findings *findings, bool is_mistake, const char *name,
			     const char *subject);

/* One line, without its end. */
char *finding_describe(const struct finding *finding);
char *finding_summarise(const struct finding *finding);

#endif
