// SPDX-License-Identifier: MIT
#include "base/paths.h"
#include "bench/harness.h"
#include "vm/job.h"

static const struct harness *const harnesses[] = { &google_harness, &go_harness, &criterion_harness,
						   &pytest_harness };

const struct harness *harness_named(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(harnesses); i++)
		if (!g_ascii_strcasecmp(harnesses[i]->name, name))
			return harnesses[i];
	return NULL;
}

bool check_harness_name(const char *name, GError **error)
{
	g_autoptr(GString) all = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(harnesses); i++)
		g_string_append_printf(all, "%s, ", harnesses[i]->name);
	return harness_named(name) || !g_ascii_strcasecmp(name, NO_HARNESS) ||
	       fail_with(error, "unknown harness '%s'; give one of %s" NO_HARNESS, name, all->str);
}

bool harness_is_in(const struct harness *harness, const char *path)
{
	g_autoptr(GMappedFile) file =
		harness->marks && !file_problem(path) ? g_mapped_file_new(path, FALSE, NULL) : NULL;
	size_t size = file ? g_mapped_file_get_length(file) : 0;

	if (!size || !architecture_of_elf(g_mapped_file_get_contents(file), size))
		return false;
	for (const char *const *mark = harness->marks; *mark; mark++)
		if (memmem(g_mapped_file_get_contents(file), size, *mark, strlen(*mark)))
			return true;
	return false;
}

const struct harness *harness_of(const struct vm_config *config, char *const *command,
				 const char *directory)
{
	g_autofree char *found = job_find_program(config, *command);
	g_autofree char *path =
		found ? g_build_filename(*found == '/' ? "" : directory, found, NULL) : NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(harnesses); i++)
		if (harnesses[i]->owns && harnesses[i]->owns(command))
			return harnesses[i];
	/* vpmu itself has all the marks. */
	for (size_t i = 0; path && !is_program(path, "vpmu") && i < G_N_ELEMENTS(harnesses); i++)
		if (harness_is_in(harnesses[i], path))
			return harnesses[i];
	return NULL;
}

bool is_program(const char *word, const char *name)
{
	const char *slash = strrchr(word, '/');

	return g_pattern_match_simple(name, slash ? slash + 1 : word);
}

void add_program(GPtrArray *programs, char *prefix, const char *directory, GPtrArray *words)
{
	struct harness_program program = { prefix, g_strdup(directory),
					   g_strdupv((char **)words->pdata) };

	g_ptr_array_add(programs, g_memdup2(&program, sizeof(program)));
}

void add_words(GPtrArray *words, const char *const *more)
{
	for (; more && *more; more++)
		strings_add(words, "%s", *more);
}

void trial_insert_words(struct trial *trial, guint place, const char *const *more)
{
	GPtrArray *words = strings_new();

	for (guint i = 0; i < place; i++)
		strings_add(words, "%s", trial->target.command[i]);
	add_words(words, more);
	add_words(words, (const char *const *)trial->target.command + place);
	trial->target.command = (char **)g_ptr_array_free(words, FALSE);
}

void trial_append_words(struct trial *trial, const char *const *more)
{
	trial_insert_words(trial, g_strv_length(trial->target.command), more);
}

void add_matches(GPtrArray *names, const char *pattern, const GString *text)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	g_regex_match_full(regex, text->str, (gssize)text->len, 0, 0, &match, NULL);
	for (; g_match_info_matches(match); g_match_info_next(match, NULL))
		g_ptr_array_add(names, g_match_info_fetch(match, 1));
}

char *run_tool(const GPtrArray *words, const GPtrArray *variables, const char *directory,
	       GError **error)
{
	g_autofree char *output = NULL, *line = g_strjoinv(" ", (char **)words->pdata);
	g_autoptr(GError) cause = NULL;
	g_auto(GStrv) env = environment_with(g_get_environ(), variables);
	int status;

	if (g_spawn_sync(directory, (char **)words->pdata, env, G_SPAWN_SEARCH_PATH, NULL, NULL,
			 &output, NULL, &status, &cause) &&
	    g_spawn_check_wait_status(status, &cause))
		return g_steal_pointer(&output);
	fail_with(error, "'%s' has failed on the host: %s", line, cause->message);
	return NULL;
}
