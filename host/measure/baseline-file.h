/* SPDX-License-Identifier: MIT */
/* The counts that later runs are held to. Documentation/users/ci.md has the format. */
#ifndef MEASURE_BASELINE_FILE_H
#define MEASURE_BASELINE_FILE_H

#include <json.h>
#include "base/error.h"
#include "base/text.h"

#define BASELINE_VERSION 2
#define BASELINE_MAX_SIZE (16u << 20)

/* Two JSON objects. */
struct baseline {
	json_object *setup; /* strings: what must be the same for counts to compare */
	json_object *counts; /* by event: whole numbers from 0 to 2^63 - 2 */
	bool had_penalties; /* it is of version 1, and its cycles include those of misses */
};

/* Takes any version, and need not trust it. After a failure there is nothing to clear. */
bool baseline_parse(struct baseline *baseline, const char *text, size_t size, GError **error);
char *baseline_text(const struct baseline *baseline);
void baseline_clear(struct baseline *baseline);

/* Whether both have the same set-up and the same events. */
bool baseline_fits(const struct baseline *stored, const struct baseline *run, GError **error);

#endif
