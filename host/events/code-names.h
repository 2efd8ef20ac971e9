/* SPDX-License-Identifier: MIT */
/* From an event's code back to its name. Call library_init() first. */
#ifndef EVENTS_CODE_NAMES_H
#define EVENTS_CODE_NAMES_H

#include <glib.h>

/* Takes the engine's words for an absent event, and adds the vendor's name if they lack one. */
char *with_event_name(const char *event);

#endif
