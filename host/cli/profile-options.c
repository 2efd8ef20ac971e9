// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>
#include "base/paths.h"
#include "cli/print.h"
#include "cli/profile-options.h"
#include "profile/file/perf-file.h"
#include "profile/views/adder.h"
#include "profile/views/find-function.h"
#include "profile/views/short-name.h"

#define WIDTH_WITHOUT_TERMINAL 160
#define LEAST_NAME_WIDTH 40

static struct profile_options *as_options(void *target)
{
	return target;
}

static void set_event(void *target, const char *value)
{
	as_options(target)->event = value;
}

static void add_process(void *target, const char *value)
{
	strings_add(as_options(target)->filter.processes, "%s", value);
}

static void add_thread(void *target, const char *value)
{
	strings_add(as_options(target)->filter.threads, "%s", value);
}

static void add_object(void *target, const char *value)
{
	strings_add(as_options(target)->filter.objects, "%s", value);
}

static void add_lines(void *target, const char *value)
{
	GError *error = NULL;

	if (!filter_add_lines(&as_options(target)->filter, value, &error))
		die_of(error);
}

static void hide_inlined(void *target, const char *value G_GNUC_UNUSED)
{
	as_options(target)->hides_inlined = true;
}

static void trust_newer_source(void *target, const char *value G_GNUC_UNUSED)
{
	as_options(target)->trusts_newer_source = true;
}

static void set_wide(void *target, const char *value G_GNUC_UNUSED)
{
	as_options(target)->is_wide = true;
}

static void set_separator(void *target, const char *value)
{
	as_options(target)->format.separator = parse_separator(value);
}

static void set_json(void *target, const char *value G_GNUC_UNUSED)
{
	as_options(target)->format.json = true;
}

GPtrArray *profile_parse(struct profile_options *options, const struct subcommand *command,
			 struct option_group own, char **argv)
{
	static const struct cli_option choices[] = {
		{ "event", "EVENT", set_event, "of a profile that has several (its first)", 'e' },
		{ "process", "PID|NAME", add_process,
		  "only this process; each of these may be repeated", 0 },
		{ "thread", "TID|NAME", add_thread, "only this thread", 0 },
		{ "object", "FILE", add_object,
		  "only code in this program or library, or in [kernel]", 0 },
		{ "line", "FILE[:N[-M]]", add_lines, "only code from these lines", 0 },
		{ 0 },
	};
	static const struct cli_option forms[] = {
		{ "no-inline", NULL, hide_inlined,
		  "count inlined functions as part of their callers", 0 },
		{ "newer-source", NULL, trust_newer_source,
		  "show source even if it is newer than the program", 0 },
		{ "wide", NULL, set_wide, "do not shorten names to the terminal", 'w' },
		{ "field-separator", "SEP", set_separator, "print each row as fields", 'x' },
		{ "json", NULL, set_json, "print each row as a JSON object", 'j' },
		{ 0 },
	};
	const struct option_group groups[] = { own,
					       { "What to show", choices, options, NULL },
					       { "How to show it", forms, options, NULL },
					       { 0 } };
	GPtrArray *words = g_ptr_array_new();

	filter_init(&options->filter);
	/* Each word in turn takes the place of the command's name. */
	while (*(argv = parse_options(command, groups, argv)))
		g_ptr_array_add(words, *argv);
	if (options->format.json && options->format.separator)
		die("choose one of -x and --json");
	return words;
}

/* A name without its privileges will do, if just one event has it. */
static unsigned int find_event(const struct profile_info *info, const char *name, const char *path)
{
	g_autoptr(GString) names = g_string_new(NULL);
	unsigned int found = 0, alike = 0;

	for (unsigned int i = 0; i < info->event_count; i++) {
		const char *own = info->events[i].name;

		if (!name || !g_ascii_strcasecmp(own, name))
			return i;
		if (!g_ascii_strncasecmp(own, name, strlen(name)) && own[strlen(name)] == ':') {
			found = i;
			alike++;
		}
		g_string_append_printf(names, "%s%s", i ? ", " : "", own);
	}
	if (alike != 1)
		die("'%s' has no event '%s'; give -e one of %s", path, name, names->str);
	return found;
}

struct calls *profile_read(const struct profile_options *options, const char *path,
			   unsigned int *event)
{
	const char *problem = file_problem(path);
	FILE *file = problem ? NULL : fopen(path, "re");
	struct profile_info *info = g_new0(struct profile_info, 1);
	struct code *code = code_new();
	struct perf_reader *reader;
	struct profile_sink sink;
	struct calls *calls;
	struct adder *adder;
	GError *error = NULL;

	if (!file)
		die("cannot read '%s': %s; name a profile, or make one with 'vpmu record'", path,
		    problem ? problem : g_strerror(errno));
	reader = perf_reader_new(file, code, info, &error);
	if (!reader)
		die("cannot read '%s': %s", path, error->message);
	*event = find_event(info, options->event, path);
	calls = calls_new(code, info, &options->filter, !options->hides_inlined);
	adder = adder_new(calls);
	sink = adder_sink(adder);
	if (!perf_reader_finish(reader, &sink, &error))
		die("cannot read '%s': %s", path, error->message);
	fclose(file);
	adder_finish(adder);
	adder_free(adder);
	return calls;
}

void profile_check_filter(const struct calls *calls, unsigned int event, const char *path)
{
	if (calls->unfiltered[event] && !calls->totals[SUM_EVENTS + event])
		die("nothing in '%s' passes the filter; 'vpmu report --sort process,thread,object' shows what is there",
		    path);
}

GPtrArray *profile_functions(const struct ranking *ranking, const char *text)
{
	GError *error = NULL;
	GPtrArray *rows = find_functions(ranking, text, &error);

	if (!rows)
		die_of(error);
	return rows;
}

static unsigned int width_of(const struct profile_options *options)
{
	return options->is_wide ? 0 : terminal_width() ?: WIDTH_WITHOUT_TERMINAL;
}

void profile_print_table(const struct profile_options *options, struct table *table)
{
	g_autoptr(GPtrArray) lines = table_lines(table, width_of(options));

	for (guint i = 0; i < lines->len; i++)
		puts(lines->pdata[i]);
	table_free(table);
}

char *profile_fit_name(const struct profile_options *options, const char *name, size_t beside)
{
	size_t width = width_of(options);

	return shorten_name(name,
			    width ? MAX(width, beside + LEAST_NAME_WIDTH) - beside : SIZE_MAX);
}
