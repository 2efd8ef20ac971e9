// SPDX-License-Identifier: MIT
#include <getopt.h>
#include <stdio.h>
#include "cli/options.h"
#include "cli/print.h"
#include "events/events.h"

/* What getopt returns for the first long option: clear of any letter. */
#define FIRST_LONG 256

static void print_option(const struct cli_option *option)
{
	g_autoptr(GString) form = g_string_new(NULL);

	if (option->letter)
		g_string_printf(form, "-%c, ", option->letter);
	g_string_append_printf(form, "--%s %s", option->name,
			       option->argument ? option->argument : "");
	printf("  %-19s %s\n", form->str, option->help);
}

static _Noreturn void show_help(const struct subcommand *command, const struct option_group *groups)
{
	printf("Usage: vpmu %s%s%s\n%s.\n", command->name, *command->usage ? " " : "",
	       command->usage, command->summary);
	for (; groups->title; groups++) {
		printf("\n%s:\n", groups->title);
		for (const struct cli_option *option = groups->options; option->name; option++)
			print_option(option);
	}
	exit(EXIT_SUCCESS);
}

/* @code is what getopt returned. Returns false if it means no option. */
static bool apply(const struct option_group *groups, int code)
{
	int next_long = FIRST_LONG;

	for (; groups->title; groups++) {
		for (const struct cli_option *option = groups->options; option->name; option++) {
			if (code == next_long++ || code == option->letter) {
				option->set(groups->target, optarg);
				if (groups->given)
					*groups->given = option->name;
				return true;
			}
		}
	}
	return false;
}

static void describe_to_getopt(const struct option_group *groups, GArray *longs, GString *letters)
{
	struct option entry = { .val = FIRST_LONG };

	for (; groups->title; groups++) {
		for (const struct cli_option *option = groups->options; option->name; option++) {
			entry.name = option->name;
			entry.has_arg = option->argument ? required_argument : no_argument;
			g_array_append_val(longs, entry);
			entry.val++;
			if (option->letter)
				g_string_append_printf(letters, "%c%s", option->letter,
						       option->argument ? ":" : "");
		}
	}
	entry = (struct option){ .name = "help", .val = 'h' };
	g_array_append_val(longs, entry);
}

guint64 parse_number(const char *option, const char *value, guint64 least, guint64 most)
{
	guint64 number;

	if (!g_ascii_string_to_unsigned(value, 10, least, most, &number, NULL))
		die("bad %s '%s'; give a number from %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT,
		    option, value, least, most);
	return number;
}

const struct vpmu_model *find_pmu(const char *name)
{
	const struct vpmu_model *model = vpmu_model_find(name);
	GString *names;

	if (model)
		return model;
	names = g_string_new(NULL);
	for (size_t i = 0; (model = vpmu_model_at(i)); i++)
		g_string_append_printf(names, "%s%s", i ? ", " : "", vpmu_model_info(model)->name);
	die("unknown PMU '%s'; choose one of %s", name, names->str);
}

uint32_t parse_privilege(const char *value)
{
	if (!privilege_in(value))
		die("bad --privilege '%s'; give u, k or uk", value);
	return privilege_in(value);
}

const char *parse_separator(const char *value)
{
	if (!*value || strpbrk(value, "\"\r\n"))
		die("bad -x '%s'; give a separator such as a comma", value);
	return g_str_equal(value, "\\t") ? "\t" : value;
}

char **parse_options(const struct subcommand *command, const struct option_group *groups,
		     char **argv)
{
	g_autoptr(GArray) longs = g_array_new(TRUE, TRUE, sizeof(struct option));
	g_autoptr(GString) letters = g_string_new("+:h");
	int argc = (int)g_strv_length(argv);

	describe_to_getopt(groups, longs, letters);
	for (optind = 0;;) {
		const char *word = argv[MAX(optind, 1)];
		int code = getopt_long(argc, argv, letters->str, (void *)longs->data, NULL);

		if (code == -1)
			return argv + optind;
		if (code == 'h')
			show_help(command, groups);
		if (code == ':')
			die("%s needs a value; see 'vpmu %s --help'", word, command->name);
		if (!apply(groups, code))
			die("unknown option '%s'; see 'vpmu %s --help'", word, command->name);
	}
}
