// SPDX-License-Identifier: MIT
/* The init of a guest that has only an initramfs: runs each line from the console in a shell. */
#include <err.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

static void mount_on(const char *type, const char *directory)
{
	mkdir(directory, 0755);
	if (mount(type, directory, type, 0, NULL))
		err(1, "mount %s", directory);
}

/* No echo and no editing. A read waits for that many bytes. */
static void set_console(cc_t least_bytes)
{
	struct termios settings;

	if (tcgetattr(STDIN_FILENO, &settings))
		err(1, "tcgetattr");
	cfmakeraw(&settings);
	settings.c_cc[VMIN] = least_bytes;
	if (tcsetattr(STDIN_FILENO, TCSANOW, &settings))
		err(1, "tcsetattr");
}

static int run(const char *script)
{
	pid_t shell = fork();
	int status;

	if (!shell) {
		execl("/bin/sh", "sh", "-ec", script, NULL);
		err(1, "/bin/sh");
	}
	if (shell < 0 || waitpid(shell, &status, 0) < 0)
		err(1, "run the shell");
	return status;
}

int main(void)
{
	char line[1024];
	int status = 0;

	/* What follows a line is for the script to read. */
	setbuf(stdin, NULL);
	mount_on("proc", "/proc");
	mount_on("sysfs", "/sys");
	mount_on("devtmpfs", "/dev");
	for (;;) {
		set_console(1);
		dprintf(STDOUT_FILENO, "init: status %d\n", status);
		if (!fgets(line, sizeof(line), stdin))
			errx(1, "the console has closed");
		/* A program that polls the console then never leaves its CPU. */
		set_console(0);
		status = run(line);
	}
}
