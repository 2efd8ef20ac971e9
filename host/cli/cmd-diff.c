// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include "cli/claims.h"
#include "cli/output.h"
#include "cli/print.h"
#include "cli/report-rows.h"
#include "profile/views/difference.h"
#include "profile/views/flamegraph.h"
#include "profile/views/source-texts.h"

static struct diff {
	struct profile_options options;
	double floor_percent;
	struct output flamegraph;

	const char *paths[SIDES];
	struct calls *calls[SIDES];
	unsigned int events[SIDES];
} diff = { .floor_percent = 0.1 };

static void set_floor(void *target G_GNUC_UNUSED, const char *value)
{
	char *end;

	diff.floor_percent = g_ascii_strtod(value, &end);
	if (end == value || (*end && !g_str_equal(end, "%")) ||
	    !(diff.floor_percent >= 0 && diff.floor_percent < 100))
		die("bad --floor '%s'; give a percentage such as 0.1", value);
}

static void set_flamegraph(void *target G_GNUC_UNUSED, const char *value)
{
	diff.flamegraph.path = value;
}

static const struct profile_event *event_of(enum side side)
{
	return &diff.calls[side]->info->events[diff.events[side]];
}

static uint64_t total_of(enum side side)
{
	return diff.calls[side]->totals[SUM_EVENTS + diff.events[side]];
}

static void read_both(void)
{
	struct profile_options options = diff.options;

	diff.calls[OLD] = profile_read(&options, diff.paths[OLD], &diff.events[OLD]);
	options.event = event_of(OLD)->name;
	diff.calls[NEW] = profile_read(&options, diff.paths[NEW], &diff.events[NEW]);
	if (!total_of(OLD))
		profile_check_filter(diff.calls[NEW], diff.events[NEW], diff.paths[NEW]);
	if (g_ascii_strcasecmp(event_of(OLD)->name, event_of(NEW)->name) != 0 ||
	    event_of(OLD)->fidelity != event_of(NEW)->fidelity)
		die("'%s' is of %s (%s), and '%s' of %s (%s); record both alike", diff.paths[OLD],
		    event_of(OLD)->name, vpmu_fidelity_name(event_of(OLD)->fidelity),
		    diff.paths[NEW], event_of(NEW)->name,
		    vpmu_fidelity_name(event_of(NEW)->fidelity));
	if (!diff.calls[OLD]->info->architecture != !diff.calls[NEW]->info->architecture &&
	    !options.hides_inlined)
		die("only one of the two is new enough to have inlined functions; give --no-inline");
	for (int side = OLD; side < SIDES; side++)
		if (diff.calls[side]->info->lost)
			complain("%" PRIu64
				 " samples were lost from '%s', which makes it seem lighter",
				 diff.calls[side]->info->lost, diff.paths[side]);
}

static char *title_of_both(void)
{
	g_autofree char *growth = growth_of(total_of(OLD), total_of(NEW));

	return g_strdup_printf("%s (%s): from %" PRIu64 " to %" PRIu64 ", %s", event_of(OLD)->name,
			       vpmu_fidelity_name(event_of(OLD)->fidelity), total_of(OLD),
			       total_of(NEW), growth);
}

static void save_flamegraph(void)
{
	g_autofree char *title = title_of_both();
	struct flame *flame = flame_new(true);

	flame_add(flame, diff.calls[NEW], diff.events[NEW], FLAME_NEW);
	flame_add(flame, diff.calls[OLD], diff.events[OLD], FLAME_OLD);
	write_flamegraph(flame, title, event_of(NEW)->name, output_file(&diff.flamegraph));
	output_commit(&diff.flamegraph);
	flame_free(flame);
}

static void print_fields(const struct change *change, bool of_line)
{
	const struct spot *spot = change_spot(change);
	struct fields fields = fields_begin(&diff.options.format);

	fields_text(&fields, "kind", of_line ? "line" : "function");
	fields_number(&fields, "old", change->weights[OLD]);
	fields_number(&fields, "new", change->weights[NEW]);
	fields_text(&fields, "object", object_label(spot->function->object));
	fields_text(&fields, "symbol", spot->function->name);
	fields_line(&fields, of_line ? spot->line : spot->function->home);
	fields_end(&fields);
}

static void add_amounts(struct table *table, const struct change *change)
{
	uint64_t old = change->weights[OLD], new = change->weights[NEW];

	table_add(table, "%c%" PRIu64, new > old ? '+' : '-', change_size(change));
	table_take(table, growth_of(old, new));
	table_add(table, "%" PRIu64, old);
	table_add(table, "%" PRIu64, new);
}

static struct table *table_of(const struct changes *changes, struct source_texts *sources)
{
	static const char *const amounts[] = { "Change", "By", "Old", "New" };
	struct table *table = table_new();

	for (size_t i = 0; i < G_N_ELEMENTS(amounts); i++)
		table_add_column(table, COLUMN_NUMBER, amounts[i]);
	table_add_column(table, COLUMN_TEXT, sources ? "Line" : "Object");
	table_add_column(table, COLUMN_NAME, "Symbol");
	if (sources)
		table_add_column(table, COLUMN_CODE, "Source");
	for (guint i = 0; i < changes->shown->len; i++) {
		const struct change *change = &g_array_index(changes->shown, struct change, i);
		const struct spot *spot = change_spot(change);
		g_autofree char *line = line_label(spot->line);

		add_amounts(table, change);
		if (sources)
			table_add(table, "%s%s", change->spots[NEW] ? "" : "was ", line);
		else
			table_add(table, "%s", object_label(spot->function->object));
		table_add(table, "%s", spot->function->name);
		if (sources)
			table_take(table, g_strchug(g_strdup(
						  source_texts_line(sources, spot->line) ?: "")));
	}
	return table;
}

static void print_for_people(const struct difference *difference)
{
	struct source_texts *sources = source_texts_new(diff.options.trusts_newer_source);
	g_autofree char *title = title_of_both();

	puts(title);
	printf("The floor is %" PRIu64 ", or %g%% of the total", difference->floor,
	       diff.floor_percent);
	if (!diff.calls[OLD]->info->is_exact || !diff.calls[NEW]->info->is_exact)
		printf(", and %d standard errors of the samples", LEAST_ERRORS);
	printf(".\nChanges below it are left out: %u of functions and %u of lines.\n",
	       difference->functions.hidden, difference->lines.hidden);
	for (int of_lines = 0; of_lines < 2; of_lines++) {
		const struct changes *changes =
			of_lines ? &difference->lines : &difference->functions;

		if (!changes->shown->len)
			continue;
		putchar('\n');
		profile_print_table(&diff.options, table_of(changes, of_lines ? sources : NULL));
	}
	source_texts_free(sources);
}

static void print_difference(void)
{
	struct difference difference = difference_of(diff.calls, diff.events, diff.floor_percent);
	bool for_programs = is_for_programs(&diff.options.format);

	for (guint i = 0; for_programs && i < difference.functions.shown->len; i++)
		print_fields(&g_array_index(difference.functions.shown, struct change, i), false);
	for (guint i = 0; for_programs && i < difference.lines.shown->len; i++)
		print_fields(&g_array_index(difference.lines.shown, struct change, i), true);
	if (!for_programs)
		print_for_people(&difference);
	if (difference.unmatched)
		complain(
			"cannot match the lines of %u of the functions, as their source was missing or newer than the program; record each version before the next edit",
			difference.unmatched);
	difference_clear(&difference);
}

static int diff_main(const struct subcommand *self, char **argv)
{
	static const struct cli_option options[] = {
		{ "floor", "PERCENT", set_floor,
		  "leave out changes up to this share of the total (0.1)", 0 },
		{ "flamegraph", "OUT.svg", set_flamegraph, "also draw the changes as a flame graph",
		  0 },
		{ 0 },
	};
	g_autoptr(GPtrArray) words = profile_parse(
		&diff.options, self, (struct option_group){ "Options", options, NULL, NULL }, argv);

	if (words->len && words->len != SIDES)
		die("name two profiles, the older first, or none for perf.data.old and perf.data");
	diff.paths[OLD] = words->len ? words->pdata[OLD] : "perf.data.old";
	diff.paths[NEW] = words->len ? words->pdata[NEW] : "perf.data";
	claim_input("profile", diff.paths[OLD]);
	claim_input("profile", diff.paths[NEW]);
	if (diff.flamegraph.path)
		output_prepare(&diff.flamegraph, "--flamegraph", "flame graph");
	read_both();
	if (diff.flamegraph.path)
		save_flamegraph();
	print_difference();
	return 0;
}

const struct subcommand diff_subcommand = {
	.name = "diff",
	.usage = "[OPTION]... [OLD NEW]",
	.summary = "Rank functions and lines by their change between two profiles",
	.main = diff_main,
};
