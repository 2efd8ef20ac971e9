// SPDX-License-Identifier: MIT
/* Boots the user's own kernel. */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
#include "agent/protocol.h"
#include "kernel.h"
#include "qemu.h"

#define GUEST_SHUTDOWN "\"reason\": \"guest-shutdown\""

#define MULTIBOOT_MAGIC 0x1badb002
#define MULTIBOOT_SEARCH 8192

/* Given anything else, QEMU would take it for an ancient Linux and run it. */
static bool is_pc_kernel(const char *image)
{
	g_autoptr(GMappedFile) file = g_mapped_file_new(image, FALSE, NULL);
	const guint32 *words = file ? (void *)g_mapped_file_get_contents(file) : NULL;
	size_t count = words ? MIN(g_mapped_file_get_length(file), MULTIBOOT_SEARCH) / 4 : 0;

	for (size_t i = 0; i < count; i++)
		if (words[i] == MULTIBOOT_MAGIC)
			return true;
	return is_bzimage(image);
}

void qemu_load_image(struct qemu *qemu, const char *image)
{
	g_autofree char *args = g_strjoinv(" ", (char **)qemu->config->kernel_args->pdata);
	const struct architecture *architecture = architecture_of(qemu->config->pmu), *built_for;
	const char *problem = file_problem(image);

	if (problem)
		die("cannot read the image '%s': %s; name %s", image, problem,
		    architecture->images);
	built_for = architecture_of_file(image);
	if (!built_for && is_pc_kernel(image))
		built_for = architecture_of(NULL);
	if (!built_for)
		die("'%s' is not a kernel; name %s", image, architecture->images);
	if (built_for != architecture)
		die("'%s' is for %s; give --pmu one of its PMUs, which 'vpmu list' shows", image,
		    built_for->name);
	qemu_option(qemu->args, "-kernel", "%s", image);
	/* A pseries Linux finds its console in the device tree. */
	if (is_bzimage(image) && !strstr(args, "console="))
		qemu_option(qemu->args, "-append", "console=%s %s", architecture->console, args);
	else
		qemu_option(qemu->args, "-append", "%s", args);
}

/*
 * isa-debug-exit has QEMU exit with (value << 1) | 1, which its own failures do too. Only the
 * monitor's last event tells them apart, so the guest waits until the monitor sends events.
 */
static void watch_monitor(struct qemu *qemu, struct log *events)
{
	int fd = qemu_add_channel(qemu, "events");

	qemu_option(qemu->args, "-mon", "chardev=events,mode=control");
	strings_add(qemu->args, "-S");
	must(dprintf(fd, "{\"execute\": \"qmp_capabilities\"}"), "write to QEMU's monitor");
	log_open(events, fd, NULL);
}

struct gate {
	int fd;
	bool stay_paused;
};

/* If QEMU has gone, its status will say why. */
static void let_run(void *opaque)
{
	const struct gate *gate = opaque;

	if (!gate->stay_paused)
		dprintf(gate->fd, "{\"execute\": \"cont\"}");
}

/* Returns the signal that should end vpmu, or 0 if QEMU ended. */
static int wait_for_end(struct qemu *qemu, struct log *events)
{
	struct pollfd fds[2 + QEMU_POLL_FDS] = { { .fd = STDOUT_FILENO } };

	while (qemu->pid) {
		int number;

		fds[1] = (struct pollfd){ .fd = events->fd, .events = POLLIN };
		qemu_prepare(qemu, fds + 2);
		if (poll(fds, G_N_ELEMENTS(fds), -1) < 0)
			continue;
		/* QEMU would carry on with nobody reading. */
		if (fds[0].revents)
			return SIGPIPE;
		if (fds[1].revents)
			log_read(events);
		number = qemu_dispatch(qemu, fds + 2);
		if (number && number != SIGWINCH)
			return number;
	}
	return 0;
}

static int exit_code(const struct qemu *qemu, const struct log *events)
{
	if (WIFEXITED(qemu->status) && log_find(events, GUEST_SHUTDOWN))
		return WEXITSTATUS(qemu->status) >> 1;
	return qemu_report_failure(qemu) ? EXIT_VPMU_FAILED : 0;
}

int vm_boot(const struct vm_config *config, const char *image)
{
	unsigned int exit_port = architecture_of(config->pmu)->exit_port;
	struct qemu qemu;
	struct log events;
	struct gate gate;
	int number, late_signal, status;

	qemu_init(&qemu, config);
	qemu_load_image(&qemu, image);
	qemu_option(qemu.args, "-serial", "stdio");
	if (exit_port)
		qemu_option(qemu.args, "-device", "isa-debug-exit,iobase=%#x,iosize=4", exit_port);
	watch_monitor(&qemu, &events);
	gate = (struct gate){ events.fd,
			      g_strv_contains((const char **)config->qemu_args->pdata, "-S") };
	if (config->observer) {
		config->observer->release = let_run;
		config->observer->boot = &gate;
	} else {
		let_run(&gate);
	}

	qemu_start(&qemu, true);
	number = wait_for_end(&qemu, &events);
	late_signal = qemu_stop(&qemu);
	if (!number)
		number = late_signal;
	log_drain(&events);
	status = number ? W_EXITCODE(0, number) : W_EXITCODE(exit_code(&qemu, &events), 0);
	if (config->observer)
		config->observer->guest_failed = status == W_EXITCODE(EXIT_VPMU_FAILED, 0) &&
						 !log_find(&events, GUEST_SHUTDOWN);
	log_free(&events);
	qemu_free(&qemu);
	return status;
}
