// SPDX-License-Identifier: MIT
/* Boots the user's own kernel. */
#include <elf.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include "agent/protocol.h"
#include "kernel.h"
#include "qemu.h"

#define EXIT_PORT 0xf4

#define MULTIBOOT_MAGIC 0x1badb002
#define MULTIBOOT_SEARCH 8192

/* Given anything else, QEMU would take it for an ancient Linux and run it. */
static bool is_bootable(const char *image)
{
	g_autoptr(GMappedFile) file = g_mapped_file_new(image, FALSE, NULL);
	const guint32 *words = file ? (void *)g_mapped_file_get_contents(file) : NULL;
	size_t count = words ? MIN(g_mapped_file_get_length(file), MULTIBOOT_SEARCH) / 4 : 0;

	for (size_t i = 0; i < count; i++)
		if (words[i] == MULTIBOOT_MAGIC)
			return true;
	return is_bzimage(image) || (count && !memcmp(words, ELFMAG, SELFMAG));
}

static void load_image(struct qemu *qemu, const char *image)
{
	g_autofree char *args = g_strjoinv(" ", (char **)qemu->config->kernel_args->pdata);
	const char *problem = file_problem(image);
	bool needs_console;

	if (problem)
		die("cannot read the image '%s': %s; name a multiboot kernel or a bzImage", image,
		    problem);
	if (!is_bootable(image))
		die("'%s' is not a kernel; name a multiboot kernel or a bzImage", image);
	needs_console = is_bzimage(image) && !strstr(args, "console=");
	qemu_option(qemu->args, "-kernel", "%s", image);
	qemu_option(qemu->args, "-append", "%s%s", needs_console ? "console=ttyS0 " : "", args);
}

/*
 * QEMU's isa-debug-exit drops the value's top bit, and exits with the status that QEMU's own
 * errors have. A debug console on the same port hands over the byte as it is.
 */
static int add_exit_port(struct qemu *qemu)
{
	int fd = qemu_add_channel(qemu, "exit");

	qemu_option(qemu->args, "-device", "isa-debugcon,chardev=exit,iobase=%#x", EXIT_PORT);
	return fd;
}

/* Returns the signal that should end vpmu, or 0 if the guest or QEMU ended. */
static int wait_for_end(struct qemu *qemu, int exit_port)
{
	struct pollfd fds[2 + QEMU_POLL_FDS] = {
		{ .fd = exit_port, .events = POLLIN },
		{ .fd = STDOUT_FILENO },
	};
	char byte;

	while (qemu->pid) {
		int number;

		qemu_prepare(qemu, fds + 2);
		if (poll(fds, G_N_ELEMENTS(fds), -1) < 0)
			continue;
		number = qemu_dispatch(qemu, fds + 2);
		if (number && number != SIGWINCH)
			return number;
		if (fds[0].revents && recv(exit_port, &byte, 1, MSG_PEEK) == 1)
			break;
		if (fds[0].revents)
			fds[0].fd = -1;
		/* QEMU would carry on with nobody reading. */
		if (fds[1].revents)
			return SIGPIPE;
	}
	return 0;
}

int vm_boot(const struct vm_config *config, const char *image)
{
	struct qemu qemu;
	int exit_port, number, status;
	guint8 value;

	qemu_init(&qemu, config, "pc");
	load_image(&qemu, image);
	qemu_option(qemu.args, "-serial", "stdio");
	exit_port = add_exit_port(&qemu);

	qemu_start(&qemu, true);
	number = wait_for_end(&qemu, exit_port);
	qemu_stop(&qemu);
	if (number)
		status = W_EXITCODE(0, number);
	else if (qemu_report_failure(&qemu))
		status = W_EXITCODE(EXIT_VPMU_FAILED, 0);
	else
		status = read(exit_port, &value, 1) == 1 ? W_EXITCODE(value, 0) : 0;
	close(exit_port);
	qemu_free(&qemu);
	return status;
}
