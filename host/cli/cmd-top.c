// SPDX-License-Identifier: MIT
#include <curses.h>
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>
#include "cli/print.h"
#include "cli/target-options.h"
#include "profile/views/adder.h"
#include "profile/views/ranking-table.h"

#define KEY_MS 100
#define MOST_DELAY_SECONDS 3600

struct top {
	struct sampling sampling;
	gint64 delay, due;
	struct calls *calls;
	struct adder *adder;
	bool keeps_all, quitting;

	FILE *terminal;
	SCREEN *screen;
	/* What the guest or vpmu would write over the screen waits in a file. */
	int held_back, real[3];
};

static struct top top = { .delay = G_TIME_SPAN_SECOND, .held_back = -1, .real = { -1, -1, -1 } };

static void set_delay(void *target G_GNUC_UNUSED, const char *value)
{
	top.delay = (gint64)parse_number("-d", value, 1, MOST_DELAY_SECONDS) * G_TIME_SPAN_SECOND;
}

static void set_chains(void *target G_GNUC_UNUSED, const char *value G_GNUC_UNUSED)
{
	top.sampling.info.has_chains = true;
}

static void give_terminal_back(void)
{
	char bytes[4096];
	ssize_t length;

	if (top.screen)
		endwin();
	top.screen = NULL;
	if (top.held_back < 0)
		return;
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (top.real[fd] >= 0)
			dup2(top.real[fd], fd);
	lseek(top.held_back, 0, SEEK_SET);
	while ((length = read(top.held_back, bytes, sizeof(bytes))) > 0)
		fwrite(bytes, 1, length, top.terminal);
	fflush(top.terminal);
	top.held_back = -1;
}

static void take_terminal(void)
{
	top.terminal = fopen("/dev/tty", "r+e");
	if (!top.terminal)
		die("'vpmu top' needs a terminal; without one, use 'vpmu record' and 'vpmu report'");
	setlocale(LC_CTYPE, "");
	top.screen = newterm(NULL, top.terminal, top.terminal);
	if (!top.screen)
		die("this terminal's type is unknown; set TERM");
	cbreak();
	noecho();
	nodelay(stdscr, TRUE);
	curs_set(0);
	mvaddstr(0, 0, "Waiting for the guest; Ctrl-C gives up.");
	refresh();

	top.held_back = must(memfd_create("output", MFD_CLOEXEC), "make a file in memory");
	if (isatty(STDIN_FILENO))
		dup2(must(open("/dev/null", O_RDONLY | O_CLOEXEC), "open /dev/null"), STDIN_FILENO);
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
		if (isatty(fd)) {
			top.real[fd] =
				must(fcntl(fd, F_DUPFD_CLOEXEC, 0), "set the terminal aside");
			dup2(top.held_back, fd);
		}
	}
	atexit(give_terminal_back);
}

static void put_row(int row, const char *text, attr_t look)
{
	g_autofree char *start = g_utf8_substring(text, 0, MIN(COLS, g_utf8_strlen(text, -1)));

	mvaddstr(row, 0, start);
	mvchgat(row, 0, -1, look, 0, NULL);
}

static void draw(void)
{
	g_autoptr(GPtrArray) lines = NULL;
	g_autofree char *title = NULL;
	struct ranking *ranking;
	struct table *table;
	struct winsize size;

	if (!ioctl(fileno(top.terminal), TIOCGWINSZ, &size) && size.ws_row &&
	    is_term_resized(size.ws_row, size.ws_col))
		resizeterm(size.ws_row, size.ws_col);
	adder_finish(top.adder);
	title = calls_title(top.calls, 0);
	ranking = ranking_new(top.calls, (struct grouping){ BY_FUNCTION });
	table = ranking_table(ranking, LINES);
	lines = table_lines(table, COLS);
	table_free(table);
	ranking_free(ranking);
	erase();
	put_row(0, title, A_BOLD);
	put_row(1,
		top.keeps_all ? "Adding up.  a: only the latest  q: quit" :
				"Only the latest.  a: add up  q: quit",
		A_NORMAL);
	for (int i = 0; i < (int)lines->len && i + 2 < LINES; i++)
		put_row(i + 2, lines->pdata[i], i ? A_NORMAL : A_REVERSE);
	refresh();
}

static bool tick(void *opaque G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
	int key = getch();

	/* The same as Ctrl-C: it ends a guest that is ours, and leaves any other. */
	if (key == 'q')
		top.quitting = !kill(getpid(), SIGTERM);
	top.keeps_all ^= key == 'a';
	if (g_get_monotonic_time() < top.due)
		return true;
	draw();
	if (!top.keeps_all)
		adder_forget(top.adder);
	top.due = g_get_monotonic_time() + top.delay;
	return true;
}

static bool measure(void *opaque G_GNUC_UNUSED, GError **error)
{
	struct sampling *sampling = &top.sampling;

	if (!sampling_prepare(sampling, error))
		return false;
	top.calls = calls_new(sampling->code, &sampling->info, NULL, true);
	top.adder = adder_new(top.calls);
	sampling->sink = adder_sink(top.adder);
	return sampling_run(sampling, KEY_MS, tick, NULL, error);
}

static int top_main(const struct subcommand *self, char **argv)
{
	static const struct cli_option options[] = {
		{ "call-graph", NULL, set_chains,
		  "also show each function's total with its callees", 'g' },
		{ "delay", "SECONDS", set_delay, "between updates (1)", 'd' },
		{ 0 },
	};
	int status;

	sampling_parse(&top.sampling, self, (struct option_group){ "Options", options, NULL, NULL },
		       argv);
	take_terminal();
	status = measure_and_report(&top.sampling.target, true, measure, NULL);
	give_terminal_back();
	if (top.sampling.started)
		sampling_warn(&top.sampling);
	return top.quitting ? 0 : status;
}

const struct subcommand top_subcommand = {
	.name = "top",
	.usage = "[-e EVENT] [-c PERIOD] [OPTION]... " TARGET_USAGE,
	.summary = "Show a guest's busiest functions, live",
	.main = top_main,
};
