// SPDX-License-Identifier: MIT
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include "agent/protocol.h"
#include "base/signals.h"
#include "cli/print.h"

static const char *line_end(void)
{
	struct termios modes;

	return !tcgetattr(STDERR_FILENO, &modes) && !(modes.c_oflag & OPOST) ? "\r\n" : "\n";
}

/* A line that nobody reads must not end vpmu, which may have a result yet to save. */
void print_line(const char *text)
{
	g_autofree char *plain = plain_text(text, "\t");
	sigset_t old = block_signal(SIGPIPE);

	fprintf(stderr, "%s%s", plain, line_end());
	restore_mask_without_sigpipe(&old);
}

static void G_GNUC_PRINTF(1, 0) complain_with(const char *format, va_list args)
{
	g_autofree char *text = g_strdup_vprintf(format, args);
	g_autofree char *line = g_strconcat("vpmu: ", text, NULL);

	print_line(line);
}

void complain(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	complain_with(format, args);
	va_end(args);
}

void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	complain_with(format, args);
	va_end(args);
	exit(EXIT_VPMU_FAILED);
}

void die_of(const GError *error)
{
	die("%s", error->message);
}

int must(long result, const char *what)
{
	GError *error = NULL;

	if (!call_succeeded(result, what, &error))
		die_of(error);
	return (int)result;
}

static void print_remark(const char *domain G_GNUC_UNUSED, GLogLevelFlags level, const char *text,
			 void *opaque G_GNUC_UNUSED)
{
	if (level & G_LOG_LEVEL_INFO)
		print_line(text);
	else
		complain("%s", text);
}

void print_remarks(void)
{
	g_log_set_handler(NULL, G_LOG_LEVEL_MESSAGE | G_LOG_LEVEL_INFO, print_remark, NULL);
}

void exit_like(int status)
{
	int number = WTERMSIG(status);
	sigset_t only;

	if (WIFEXITED(status))
		exit(WEXITSTATUS(status));
	/* A core file of vpmu would overwrite the command's. */
	prctl(PR_SET_DUMPABLE, 0);
	signal(number, SIG_DFL);
	sigemptyset(&only);
	sigaddset(&only, number);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	/* No process dies of these, but a guest may claim so. */
	if (number != SIGSTOP && number != SIGTSTP && number != SIGTTIN && number != SIGTTOU)
		raise(number);
	exit(128 + number);
}

void print_table(const GPtrArray *rows)
{
	int widths[8] = { 0 };

	for (int printing = 0; printing < 2; printing++) {
		for (guint row = 0; row < rows->len; row++) {
			g_auto(GStrv) cells =
				g_strsplit(rows->pdata[row], "\t", G_N_ELEMENTS(widths));

			for (int i = 0; cells[i]; i++) {
				if (!printing)
					widths[i] = MAX(widths[i], (int)strlen(cells[i]));
				else if (cells[i + 1])
					printf("%-*s  ", widths[i], cells[i]);
				else
					puts(cells[i]);
			}
		}
	}
}

/* Output that goes through a pipe mostly ends up on the terminal too. */
unsigned int terminal_width(void)
{
	guint64 columns;
	struct winsize size;

	if (g_ascii_string_to_unsigned(g_getenv("COLUMNS") ?: "", 10, 1, UINT16_MAX, &columns,
				       NULL))
		return columns;
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (!ioctl(fd, TIOCGWINSZ, &size) && size.ws_col)
			return size.ws_col;
	return 0;
}
