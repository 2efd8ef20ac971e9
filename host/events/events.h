/* SPDX-License-Identifier: MIT */
/* Events as users name them: perf's way, or libpfm4's. */
#ifndef EVENTS_EVENTS_H
#define EVENTS_EVENTS_H

#include <vpmu/model.h>
#include "base/error.h"
#include "base/text.h"

#define BOTH_PRIVILEGES (VPMU_IN_USER | VPMU_IN_KERNEL)
#define NO_CODE UINT64_MAX

struct event {
	char *name; /* as typed */
	struct vpmu_sum sum; /* empty if it is absent */
	uint32_t filter;
	uint64_t code; /* as in rNNN, or NO_CODE if the model has none for it */
	uint64_t config1; /* perf's name for the value of an event's second register, or 0 */
};

/* Call it before there are threads. From then on, names are this model's. */
void events_init(const struct vpmu_model *model);

/* @privilege serves where the name gives none. An unknown name's error has the nearest matches. */
bool event_parse(struct event *event, const char *name, uint32_t privilege, GError **error);

/* Appends each event of a list with commas to an array of struct event. */
bool events_parse(GArray *events, const char *list, uint32_t privilege, GError **error);

/* For letters as in perf's ":uk". Returns 0 if there are none, or any others. */
uint32_t privilege_in(const char *letters);

/* The model's entry for the event's code, or NULL. */
const struct vpmu_event_info *event_entry(const struct event *event);

#endif
