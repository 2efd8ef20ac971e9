// SPDX-License-Identifier: MIT
/* Boots the user's own kernel. */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
#include "agent/protocol.h"
#include "vm/kernel.h"
#include "base/error.h"
#include "base/text.h"
#include "vm/qemu.h"
#include "qemu/messages.h"

#define GUEST_SHUTDOWN "\"reason\": \"guest-shutdown\""
/* As opposed to "run", with which -action panic=none lets the guest go on. */
#define PANIC_ENDED "\"GUEST_PANICKED\", \"data\": {\"action\": \"poweroff\""
#define PANIC_PAUSED "\"GUEST_PANICKED\", \"data\": {\"action\": \"pause\""
#define WATCHDOG_RESET "\"WATCHDOG\", \"data\": {\"action\": \"reset\""
#define WATCHDOG_POWERED_OFF "\"WATCHDOG\", \"data\": {\"action\": \"poweroff\""

/* On QEMU's stderr, from a POWER guest's ibm,os-term. */
#define TERMINATED "OS terminated: "

#define LINUX_BANNER "Linux version "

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

static bool is_linux(const char *image)
{
	g_autoptr(GMappedFile) file = g_mapped_file_new(image, FALSE, NULL);

	return is_bzimage(image) ||
	       (file && memmem(g_mapped_file_get_contents(file), g_mapped_file_get_length(file),
			       LINUX_BANNER, strlen(LINUX_BANNER)));
}

/* The kind of reset that Linux asks for after a panic and at no other time, which QEMU can tell. */
static const char *panic_reset(const struct vm_config *config, const char *image)
{
	g_autofree char *args = g_strjoinv(" ", (char **)config->kernel_args->pdata);
	g_autofree char *qemu_args = g_strjoinv(" ", (char **)config->qemu_args->pdata);

	/* Then nobody would see why it had reset, so it had better not. */
	if (!is_linux(image) || strstr(qemu_args, "panic=none"))
		return NULL;
	return g_regex_match_simple("(^|\\s)reboot=(\\S*,)?w", args, 0, 0) ? "cold" : "warm";
}

static char *linux_command_line(const struct vm_config *config, const char *image, const char *args)
{
	const char *reset = panic_reset(config, image);
	GString *line = g_string_new(NULL);

	if (!strstr(args, "console="))
		g_string_append_printf(line, "console=%s ", architecture_of(config->pmu)->console);
	if (reset)
		g_string_append_printf(line, "panic=-1 reboot=panic_%s ", reset);
	return g_string_free(g_string_append(line, args), FALSE);
}

void qemu_load_image(struct qemu *qemu, const char *image)
{
	g_autofree char *args = g_strjoinv(" ", (char **)qemu->config->kernel_args->pdata);
	const struct architecture *architecture = architecture_of(qemu->config->pmu), *built_for;
	const char *problem = file_problem(image);
	g_autofree char *line = NULL;

	if (problem)
		die("cannot read the image '%s': %s; name %s", image, problem,
		    architecture->images);
	problem = image_cut_in(image);
	if (problem)
		die("the image '%s' is cut short: the file lacks some of its %s; copy or build it again",
		    image, problem);
	built_for = architecture_of_file(image);
	if (!built_for && is_pc_kernel(image))
		built_for = architecture_of(NULL);
	if (!built_for)
		die("'%s' is not a kernel; name %s", image, architecture->images);
	if (built_for != architecture)
		die("'%s' is for %s; give --pmu one of its PMUs, which 'vpmu list' shows", image,
		    built_for->name);
	qemu_option(qemu->args, "-kernel", "%s", image);
	if (is_linux(image))
		line = linux_command_line(qemu->config, image, args);
	qemu_option(qemu->args, "-append", "%s", line ?: args);
}

static void detect_crashes(struct qemu *qemu, const char *image)
{
	const char *reset = panic_reset(qemu->config, image);

	if (architecture_of(qemu->config->pmu)->id == VPMU_ARCHITECTURE_X86)
		qemu_option(qemu->args, "-device", "vpmu-crash-detector%s%s",
			    reset ? ",panic-reset=" : "", reset ?: "");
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

static bool has_crashed(const struct log *events)
{
	return log_find(events, PANIC_ENDED) || log_find(events, PANIC_PAUSED);
}

static void report_crash(const struct qemu *qemu)
{
	const char *cause = log_find(&qemu->log, CRASHED);
	const char *last_words = log_find(&qemu->log, TERMINATED);
	g_autofree char *plain = plain_text(last_words ? last_words + strlen(TERMINATED) : "", "");

	if (last_words)
		complain(CRASHED "it called ibm,os-term%s%s", *plain ? ", saying " : "", plain);
	else
		complain("%s", cause ? cause : CRASHED "it panicked or came to a checkstop");
}

static int exit_code(const struct qemu *qemu, const struct log *events)
{
	if (has_crashed(events)) {
		report_crash(qemu);
		return EXIT_VPMU_FAILED;
	}
	if (WIFEXITED(qemu->status) && log_find(events, GUEST_SHUTDOWN))
		return WEXITSTATUS(qemu->status) >> 1;
	if (qemu_report_failure(qemu))
		return EXIT_VPMU_FAILED;
	if (!log_find(events, WATCHDOG_RESET) && !log_find(events, WATCHDOG_POWERED_OFF))
		return 0;
	complain(CRASHED "its watchdog ran out");
	return EXIT_VPMU_FAILED;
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
	detect_crashes(&qemu, image);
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
