// SPDX-License-Identifier: MIT
#include <unistd.h>
#include "base/error.h"
#include "base/paths.h"
#include "base/text.h"
#include "qemu/messages.h"
#include "vm/boot.h"
#include "vm/kvm-host.h"
#include "vm/image.h"
#include "vm/qemu-failure.h"

/* The kind of reset that Linux asks for after a panic and at no other time, which QEMU can tell. */
static const char *panic_reset(const struct vm_config *config, const struct image *image)
{
	g_autofree char *args = g_strjoinv(" ", (char **)config->kernel_args->pdata);
	g_autofree char *qemu_args = g_strjoinv(" ", (char **)config->qemu_args->pdata);

	/* Then nobody would see why it had reset, so it had better not. */
	if (!image->is_linux || strstr(qemu_args, "panic=none"))
		return NULL;
	return g_regex_match_simple("(^|\\s)reboot=(\\S*,)?w", args, 0, 0) ? "cold" : "warm";
}

static char *command_line(const struct qemu *qemu, const struct image *image)
{
	g_autofree char *args = g_strjoinv(" ", (char **)qemu->config->kernel_args->pdata);
	const char *reset = panic_reset(qemu->config, image);
	GString *line = g_string_new(NULL);

	if (image->is_linux && !strstr(args, "console="))
		g_string_append_printf(line, "console=%s ", qemu->architecture->console);
	if (reset)
		g_string_append_printf(line, "panic=-1 reboot=panic_%s ", reset);
	return g_string_free(g_string_append(line, args), FALSE);
}

static bool load(struct qemu *qemu, const char *path, struct image *image, GError **error)
{
	const char *problem = file_problem(path), *wanted = qemu->architecture->images;
	g_autofree char *line = NULL;

	if (problem)
		return fail_with(error, "cannot read the image '%s': %s; name %s", path, problem,
				 wanted);
	*image = image_inspect(path);
	if (image->cut_in)
		return fail_with(
			error,
			"the image '%s' is cut short: the file lacks some of its %s; copy or build it again",
			path, image->cut_in);
	if (!image->architecture)
		return fail_with(error, "'%s' is not a kernel; name %s", path, wanted);
	if (image->architecture != qemu->architecture)
		return fail_with(
			error,
			"'%s' is for %s; give --pmu one of its PMUs, which 'vpmu list' shows", path,
			image->architecture->name);
	if (image->is_linux && qemu->config->kvm && !check_kvm_for_linux(error))
		return false;
	line = command_line(qemu, image);
	qemu_option(qemu->args, "-kernel", "%s", path);
	qemu_option(qemu->args, "-append", "%s", line);
	qemu->boots_image = qemu->needs_qmp = true;
	return true;
}

bool boot_load_image(struct qemu *qemu, const char *path, GError **error)
{
	return load(qemu, path, &(struct image){ 0 }, error);
}

static bool start(struct qemu *qemu, const char *path, GError **error)
{
	const struct architecture *architecture = qemu->architecture;
	struct image image = { 0 };
	const char *reset;

	if (!load(qemu, path, &image, error))
		return false;
	reset = panic_reset(qemu->config, &image);
	qemu_option(qemu->args, "-serial", "stdio");
	if (architecture->exit_device)
		qemu_option(qemu->args, "-device", "%s", architecture->exit_device);
	if (architecture->crash_device)
		qemu_option(qemu->args, "-device", "%s%s%s", architecture->crash_device,
			    reset ? ",panic-reset=" : "", reset ?: "");
	return qemu_start(qemu, true, error);
}

/* Returns the signal that should end vpmu, or 0. */
static int wait_for_end(struct qemu *qemu)
{
	struct pollfd output = { .fd = STDOUT_FILENO };

	while (qemu->pid && !qemu->observer_failed) {
		int number = qemu_poll(qemu, &output, 1, -1);

		if (number && number != SIGWINCH)
			return number;
		/* QEMU would carry on with nobody reading. */
		if (output.revents)
			return SIGPIPE;
	}
	return 0;
}

static void explain_panic(const struct qemu *qemu, GError **error)
{
	const char *mark = qemu->architecture->last_words, *cause = log_find(&qemu->log, CRASHED);
	const char *last_words = mark ? log_find(&qemu->log, mark) : NULL;
	g_autofree char *plain = plain_text(last_words ? last_words + strlen(mark) : "", "");

	if (last_words)
		fail_with(error, CRASHED "%s%s%s", qemu->architecture->last_act,
			  *plain ? ", saying " : "", plain);
	else
		fail_with(error, "%s", cause ?: CRASHED "it panicked or came to a checkstop");
}

/*
 * The exit device has QEMU exit with (value << 1) | 1, which its own failures do too. Only QMP's
 * last event tells them apart.
 */
static int exit_code(const struct qemu *qemu, GError **error)
{
	if (qemu->observer_failed || log_find(&qemu->log, SPOILT_RUN))
		return EXIT_VPMU_FAILED;
	if (qemu->events.guest_panicked) {
		explain_panic(qemu, error);
		return EXIT_VPMU_FAILED;
	}
	if (WIFEXITED(qemu->status) && qemu->events.guest_shut_down)
		return WEXITSTATUS(qemu->status) >> 1;
	if (qemu_has_failed(qemu, error))
		return EXIT_VPMU_FAILED;
	if (!qemu->events.watchdog_ran_out)
		return 0;
	fail_with(error, CRASHED "its watchdog ran out");
	return EXIT_VPMU_FAILED;
}

static struct vm_outcome follow(struct qemu *qemu)
{
	int number = wait_for_end(qemu), last_signal = qemu_stop(qemu);
	struct vm_outcome outcome = { 0 };

	if (number || last_signal)
		outcome.status = W_EXITCODE(0, number ?: last_signal);
	else
		outcome.status = W_EXITCODE(exit_code(qemu, &outcome.error), 0);
	outcome.guest_failed = outcome.status == STATUS_FAILED && !qemu->events.guest_shut_down;
	return outcome;
}

struct vm_outcome vm_boot(const struct vm_config *config, const char *path)
{
	struct vm_outcome outcome = VM_NOT_STARTED;
	struct qemu qemu;

	if (qemu_init(&qemu, config, &outcome.error) && start(&qemu, path, &outcome.error))
		outcome = follow(&qemu);
	qemu_free(&qemu);
	return outcome;
}
