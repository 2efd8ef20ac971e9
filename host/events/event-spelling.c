// SPDX-License-Identifier: MIT
#include "events/event-spelling.h"
#include "events/library.h"
#include "events/perf-names.h"

static unsigned int distance(const char *a, const char *b)
{
	size_t length = strnlen(b, MAX_EVENT_NAME);
	unsigned int row[MAX_EVENT_NAME + 1] = { 0 };

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		unsigned int diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			unsigned int change =
				diagonal + (g_ascii_tolower(*a) != g_ascii_tolower(b[j - 1]));

			diagonal = row[j];
			row[j] = MIN(row[j], row[j - 1]) + 1;
			row[j] = MIN(row[j], change);
		}
	}
	return row[length];
}

/* Takes the first of the nearest out of the running. */
static const char *take_nearest(const GPtrArray *names, unsigned int *distances)
{
	guint best = 0;

	for (guint i = 1; i < names->len; i++)
		if (distances[i] < distances[best])
			best = i;
	distances[best] = UINT_MAX;
	return names->pdata[best];
}

char *nearest_events(const struct vpmu_model *model, const char *name)
{
	g_autoptr(GPtrArray) names = strings_new();
	const struct vpmu_event_info *entry;
	const char *nearest[4] = { 0 };
	unsigned int *distances;

	for (int number = 0; number < VPMU_EVENT_LIMIT; number++)
		if (vpmu_event_name(number))
			strings_add(names, "%s", vpmu_event_name(number));
	perf_add_names(names);
	library_add_names(names);
	for (size_t i = 0; (entry = vpmu_model_event(model, i)); i++)
		if (!g_ptr_array_find_with_equal_func(names, entry->name, g_str_equal, NULL))
			strings_add(names, "%s", entry->name);
	distances = g_new0(unsigned int, names->len);
	for (guint i = 0; i < names->len; i++)
		distances[i] = distance(name, names->pdata[i]);
	for (size_t i = 0; i < G_N_ELEMENTS(nearest) - 1; i++)
		nearest[i] = take_nearest(names, distances);
	g_free(distances);
	return g_strjoinv(", ", (char **)nearest);
}
