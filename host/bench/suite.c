// SPDX-License-Identifier: MIT
#include <errno.h>
#include "base/paths.h"
#include "base/read.h"
#include "bench/harness.h"
#include "bench/spread.h"
#include "bench/suite.h"

#define MAX_SUITE_SIZE (1u << 20)
#define MAX_LINE 8192
#define MAX_WARMUPS 1000
/* Each benchmark has a copy of the variables that are for all. */
#define MAX_ENV_TOTAL (8u << 20)
#define SPACES " \t"

struct reader {
	const char *directory;
	GPtrArray *recipes;
	struct recipe *defaults, *recipe;
	size_t line, env_total;
	GHashTable *names, *keys; /* that have been given, in lower case, and their lines */
};

struct recipe recipe_default(void)
{
	return (struct recipe){ .env = strings_new(), .allowed_ppm = -1, .warmups = -1 };
}

static void recipe_free(void *pointer)
{
	struct recipe *recipe = pointer;

	g_ptr_array_unref(recipe->env);
	g_ptr_array_unref(recipe->storage);
	g_free(recipe);
}

/* Returns @block, which lasts as long as any of the suite's recipes does. */
static void *keep(struct reader *reader, void *block)
{
	g_ptr_array_add(reader->defaults->storage, block);
	return block;
}

/* The first character outside quotes that only a shell would take, or starts a comment. */
static const char *find_shell_syntax(const char *text)
{
	char quote = '\0';

	for (const char *at = text; *at; at++) {
		if (*at == '\\' && quote != '\'' && at[1])
			at++;
		else if (*at == quote)
			quote = '\0';
		else if (!quote && strchr("'\"", *at))
			quote = *at;
		else if ((!quote &&
			  (strchr("|&;<>`*", *at) ||
			   (strchr("~#", *at) && (at == text || strchr(SPACES, at[-1]))))) ||
			 (quote != '\'' && *at == '$' &&
			  (g_ascii_isalpha(at[1]) || (at[1] && strchr("({", at[1])))))
			return at;
	}
	return NULL;
}

static char **split_words(const char *value, GError **error)
{
	const char *syntax = find_shell_syntax(value);
	g_autofree char *text = syntax ? g_strndup(value, syntax - value) : g_strdup(value);
	char **words = NULL;

	if (syntax && *syntax != '#')
		fail_with(
			error,
			"there is no shell here to take '%c'; put it in single quotes, or write sh -c '...'",
			*syntax);
	else if (g_regex_match_simple("(^|[ \t=])[\u201c\u201d\u2018\u2019]|\\x{a0}", text, 0, 0))
		fail_with(error,
			  "it has a curly quote or a space that does not break; type plain ones");
	else if (!g_shell_parse_argv(text, NULL, &words, NULL))
		fail_with(error, "a quote is not closed, or the value is only a comment");
	return words;
}

static bool is_assignment(const char *word)
{
	return g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_.]*=", word, 0, 0);
}

static bool set_command(struct reader *reader, const char *value, GError **error)
{
	char **words = reader->recipe->command = split_words(value, error);

	if (!words)
		return false;
	keep(reader, words);
	for (guint i = g_strv_length(words); i--;)
		keep(reader, words[i]);
	if (is_assignment(*words))
		return fail_with(error, "a command cannot set a variable; write 'env = %s'",
				 *words);
	if (!words[1] && strchr(*words, ' ')) {
		g_autofree char *path = g_canonicalize_filename(*words, reader->recipe->directory);

		if (file_problem(path))
			return fail_with(
				error,
				"the quotes make the whole command one word; leave them out");
	}
	return true;
}

static bool add_variable(struct reader *reader, const char *assignment, GError **error)
{
	strings_add(reader->recipe->env, "%s", assignment);
	reader->env_total += strlen(assignment) + 1;
	return reader->env_total <= MAX_ENV_TOTAL ||
	       fail_with(error, "the variables of all the benchmarks come to more than %u MB",
			 MAX_ENV_TOTAL >> 20);
}

static bool add_env(struct reader *reader, const char *value, GError **error)
{
	g_auto(GStrv) words = split_words(value, error);

	for (char **word = words; word && *word; word++) {
		if (!is_assignment(*word))
			return fail_with(error,
					 "'%s' is no NAME=VALUE; put a value with spaces in quotes",
					 *word);
		if (!add_variable(reader, *word, error))
			return false;
	}
	return words;
}

static bool set_function(struct reader *reader, const char *value, GError **error G_GNUC_UNUSED)
{
	reader->recipe->function = keep(reader, g_strdup(value));
	return true;
}

static bool set_regions(struct reader *reader, const char *value, GError **error)
{
	g_autofree char *word = g_ascii_strdown(value, -1);

	reader->recipe->of_regions =
		g_strv_contains((const char *[]){ "yes", "true", "on", "1", NULL }, word);
	return reader->recipe->of_regions ||
	       g_strv_contains((const char *[]){ "no", "false", "off", "0", NULL }, word) ||
	       fail_with(error, "bad regions '%s'; give yes or no", value);
}

static bool set_harness(struct reader *reader, const char *value, GError **error)
{
	reader->recipe->harness = keep(reader, g_strdup(value));
	return check_harness_name(value, error);
}

static bool set_events(struct reader *reader, const char *value, GError **error G_GNUC_UNUSED)
{
	g_auto(GStrv) parts = g_regex_split_simple("[ \t]*,[ \t]*|[ \t]+", value, 0, 0);

	reader->recipe->events = keep(reader, g_strjoinv(",", parts));
	reader->recipe->events_line = reader->line;
	return true;
}

static bool set_threshold(struct reader *reader, const char *value, GError **error)
{
	uint64_t ppm = 0;
	bool parsed = parse_threshold(value, &ppm, error);

	if (!parsed)
		g_prefix_error(error, "bad threshold ");
	reader->recipe->allowed_ppm = (int64_t)ppm;
	return parsed;
}

static bool set_warmups(struct reader *reader, const char *value, GError **error)
{
	return g_ascii_string_to_signed(value, 10, 0, MAX_WARMUPS, &reader->recipe->warmups,
					NULL) ||
	       fail_with(error, "bad warmup '%s'; give a number from 0 to %d", value, MAX_WARMUPS);
}

static bool set_directory(struct reader *reader, const char *value, GError **error)
{
	g_autofree char *path = g_canonicalize_filename(value, reader->directory);

	reader->recipe->directory = keep(reader, realpath(path, NULL) ?: g_strdup(path));
	return g_file_test(path, G_FILE_TEST_IS_DIR) ||
	       fail_with(error, "there is no directory '%s'", path);
}

static bool set_input(struct reader *reader, const char *value, GError **error)
{
	const char *path = reader->recipe->input =
		keep(reader, g_canonicalize_filename(value, reader->directory));

	return !file_problem(path) ||
	       fail_with(error, "cannot read '%s': %s", path, file_problem(path));
}

static const struct key {
	const char *name;
	bool (*set)(struct reader *reader, const char *value, GError **error);
	bool has_words, may_repeat;
} keys[] = {
	{ "command", set_command, true, false },
	{ "function", set_function, false, false },
	{ "regions", set_regions, false, false },
	{ "harness", set_harness, false, false },
	{ "env", add_env, true, true },
	{ "events", set_events, false, false },
	{ "threshold", set_threshold, false, false },
	{ "warmup", set_warmups, false, false },
	{ "directory", set_directory, false, false },
	{ "input", set_input, false, false },
};

static const struct key *find_key(const char *name, GError **error)
{
	g_autoptr(GString) all = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
		if (!g_ascii_strcasecmp(keys[i].name, name))
			return &keys[i];
		g_string_append_printf(all, "%s%s", i ? ", " : "", keys[i].name);
	}
	fail_with(error, "unknown key '%s'; give one of %s", name, all->str);
	return NULL;
}

/* In place. Takes off a comment, and any quotes around the rest. */
static char *bare_value(char *value)
{
	char *closing = *value && strchr("'\"", *value) ? strchr(value + 1, *value) : NULL;
	char *end = closing ?: value;

	while (*end && !(strchr("#;", *end) && (end == value || strchr(SPACES, end[-1]))))
		end++;
	*end = '\0';
	g_strchomp(value);
	if (!closing || closing[1])
		return value;
	*closing = '\0';
	return value + 1;
}

static bool check_first(GHashTable *given, const char *name, size_t line, GError **error)
{
	char *folded = g_utf8_casefold(name, -1);
	size_t earlier = GPOINTER_TO_SIZE(g_hash_table_lookup(given, folded));

	g_hash_table_insert(given, folded, GSIZE_TO_POINTER(line));
	return !earlier || fail_with(error, "'%s' was given on line %zu already", name, earlier);
}

static bool read_setting(struct reader *reader, char *text, GError **error)
{
	char *equals = strchr(text, '='), *value;
	const struct key *key;

	if (!equals)
		return fail_with(error, "it is neither '[NAME]' nor 'KEY = VALUE'");
	*equals = '\0';
	key = find_key(g_strchomp(text), error);
	if (!key ||
	    (!key->may_repeat && !check_first(reader->keys, key->name, reader->line, error)))
		return false;
	value = key->has_words ? g_strchug(equals + 1) : bare_value(g_strchug(equals + 1));
	return *value ? key->set(reader, value, error) :
			fail_with(error, "'%s' has no value", key->name);
}

static bool read_section(struct reader *reader, char *text, GError **error)
{
	char *closing = strchr(text, ']'), *name;
	struct recipe *recipe;

	if (!closing || *bare_value(g_strchug(closing + 1)))
		return fail_with(error,
				 "write a benchmark's name as '[NAME]', on a line of its own");
	*closing = '\0';
	name = bare_value(g_strstrip(text + 1));
	if (!*name || strchr(name, '/'))
		return fail_with(error, "a benchmark needs a name with no '/' in it");
	recipe = reader->recipe = g_memdup2(reader->defaults, sizeof(*recipe));
	recipe->name = keep(reader, plain_text(name, ""));
	recipe->line = reader->line;
	recipe->env = strings_new();
	g_ptr_array_ref(recipe->storage);
	g_ptr_array_add(reader->recipes, recipe);
	for (guint i = 0; i < reader->defaults->env->len; i++)
		if (!add_variable(reader, reader->defaults->env->pdata[i], error))
			return false;
	g_hash_table_remove_all(reader->keys);
	return check_first(reader->names, name, reader->line, error);
}

static bool read_line(struct reader *reader, GString *line, GError **error)
{
	char *text;

	if (line->len > MAX_LINE)
		return fail_with(error, "it is longer than %d bytes", MAX_LINE);
	if (!g_utf8_validate_len(line->str, line->len, NULL))
		return fail_with(error, "it is not UTF-8 text; save the file as that");
	text = g_strstrip(line->str);
	if (!*text || strchr("#;", *text))
		return true;
	return *text == '[' ? read_section(reader, text, error) : read_setting(reader, text, error);
}

/* A backslash at a line's end joins the next to it. Returns false past the last. */
static bool next_line(struct line_walk *walk, GString *line, size_t *number)
{
	g_string_truncate(line, 0);
	*number = walk->number + 1;
	while (line_walk_next(walk)) {
		size_t length = walk->length, indent = 0;

		while (length && walk->line[length - 1] && strchr(SPACES, walk->line[length - 1]))
			length--;
		while (indent < length && g_ascii_isspace(walk->line[indent]))
			indent++;
		g_string_append_len(line, walk->line + indent, (gssize)(length - indent));
		if (!line->len || line->str[line->len - 1] != '\\' || strchr("#;", *line->str))
			return true;
		line->str[line->len - 1] = ' ';
	}
	return line->len;
}

static bool check_recipe(const struct recipe *recipe, GError **error)
{
	bool has_harness = recipe->harness && harness_named(recipe->harness);

	if (!recipe->command)
		return fail_with(error, "line %zu: '%s' has no command", recipe->line,
				 recipe->name);
	return !!recipe->function + recipe->of_regions + has_harness <= 1 ||
	       fail_with(error, "line %zu: '%s' may have only one of function, regions and harness",
			 recipe->line, recipe->name);
}

GPtrArray *suite_parse(const char *text, size_t size, const char *directory, GError **error)
{
	g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) given = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) recipes = g_ptr_array_new_with_free_func(recipe_free);
	g_autoptr(GPtrArray) storage = g_ptr_array_new_with_free_func(g_free);
	size_t mark = byte_order_mark_size(text, size);
	struct line_walk walk = line_walk_begin(text + mark, size - mark);
	struct recipe defaults = recipe_default();
	g_autoptr(GPtrArray) common_env G_GNUC_UNUSED = defaults.env;
	struct reader reader = { directory, recipes, &defaults, .names = names, .keys = given };
	g_autoptr(GString) line = g_string_new(NULL);

	reader.recipe = reader.defaults;
	reader.defaults->directory = directory;
	reader.defaults->storage = storage;
	while (next_line(&walk, line, &reader.line)) {
		if (!read_line(&reader, line, error)) {
			g_prefix_error(error, "line %zu: ", reader.line);
			return NULL;
		}
	}
	for (guint i = 0; i < recipes->len; i++)
		if (!check_recipe(recipes->pdata[i], error))
			return NULL;
	if (recipes->len)
		return g_steal_pointer(&recipes);
	fail_with(error, "line 1: there is no benchmark; begin one with '[NAME]'");
	return NULL;
}

GPtrArray *suite_read(const char *path, char **directory, GError **error)
{
	g_autoptr(GString) text = read_at_most(path, MAX_SUITE_SIZE + 1);
	g_autofree char *parent = g_path_get_dirname(path);
	GPtrArray *recipes;

	if (!text || text->len > MAX_SUITE_SIZE) {
		fail_with(error, "cannot read the suite '%s': %s; name one, or give '-- COMMAND'",
			  path, text ? "it is larger than 1 MB" : g_strerror(errno));
		return NULL;
	}
	*directory = realpath(descriptor_named(path) < 0 ? parent : ".", NULL) ?: g_strdup(".");
	recipes = suite_parse(text->str, text->len, *directory, error);
	if (!recipes)
		g_prefix_error(error, "%s, ", path);
	return recipes;
}
