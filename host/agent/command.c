// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <pty.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>
#include "agent/arch.h"
#include "agent/command.h"
#include "agent/fail.h"
#include "agent/hold.h"
#include "agent/job.h"
#include "agent/output-file.h"
#include "agent/protocol.h"
#include "agent/system.h"

/* Among the flags in /proc/PID/stat. */
#define PF_FORKNOEXEC 0x40

/* Sets our end in @command, and returns the command's. */
static int open_stream(struct command *command, int stream, enum stdio_kind kind)
{
	/* As for pipe(): the first reads, and the second writes. */
	int ends[2], ours = stream == STDIN_FILENO, theirs = !ours;

	switch (kind) {
	case STDIO_NULL:
		return must(open("/dev/null", O_RDWR), "open /dev/null");
	case STDIO_FILE:
		return command->input;
	case STDIO_TERMINAL:
		ends[ours] = must(dup(command->master), "share the terminal");
		ends[theirs] = must(dup(command->slave), "share the terminal");
		break;
	case STDIO_SOCKET:
		must(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), "make a socket pair");
		shutdown(ends[0], SHUT_WR);
		break;
	default:
		must(pipe(ends), "make a pipe");
	}
	/* The user must own a stream to open it again as /dev/stdout. */
	must(fchown(ends[theirs], job_number(JOB_UID), job_number(JOB_GID)), "hand over a stream");
	fcntl(ends[ours], F_SETFL, O_NONBLOCK);
	command->stdio[stream] = ends[ours];
	return kind == STDIO_OUTPUT_FILE ? open_output_file(ends[theirs]) : ends[theirs];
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

/* execvp() would give it to the shell, as a script. */
static bool is_foreign(const char *path)
{
	int fd = strchr(path, '/') ? open(path, O_RDONLY | O_NONBLOCK) : -1;
	Elf32_Ehdr header;
	bool is_elf;

	if (fd < 0)
		return false;
	is_elf = pread(fd, &header, sizeof(header), 0) == sizeof(header) &&
		 !memcmp(header.e_ident, ELFMAG, SELFMAG);
	close(fd);
	return is_elf && header.e_machine != agent_arch.elf_machine &&
	       (header.e_machine == EM_NONE || header.e_machine != agent_arch.elf_machine_32);
}

static const char *cure(const char *name, int error)
{
	bool has_own_programs = job_next(JOB_PROGRAM_ROOT, NULL);

	if (error == ENOEXEC)
		return "it is for another architecture, so change --pmu or the compiler";
	if (error != ENOENT)
		return "name a program that you may execute";
	if (!strchr(name, '/'))
		return has_own_programs ? "this guest has few programs, so give the path of yours" :
					  "install it on the host, or give its path";
	if (!access(name, F_OK))
		return has_own_programs ? "its interpreter is missing from this guest" :
					  "its interpreter is missing, so install that on the host";
	return "check the path";
}

static _Noreturn void execute(void)
{
	char **argv = job_list(JOB_ARG);
	const char *advice;
	int error;

	environ = job_list(JOB_ENV);
	if (is_foreign(argv[0]))
		errno = ENOEXEC;
	else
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

static void open_terminal(struct command *command, const struct start *start)
{
	struct termios modes;

	must(openpty(&command->master, &command->slave, NULL, NULL, &start->size),
	     "open a terminal");
	must(tcgetattr(command->slave, &modes), "read the terminal's modes");
	modes_unpack(&start->modes, &modes);
	must(tcsetattr(command->slave, TCSANOW, &modes), "set the terminal's modes");
}

void prepare_command(struct command *command, const struct start *start)
{
	const char *kinds = job_text(JOB_STDIO);
	int *theirs = command->theirs;

	command->master = command->slave = -1;
	if (chdir(job_text(JOB_CWD)))
		fail("cannot enter %s in the guest: %s; run vpmu from another directory",
		     job_text(JOB_CWD), strerror(errno));
	if (strchr(kinds, STDIO_TERMINAL))
		open_terminal(command, start);
	for (int i = 0; i < 3; i++) {
		command->stdio[i] = -1;
		if (i == STDERR_FILENO && kinds[i] == STDIO_AS_STDOUT)
			theirs[i] = must(dup(theirs[STDOUT_FILENO]), "share stdout");
		else
			theirs[i] = open_stream(command, i, kinds[i]);
	}
}

void start_warmup(struct command *command)
{
	int null = must(open("/dev/null", O_RDWR), "open /dev/null");
	bool has_input = *job_text(JOB_STDIO) == STDIO_FILE;

	lseek(command->input, 0, SEEK_SET);
	command->pid = must(fork(), "start a process");
	if (!command->pid)
		become_command(-1, (int[]){ has_input ? command->input : null, null, null });
	close(null);
}

void release_streams(struct command *command)
{
	for (int i = 0; i < 3; i++)
		close(command->theirs[i]);
}

void start_command(struct command *command)
{
	lseek(command->input, 0, SEEK_SET);
	command->pid = must(fork(), "start a process");
	if (!command->pid) {
		hold_for_host();
		become_command(command->slave, command->theirs);
	}
	hold_release();
	release_streams(command);
}

/* The kernel's own record costs the command nothing, and no exit status can imitate it. */
bool was_executed(const struct command *command)
{
	int proc = open("/proc", O_PATH);
	char text[STATUS_SIZE];
	const char *field = process_status(proc, command->pid, text);

	close(proc);
	/* The flags are the seventh field after the name. */
	for (int i = 0; field && i < 6; i++)
		field = *field ? strchr(field + 1, ' ') : NULL;
	return !field || !(strtoul(field, NULL, 10) & PF_FORKNOEXEC);
}
