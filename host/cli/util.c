// SPDX-License-Identifier: MIT
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include "agent/protocol.h"
#include "profile/text.h"
#include "util.h"

/* As in Linux. */
#define MAX_LINKS 40

static const char *line_end(void)
{
	struct termios modes;

	return !tcgetattr(STDERR_FILENO, &modes) && !(modes.c_oflag & OPOST) ? "\r\n" : "\n";
}

void print_line(const char *text)
{
	g_autofree char *plain = plain_text(text, "\t");

	fprintf(stderr, "%s%s", plain, line_end());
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

int must(long result, const char *what)
{
	if (result < 0)
		die("cannot %s: %s; check the host's free memory and 'ulimit -a'", what,
		    g_strerror(errno));
	return (int)result;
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

sigset_t ending_signals(void)
{
	static const int all[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM };
	struct sigaction action;
	sigset_t ending;

	sigemptyset(&ending);
	for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
		if (!sigaction(all[i], NULL, &action) && action.sa_handler != SIG_IGN)
			sigaddset(&ending, all[i]);
	return ending;
}

GThread *thread_without_signals(const char *name, GThreadFunc function, void *data)
{
	sigset_t all, old;
	GThread *thread;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &old);
	thread = g_thread_new(name, function, data);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return thread;
}

char *installed_path(const char *relative)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *from_self = g_build_filename("../..", relative, NULL);

	if (!self)
		die("cannot read /proc/self/exe to find vpmu's files: mount /proc");
	return g_canonicalize_filename(from_self, self);
}

const char *file_problem(const char *path)
{
	struct stat file;

	if (stat(path, &file) || access(path, R_OK))
		return g_strerror(errno);
	return S_ISREG(file.st_mode) ? NULL : "Not a regular file";
}

bool is_same_file(const char *first, const char *second)
{
	struct stat a, b;

	return !stat(first, &a) && !stat(second, &b) && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

int descriptor_named(const char *path)
{
	g_autofree char *directory = g_path_get_dirname(path), *name = g_path_get_basename(path);
	guint64 number;

	if (!is_same_file(directory, "/proc/self/fd") ||
	    !g_ascii_string_to_unsigned(name, 10, 0, G_MAXINT, &number, NULL))
		return -1;
	return (int)number;
}

char *follow_links(const char *path)
{
	char *end = g_strdup(path);

	for (int i = 0; i < MAX_LINKS && descriptor_named(end) < 0; i++) {
		g_autofree char *directory = g_path_get_dirname(end);
		g_autofree char *text = g_file_read_link(end, NULL);

		if (!text)
			break;
		g_free(end);
		end = g_build_filename(g_path_is_absolute(text) ? "" : directory, text, NULL);
	}
	return end;
}

GPtrArray *strings_new(void)
{
	return g_ptr_array_new_null_terminated(1, g_free, TRUE);
}

void strings_add(GPtrArray *strings, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_ptr_array_add(strings, g_strdup_vprintf(format, args));
	va_end(args);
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
