/* SPDX-License-Identifier: MIT */
/* Suggestions for an event's name that was mistyped. */
#ifndef EVENTS_EVENT_SPELLING_H
#define EVENTS_EVENT_SPELLING_H

#include <vpmu/model.h>

#define MAX_EVENT_NAME 256

/* Lists the three names that are the fewest edits away. Call library_init() first. */
char *nearest_events(const struct vpmu_model *model, const char *name);

#endif
