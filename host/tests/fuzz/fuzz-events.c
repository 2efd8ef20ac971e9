// SPDX-License-Identifier: MIT
/*
 * Any list of events is refused with a reason, or means the same in capitals and by its raw codes.
 * The first byte chooses the model.
 */
#include <assert.h>
#include <perfmon/pfmlib.h>

#include "events/event-spelling.h"
#include "events/events.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The real one compares with every name that there is, and would leave no time for the parser. */
char *nearest_events(const struct vpmu_model *model, const char *name)
{
	assert(model && strlen(name) <= MAX_EVENT_NAME);
	return g_strdup(name);
}

static void choose_model(uint8_t choice)
{
	size_t models = 1;

	while (vpmu_model_at(models))
		models++;
	pfm_terminate();
	events_init(vpmu_model_at(choice % models));
}

static struct event meaning_of(const char *name)
{
	struct event event;
	bool parsed = event_parse(&event, name, BOTH_PRIVILEGES, NULL);

	assert(parsed);
	g_free(event.name);
	event.name = NULL;
	return event;
}

static bool same_sum(struct vpmu_sum a, struct vpmu_sum b)
{
	return a.set == b.set && !memcmp(a.terms, b.terms, sizeof(a.terms));
}

static void check_event(const struct event *event)
{
	g_autofree char *capitals = g_ascii_strup(event->name, -1);
	g_autofree char *raw = g_strdup_printf("r%" G_GINT64_MODIFIER "x", event->code);
	struct event again = meaning_of(capitals);

	assert(event->filter & BOTH_PRIVILEGES);
	assert(same_sum(again.sum, event->sum) && again.filter == event->filter);
	assert(event->code == NO_CODE || event->config1 ||
	       same_sum(meaning_of(raw).sum, event->sum));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(struct event));
	g_autoptr(GError) error = NULL;
	g_autofree char *list = NULL;
	bool parsed;

	if (!size)
		return 0;
	choose_model(data[0]);
	list = g_strndup((const char *)data + 1, size - 1);
	parsed = events_parse(events, list, BOTH_PRIVILEGES, &error);
	assert(parsed ? events->len : *error->message);
	for (guint i = 0; i < events->len; i++) {
		check_event(&g_array_index(events, struct event, i));
		g_free(g_array_index(events, struct event, i).name);
	}
	return 0;
}
