// SPDX-License-Identifier: MIT
/* Starts the user's command in the circumstances that vpmu itself was started in. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include "agent.h"

/* The user must own a channel to open it again as /dev/stdout. */
static void give_to_user(int fd)
{
	must(fchown(fd, job_number(JOB_UID), job_number(JOB_GID)), "hand over a stream");
}

static int open_terminal(struct command *command, const struct start *start)
{
	int slave;

	must(openpty(&command->terminal, &slave, NULL, &start->modes, &start->size),
	     "open a terminal");
	give_to_user(slave);
	return slave;
}

/* Sets our ends in @command, and the command's in @theirs. */
static void open_streams(struct command *command, int slave, int theirs[3])
{
	const char *kinds = job_text(JOB_STDIO);

	for (int i = 0; i < 3; i++) {
		int ends[2];

		if (i == STDERR_FILENO && kinds[i] == STDIO_AS_STDOUT) {
			command->stdio[i] = -1;
			theirs[i] = must(dup(theirs[STDOUT_FILENO]), "share stdout");
			continue;
		}
		if (kinds[i] == STDIO_TERMINAL) {
			command->stdio[i] = must(dup(command->terminal), "share the terminal");
			theirs[i] = must(dup(slave), "share the terminal");
		} else {
			must(pipe(ends), "make a pipe");
			give_to_user(ends[0]);
			command->stdio[i] = ends[i == STDIN_FILENO];
			theirs[i] = ends[i != STDIN_FILENO];
		}
		fcntl(command->stdio[i], F_SETFL, O_NONBLOCK);
	}
}

static void adopt_limits(void)
{
	for (char *text = NULL; (text = job_next(JOB_LIMIT, text));) {
		char *next;
		int resource = (int)strtol(text, &next, 10);
		struct rlimit limit;

		limit.rlim_cur = strtoull(next, &next, 10);
		limit.rlim_max = strtoull(next, &next, 10);
		/* One that is beyond this kernel keeps its default. */
		setrlimit(resource, &limit);
	}
	umask(job_number(JOB_UMASK));
}

static void adopt_signals(void)
{
	sigset_t none;

	signal(SIGPIPE, SIG_DFL);
	for (char *text = NULL; (text = job_next(JOB_IGNORE, text));)
		signal((int)strtol(text, NULL, 10), SIG_IGN);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

static void adopt_identity(void)
{
	static gid_t groups[NGROUPS_MAX];
	size_t count = 0;

	for (char *text = NULL; count < NGROUPS_MAX && (text = job_next(JOB_GROUP, text));)
		groups[count++] = strtoul(text, NULL, 10);
	must(setgroups(count, groups), "set the groups");
	must(setgid(job_number(JOB_GID)), "set the group");
	must(setuid(job_number(JOB_UID)), "set the user");
}

static const char *cure(const char *name, int error)
{
	if (error != ENOENT)
		return "name a program that you may execute";
	if (!strchr(name, '/'))
		return "install it on the host, or give its path";
	if (!access(name, F_OK))
		return "its interpreter is missing, so install that on the host";
	if (!strncmp(name, "/tmp/", strlen("/tmp/")))
		return "the guest has its own /tmp, so share the directory with --rw";
	return "check the path";
}

static _Noreturn void execute(void)
{
	char **argv = job_list(JOB_ARG);
	const char *advice;
	int error;

	environ = job_list(JOB_ENV);
	execvp(argv[0], argv);

	error = errno;
	advice = cure(argv[0], error);
	for (char *c = argv[0]; *c; c++)
		if (iscntrl((unsigned char)*c))
			*c = '?';
	dprintf(STDERR_FILENO, "vpmu: cannot run '%s': %s; %s\n", argv[0], strerror(error), advice);
	_exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

static _Noreturn void become_command(int slave, const int stdio[3])
{
	setsid();
	if (slave >= 0)
		must(ioctl(slave, TIOCSCTTY, 0), "take the terminal");
	for (int i = 0; i < 3; i++)
		dup2(stdio[i], i);
	closefrom(3);
	adopt_limits();
	adopt_signals();
	adopt_identity();
	execute();
}

void start_command(struct command *command, const struct start *start)
{
	int slave = -1, theirs[3];

	if (chdir(job_text(JOB_CWD)))
		fail("cannot enter %s in the guest: %s; run vpmu from another directory",
		     job_text(JOB_CWD), strerror(errno));
	command->terminal = -1;
	if (strchr(job_text(JOB_STDIO), STDIO_TERMINAL))
		slave = open_terminal(command, start);
	open_streams(command, slave, theirs);

	command->pid = must(fork(), "start a process");
	if (!command->pid)
		become_command(slave, theirs);
	for (int i = 0; i < 3; i++)
		close(theirs[i]);
	if (slave >= 0)
		close(slave);
}
