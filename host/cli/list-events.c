// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdio.h>
#include <vpmu/tally.h>
#include "cli/print.h"
#include "events/library.h"
#include "vm/countable.h"
#include "cli/list-events.h"

static const char *fidelity_of(const struct vpmu_sum *sum, bool has_core)
{
	if (!countable_when_emulated(sum, has_core))
		return vpmu_fidelity_name(VPMU_FIDELITY_ABSENT);
	return vpmu_fidelity_name(vpmu_sum_fidelity(vpmu_tally_ops(), NULL, sum));
}

static char *all_meanings(void)
{
	g_autoptr(GPtrArray) names = strings_new();

	for (int number = 0; number < VPMU_EVENT_LIMIT; number++)
		if (vpmu_event_name(number))
			strings_add(names, "%s", vpmu_event_name(number));
	return g_strjoinv(" ", (char **)names->pdata);
}

static char *meanings_in(const struct vpmu_sum *sum)
{
	g_autoptr(GPtrArray) terms = strings_new();

	for (int number = 0; number < VPMU_EVENT_LIMIT; number++) {
		uint32_t weight = vpmu_event_name(number) ? vpmu_sum_weight(sum, number) : 0;

		if (weight > 1)
			strings_add(terms, "%" PRIu32 " x %s", weight, vpmu_event_name(number));
		else if (weight)
			strings_add(terms, "%s", vpmu_event_name(number));
	}
	return g_strjoinv(" + ", (char **)terms->pdata);
}

void list_events(const struct vpmu_model *model, bool has_core)
{
	g_autoptr(GPtrArray) rows = strings_new();
	g_autofree char *meanings = all_meanings();
	const struct vpmu_event_info *event;

	strings_add(rows, "EVENT\tPERF NAME\tRAW\tFIDELITY\tDESCRIPTION");
	for (size_t i = 0; (event = vpmu_model_event(model, i)); i++)
		strings_add(rows, "%s\t%s\tr%" PRIx64 "\t%s\t%s", event->name,
			    event->alias ? event->alias : "-", event->code,
			    fidelity_of(&event->sum, has_core), event->description);
	print_table(rows);
	printf("\nModelled counts come from the model of a core: see 'vpmu list cores'. With the flat\n"
	       "costs, micro-operations, slots and stalls are absent.\n"
	       "Any event of %s that is not listed is absent too, and so is not supported.\n"
	       "With any PMU, stat, record and top also take perf's cache events, and these names:\n  %s\n",
	       vpmu_model_info(model)->name, meanings);
}

static void describe(const struct event *event, bool has_core)
{
	uint32_t privilege = event->filter & BOTH_PRIVILEGES;
	const struct vpmu_event_info *entry = event_entry(event);
	g_autofree char *meanings = meanings_in(&event->sum), *qualified = NULL;
	g_autoptr(GPtrArray) rows = strings_new();
	const char *known_as = event->name;
	uint64_t select = 0;

	if (library_encode(known_as, privilege, &select, &qualified) && entry) {
		known_as = entry->name;
		if (g_ascii_strncasecmp(event->name, known_as, strlen(known_as)))
			strings_add(rows, "  alias of\t%s", known_as);
		library_encode(known_as, privilege, &select, &qualified);
	}
	if (entry)
		strings_add(rows, "  description\t%s", entry->description);
	if (qualified)
		strings_add(rows, "  qualified\t%s", qualified);
	if (qualified)
		strings_add(rows, "  encoding\tr%" PRIx64 ", in an event select register %#" PRIx64,
			    event->code, select);
	else if (event->code != NO_CODE)
		strings_add(rows, "  encoding\tr%" PRIx64, event->code);
	strings_add(rows, "  counts\t%s%s",
		    event->sum.set & VPMU_CYCLES_WITHOUT ? "cycles without " : "",
		    *meanings ? meanings : "nothing");
	strings_add(rows, "  privilege\t%s",
		    privilege == BOTH_PRIVILEGES ? "user and kernel" :
		    privilege == VPMU_IN_USER	 ? "user" :
						   "kernel");
	strings_add(rows, "  fidelity\t%s", fidelity_of(&event->sum, has_core));
	library_describe(known_as, rows);
	puts(event->name);
	print_table(rows);
}

void describe_events(const struct vpmu_model *model, bool has_core, GPtrArray *names,
		     uint32_t privilege)
{
	g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(struct event));
	const struct vpmu_event_info *entry;
	g_autoptr(GError) error = NULL;
	bool wants_all = !names->len;

	events_init(model);
	for (size_t i = 0; wants_all && (entry = vpmu_model_event(model, i)); i++)
		strings_add(names, "%s", entry->alias ? entry->alias : entry->name);
	for (guint i = 0; i < names->len; i++)
		if (!events_parse(events, names->pdata[i], privilege, &error))
			die("%s", error->message);
	for (guint i = 0; i < events->len; i++) {
		fputs(i ? "\n" : "", stdout);
		describe(&g_array_index(events, struct event, i), has_core);
	}
}
