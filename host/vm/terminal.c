// SPDX-License-Identifier: MIT
#include <errno.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>
#include "base/error.h"
#include "vm/terminal.h"

#define INPUT_PATIENCE_MS 3000

#define NULL_DEVICE makedev(1, 3)

static bool same_file(int one, int other)
{
	struct stat a, b;

	return !fstat(one, &a) && !fstat(other, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* The same terminal may be open both by its own name and as /dev/tty. */
static bool same_terminal(int one, int other)
{
	unsigned int a, b;

	return !ioctl(one, TIOCGDEV, &a) && !ioctl(other, TIOCGDEV, &b) && a == b;
}

/*
 * Some programs act on what kind of file they have: given a pipe, perf record writes its data to
 * stdout and perf report reads stdin. So a file as stdout must be a file in the guest too.
 */
static enum stdio_kind stand_in_for(int fd, int terminal)
{
	struct stat file;

	if (same_terminal(fd, terminal))
		return STDIO_TERMINAL;
	if (fstat(fd, &file) || S_ISFIFO(file.st_mode))
		return STDIO_PIPE;
	if (S_ISCHR(file.st_mode) && file.st_rdev == NULL_DEVICE)
		return STDIO_NULL;
	if (S_ISSOCK(file.st_mode))
		return STDIO_SOCKET;
	return fd == STDOUT_FILENO ? STDIO_OUTPUT_FILE : STDIO_PIPE;
}

void terminal_inspect(struct terminal *terminal)
{
	*terminal = (struct terminal){ .fd = -1 };
	for (int fd = 0; fd < 3; fd++) {
		if (terminal->fd < 0 && isatty(fd))
			terminal->fd = fd;
		terminal->kinds[fd] = (char)stand_in_for(fd, terminal->fd);
	}
	if (same_file(STDOUT_FILENO, STDERR_FILENO) || same_terminal(STDOUT_FILENO, STDERR_FILENO))
		terminal->kinds[STDERR_FILENO] = STDIO_AS_STDOUT;
}

GString *terminal_bypass(struct terminal *terminal, size_t limit, GError **error)
{
	struct pollfd in = { .fd = STDIN_FILENO, .events = POLLIN };
	g_autoptr(GString) input = g_string_new(NULL);
	bool warned = false;
	char bytes[65536];

	*terminal = (struct terminal){ .kinds = { STDIO_FILE, STDIO_PIPE, STDIO_PIPE }, .fd = -1 };
	for (ssize_t length = !isatty(STDIN_FILENO); length;) {
		if (!poll(&in, 1, warned ? -1 : INPUT_PATIENCE_MS)) {
			g_message(
				"--deterministic first reads all of stdin; if there is none, add </dev/null");
			warned = true;
			continue;
		}
		length = read(STDIN_FILENO, bytes, sizeof(bytes));
		if (length < 0) {
			fail_with(error, "cannot read stdin: %s; add </dev/null",
				  g_strerror(errno));
			return NULL;
		}
		if (g_string_append_len(input, bytes, length)->len > limit) {
			fail_with(
				error,
				"stdin takes more than a quarter of the guest's memory; raise --mem");
			return NULL;
		}
	}
	return g_steal_pointer(&input);
}

bool terminal_in_background(void)
{
	pid_t foreground = tcgetpgrp(STDIN_FILENO);

	return foreground > 0 && foreground != getpgrp();
}

/*
 * Only one of the two terminals may echo, edit lines and translate newlines. That is the guest's
 * when the command has ours to itself. In a pipeline or in the background, ours is left alone.
 */
void terminal_hand_over(struct terminal *terminal, struct start *start)
{
	struct termios raw, modes;

	if (terminal->fd < 0 || tcgetattr(terminal->fd, &terminal->saved))
		return;
	ioctl(terminal->fd, TIOCGWINSZ, &start->size);
	modes = terminal->saved;

	if (terminal->kinds[STDIN_FILENO] == STDIO_TERMINAL &&
	    terminal->kinds[STDOUT_FILENO] == STDIO_TERMINAL && !terminal_in_background()) {
		raw = terminal->saved;
		cfmakeraw(&raw);
		terminal->raw = !tcsetattr(terminal->fd, TCSADRAIN, &raw);
	}
	if (!terminal->raw) {
		modes.c_lflag &= ~(ECHO | ECHONL);
		modes.c_oflag &= ~OPOST;
	}
	start->modes = modes_pack(&modes);
}

void terminal_restore(struct terminal *terminal)
{
	if (terminal->raw)
		tcsetattr(terminal->fd, TCSADRAIN, &terminal->saved);
	terminal->raw = false;
}
