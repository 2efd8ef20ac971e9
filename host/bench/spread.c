// SPDX-License-Identifier: MIT
#include "bench/spread.h"

/* Of the count. A runtime's timers move it by less than the first. */
#define CLOCK_DROP 0.1
#define HARNESS_CLOCK_DROP 0.002
/* In events. A rare one moves by chance. */
#define LEAST_CLOCK_DROP 100
/* Times the spread that seed and layout give. */
#define CLOCK_EVIDENCE 3

const struct variation variations[VARIATIONS] = {
	[1] = { .seed = 1 },
	[2] = { .seed = 2 },
	[3] = { .seed = 3 },
	[CLOCK_VARIATION] = { .clock_rate = 2 },
};

struct figure figure_in(const json_object *entry, const char *key)
{
	const json_object *spread = json_member(json_member(entry, "spreads"), key);
	uint64_t value = json_count(json_member(entry, "counts"), key);

	if (!spread)
		return (struct figure){ value, value, value };
	return (struct figure){ value, json_object_get_uint64(json_object_array_get_idx(spread, 0)),
				json_object_get_uint64(json_object_array_get_idx(spread, 1)) };
}

static struct figure figure_of(const uint64_t *counts, unsigned int count)
{
	struct figure figure = { counts[0], counts[0], counts[0] };

	for (unsigned int i = 1; i < count; i++) {
		figure.least = MIN(figure.least, counts[i]);
		figure.most = MAX(figure.most, counts[i]);
	}
	return figure;
}

static bool follows_clock(const uint64_t counts[VARIATIONS], bool seems_harness)
{
	struct figure others = figure_of(counts, CLOCK_VARIATION);
	double drop = (double)others.least - (double)counts[CLOCK_VARIATION];

	return drop > LEAST_CLOCK_DROP &&
	       drop > (seems_harness ? HARNESS_CLOCK_DROP : CLOCK_DROP) * (double)others.value &&
	       drop > (seems_harness ? 1 : CLOCK_EVIDENCE) * (double)(others.most - others.least);
}

bool spread_note(json_object *entry, const char *key, const uint64_t counts[VARIATIONS],
		 const struct event *event, bool seems_harness)
{
	/* Those are the clock. */
	bool heeds_clock = !event || !vpmu_sum_weight(&event->sum, VPMU_EVENT_REF_CYCLES);
	struct figure seen = figure_of(counts, heeds_clock ? VARIATIONS : CLOCK_VARIATION);
	uint64_t value = json_count(json_member(entry, "counts"), key);
	json_object *spread;

	if (event && follows_clock(counts, seems_harness))
		return false;
	spread = json_object_new_array();
	json_object_array_add(spread,
			      json_object_new_uint64(value - MIN(value, seen.value - seen.least)));
	json_object_array_add(spread, json_object_new_uint64(value + (seen.most - seen.value)));
	json_object_object_add(json_section(entry, "spreads"), key, spread);
	return true;
}

uint64_t spread_ppm(struct figure figure)
{
	return MIN((__uint128_t)(figure.most - figure.least) * MILLION / MAX(figure.value, 1),
		   UINT64_MAX);
}

bool has_regressed(struct figure before, struct figure now, uint64_t allowed_ppm)
{
	return (__uint128_t)now.value * MILLION >
		       (__uint128_t)before.value * (MILLION + allowed_ppm) &&
	       now.value - before.value > before.most - before.least &&
	       (now.least > before.most || before.least == before.most);
}

double percent_change(uint64_t before, uint64_t now)
{
	return now == before ? 0 : 100 * ((double)now - (double)before) / (double)before;
}

bool parse_threshold(const char *text, uint64_t *ppm, GError **error)
{
	if (!g_regex_match_simple("^(?=\\.?[0-9])[0-9]{0,4}(\\.[0-9]{1,4})? ?%?$", text,
				  G_REGEX_RAW, 0))
		return fail_with(error, "'%s'; give a percentage from 0 to 9999.9999, such as 0.5",
				 text);
	*ppm = (uint64_t)(g_ascii_strtod(text, NULL) * MILLION / 100 + 0.5);
	return true;
}
