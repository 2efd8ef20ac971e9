// SPDX-License-Identifier: MIT
#include <errno.h>
#include <unistd.h>
#include "base/error.h"
#include "base/paths.h"
#include "vm/neutral.h"

/* Unlike most numbers, it has a name on any host. */
#define NOBODY 65534

static bool is_top_of_project(const char *directory)
{
	static const char *const marks[] = { ".git", ".hg", ".jj", ".svn" };

	for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
		g_autofree char *path = g_build_filename(directory, marks[i], NULL);

		if (!access(path, F_OK))
			return true;
	}
	return false;
}

static void go_up(char *directory)
{
	char *slash = strrchr(directory, '/');

	slash[slash == directory] = '\0';
}

/* How many directories a word such as "../x" or "--file=../../x" climbs. */
static unsigned int steps_up(const char *word)
{
	const char *path = strstr(word, "=..") ? strstr(word, "=..") + 1 : word;
	unsigned int steps = 0;

	for (; g_str_has_prefix(path, "../"); path += strlen("../"))
		steps++;
	return steps + g_str_equal(path, "..");
}

static char *find_checkout(const char *cwd, char *const *command)
{
	g_autofree char *top = g_strdup(cwd);
	char *reached = g_strdup(cwd);
	unsigned int steps = 0;

	for (; command && *command; command++)
		steps = MAX(steps, steps_up(*command));
	while (steps--)
		go_up(reached);
	while (top[1] && !is_top_of_project(top))
		go_up(top);
	if (top[1] && strlen(top) < strlen(reached))
		reached[strlen(top)] = '\0';
	return reached;
}

bool neutral_settle(struct vm_config *config, char *const *command, const char *directory,
		    GError **error)
{
	g_autofree char *cwd = realpath(directory, NULL);

	config->neutral = config->deterministic = config->icount = true;
	if (!cwd)
		return fail_with(error, "cannot read the working directory: %s; change to another",
				 g_strerror(errno));
	if (!config->checkout)
		config->checkout = find_checkout(cwd, command);
	if (!config->checkout[1])
		return fail_with(error, "a checkout cannot be all of /; run in a directory below");
	return path_is_within(cwd, config->checkout) ||
	       fail_with(error, "%s is outside the checkout %s; give a --checkout that holds it",
			 cwd, config->checkout);
}

unsigned int neutral_user(const struct vm_config *config)
{
	return config->root ? 0 : NOBODY;
}

char *neutral_text(const struct vm_config *config, const char *text)
{
	GString *result = g_string_new(NULL);
	size_t length = config->neutral ? strlen(config->checkout) : 0;

	for (const char *at = text; *at;) {
		/* The second is for the likes of -I/path. */
		bool starts_path = at == text || strchr("=:, \t\n'\"<>", at[-1]) ||
				   (at == text + 2 && *text == '-');

		if (length && starts_path && !strncmp(at, config->checkout, length) &&
		    strchr("/:'\"", at[length])) {
			g_string_append(result, NEUTRAL_CHECKOUT);
			at += length;
		} else {
			g_string_append_c(result, *at++);
		}
	}
	return g_string_free(result, FALSE);
}

char *neutral_host_path(const struct vm_config *config, const char *guest_path)
{
	if (config->neutral && path_is_within(guest_path, NEUTRAL_CHECKOUT))
		return g_strconcat(config->checkout, guest_path + strlen(NEUTRAL_CHECKOUT), NULL);
	if (config->harness_directory && path_is_within(guest_path, NEUTRAL_HARNESS))
		return g_strconcat(config->harness_directory, guest_path + strlen(NEUTRAL_HARNESS),
				   NULL);
	return g_strdup(guest_path);
}
