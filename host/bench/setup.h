/* SPDX-License-Identifier: MIT */
/* What counts depend on besides the code, and so what must be the same for them to compare. */
#ifndef BENCH_SETUP_H
#define BENCH_SETUP_H

#include "base/json.h"
#include "measure/target.h"

/* Of an open target that is to run in that directory. Returns NULL on failure. */
json_object *setup_describe(const struct target *target, const char *directory, GError **error);

bool setup_is_flat(const json_object *setup);
bool setup_is_neutral(const json_object *setup);
bool setup_is_of_suite(const json_object *setup);

/* Names what differs. Another kernel of the same series is no difference here. */
bool setup_fits(const json_object *stored, const json_object *run, GError **error);
bool setup_has_same_kernel(const json_object *stored, const json_object *run);

/* The name of an event that the stored set-up counted by an older definition, or NULL. */
const char *setup_redefined_event(const json_object *stored, const struct target *target);

/* An event's name in a baseline. It lasts for ever. */
const char *event_key(const struct event *event);
/* Fails for one that could never rise. */
bool check_events_count(const struct target *target, GError **error);

#endif
