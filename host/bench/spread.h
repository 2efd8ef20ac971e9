/* SPDX-License-Identifier: MIT */
/* How far a count moves under changes that should not matter, and what then counts as a rise. */
#ifndef BENCH_SPREAD_H
#define BENCH_SPREAD_H

#include "base/json.h"
#include "events/events.h"
#include "vm/config.h"

#define MILLION 1000000

/* The first changes nothing, the last only the clock's rate, and the rest seed and layout. */
#define VARIATIONS 5
#define CLOCK_VARIATION (VARIATIONS - 1)
extern const struct variation variations[VARIATIONS];

struct figure {
	uint64_t value;
	uint64_t least, most; /* under the variations; without those, the value */
};

/* Of a baseline's entry. */
struct figure figure_in(const json_object *entry, const char *key);

/*
 * Gives an entry's count the spread that these have around the first of them. If they are of an
 * @event, it fails when the command does less as time passes faster. Of one that @seems_harness,
 * far less evidence is needed for that.
 */
bool spread_note(json_object *entry, const char *key, const uint64_t counts[VARIATIONS],
		 const struct event *event, bool seems_harness);

/* Takes the count's name, and its spread in percent. */
#define WIDE_SPREAD_FORMAT \
	"%s move by %.2f%% under harmless changes, which is more than the threshold, so a smaller rise passes"

/* As parts in a million of the value. */
uint64_t spread_ppm(struct figure figure);

/* A rise must be more than is allowed, and more than the old spread, and the two must not meet. */
bool has_regressed(struct figure before, struct figure now, uint64_t allowed_ppm);

/* A percentage, as users give it. An error begins with the text. */
bool parse_threshold(const char *text, uint64_t *ppm, GError **error);

/* In percent. Infinite for a rise from 0. */
double percent_change(uint64_t before, uint64_t now);

#endif
