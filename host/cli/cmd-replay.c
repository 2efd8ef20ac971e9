// SPDX-License-Identifier: MIT
#include <errno.h>
#include <sys/wait.h>
#include "agent/protocol.h"
#include "cli/options.h"
#include "cli/print.h"
#include "lab/player.h"
#include "vm/config.h"

struct replay {
	struct play_options play;
	GPtrArray *quirks;
};

static void set_pmu(void *target, const char *value)
{
	((struct replay *)target)->play.model = find_pmu(value);
}

static void add_quirk(void *target, const char *value)
{
	strings_add(((struct replay *)target)->quirks, "%s", value);
}

static void set_verbose(void *target, const char *value G_GNUC_UNUSED)
{
	((struct replay *)target)->play.show_all = true;
}

/* Keeps the two streams in order where they go to one place. */
static void tell(const char *line)
{
	fflush(stdout);
	complain("%s", line);
}

static int replay_main(const struct subcommand *self, char **argv)
{
	static const struct cli_option options[] = {
		{ "pmu", "NAME", set_pmu, "the model (the one that the script names)", 0 },
		{ "quirk", "NAME", add_quirk, "make it misbehave; see 'vpmu list quirks'", 0 },
		{ "verbose", NULL, set_verbose, "show every statement decoded, not only reads",
		  'v' },
		{ 0 },
	};
	static struct replay replay = { .play.tell = tell };
	const struct option_group groups[] = { { "Options", options, &replay, NULL }, { 0 } };
	char **path, **rest;
	GError *error = NULL;
	FILE *script;

	replay.play.quirks = replay.quirks = strings_new();
	replay.play.out = stdout;
	path = parse_options(self, groups, argv);
	if (!*path)
		die("no script to replay; name a file, or - for stdin");
	rest = parse_options(self, groups, path);
	if (*rest)
		die("unexpected argument '%s'; replay one script at a time", *rest);
	if (replay.play.model && !check_quirks(replay.play.model, replay.quirks, &error))
		die_of(error);

	replay.play.name = *path;
	script = g_str_equal(*path, "-") ? stdin : fopen(*path, "re");
	if (!script)
		die("cannot read '%s': %s; name a script or a trace", *path, g_strerror(errno));
	switch (play(script, &replay.play)) {
	case PLAY_OK:
		return 0;
	case PLAY_UNEXPECTED:
		return W_EXITCODE(1, 0);
	case PLAY_EMPTY:
		die("'%s' has no access or event to replay; name a script or a trace", *path);
	default:
		return W_EXITCODE(EXIT_VPMU_FAILED, 0);
	}
}

const struct subcommand replay_subcommand = {
	.name = "replay",
	.usage = "[OPTION]... FILE",
	.summary = "Run a register script, typed or traced, against a model with no guest",
	.main = replay_main,
};
