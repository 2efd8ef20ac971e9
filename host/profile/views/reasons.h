/* SPDX-License-Identifier: MIT */
/* Why code took its cycles, in words. */
#ifndef PROFILE_VIEWS_REASONS_H
#define PROFILE_VIEWS_REASONS_H

#include <stdint.h>
#include <vpmu/private/reason.h>

enum top_down {
	TOP_DOWN_RETIRING,
	TOP_DOWN_BAD_SPECULATION,
	TOP_DOWN_FRONTEND,
	TOP_DOWN_MEMORY,
	TOP_DOWN_CORE,
	TOP_DOWNS
};

struct top_down_names {
	const char *name; /* as `vpmu stat --topdown` has it */
	const char *heading;
};

extern const struct top_down_names top_down_names[TOP_DOWNS];

/* As a key, such as "l2". */
const char *reason_name(enum vpmu_reason reason);

/* Returns their sum. */
uint64_t top_down_of(const uint64_t reasons[VPMU_REASONS], uint64_t split[TOP_DOWNS]);

/* The one or two that matter most, with their shares. It is empty if there are none. */
char *explain(const uint64_t reasons[VPMU_REASONS]);

#endif
