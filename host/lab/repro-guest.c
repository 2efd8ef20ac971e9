// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include "vm/qemu.h"
#include "lab/repro-guest.h"

#define ASKS_FOR_RESTORE "Waiting to be saved and restored."
/* Only there to end a hang: a run takes a fraction of a second. */
#define HANG_SECONDS 120
#define MAX_LINES 1000

struct guest {
	struct qemu qemu;
	struct log serial, monitor;
	gint64 deadline;
	int state; /* QEMU's descriptor of the file that the VM is saved in */
	int signal;
};

static void start(struct guest *guest, const struct vm_config *config, const char *image, int state,
		  bool restoring)
{
	struct qemu *qemu = &guest->qemu;

	*guest = (struct guest){
		.deadline = g_get_monotonic_time() + HANG_SECONDS * G_TIME_SPAN_SECOND,
	};
	qemu_init(qemu, config);
	qemu_load_image(qemu, image);
	log_open(&guest->serial, qemu_add_channel(qemu, "serial"), NULL);
	qemu_option(qemu->args, "-serial", "chardev:serial");
	log_open(&guest->monitor, qemu_add_channel(qemu, "monitor"), NULL);
	qemu_option(qemu->args, "-mon", "monitor,mode=control");
	guest->state = must(fcntl(state, F_DUPFD_CLOEXEC, 0), "duplicate a descriptor");
	qemu_inherit(qemu, guest->state);
	if (restoring)
		qemu_option(qemu->args, "-incoming", "defer");
	qemu_start(qemu, false);
}

/* Returns the next line from a channel, or NULL if none will come. */
static char *next_line(struct guest *guest, struct log *channel)
{
	struct pollfd fds[1 + QEMU_POLL_FDS];

	while (g_queue_is_empty(&channel->lines) && guest->qemu.pid && !guest->signal &&
	       g_get_monotonic_time() < guest->deadline) {
		int number;

		fds[0] = (struct pollfd){ .fd = channel->fd, .events = POLLIN };
		qemu_prepare(&guest->qemu, fds + 1);
		if (poll(fds, G_N_ELEMENTS(fds), 1000) <= 0)
			continue;
		if (fds[0].revents)
			log_read(channel);
		number = qemu_dispatch(&guest->qemu, fds + 1);
		if (number != SIGWINCH)
			guest->signal = number;
	}
	return g_queue_pop_head(&channel->lines);
}

/* If QEMU has gone, the wait for its answer finds that out. */
static void send_text(const struct log *channel, const char *text)
{
	send(channel->fd, text, strlen(text), MSG_NOSIGNAL);
}

/* Saves or restores the VM. Returns what went wrong, or NULL. */
static char *migrate(struct guest *guest, const char *command)
{
	g_autofree char *script = g_strdup_printf(
		"{'execute': 'qmp_capabilities'}"
		"{'execute': 'migrate-set-capabilities',"
		" 'arguments': {'capabilities': [{'capability': 'events', 'state': true}]}}"
		"{'execute': '%s', 'arguments': {'uri': 'file:/proc/self/fd/%d'}}",
		command, guest->state);

	send_text(&guest->monitor, script);
	for (;;) {
		g_autofree char *line = next_line(guest, &guest->monitor);

		if (line && strstr(line, "\"completed\""))
			return NULL;
		if (!line || strstr(line, "\"failed\"") || strstr(line, "\"error\""))
			return g_strdup_printf("QEMU answered '%s' with %s", command,
					       line ? line : "nothing");
	}
}

static bool is_last_line(const char *line)
{
	static const char *const starts[] = { SAW_BUG, SAW_RIGHT, "unexpected: ", "Bail out! " };

	for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
		if (g_str_has_prefix(line, starts[i]))
			return true;
	return false;
}

/* Lets the kernel run to its end, or saves it when it asks. Returns what went wrong, or NULL. */
static char *follow(struct guest *guest, GPtrArray *transcript, bool *saved)
{
	char *line;

	while (transcript->len < MAX_LINES && (line = next_line(guest, &guest->serial))) {
		g_ptr_array_add(transcript, g_strescape(line, "\"\\"));
		*saved = g_str_equal(line, ASKS_FOR_RESTORE);
		g_free(line);
		if (*saved)
			return migrate(guest, "migrate");
		if (is_last_line(transcript->pdata[transcript->len - 1]))
			return NULL;
	}
	return g_strdup("the kernel gave no verdict");
}

static char *restore(struct guest *guest)
{
	char *problem = migrate(guest, "migrate-incoming");

	/* Any sooner, and the saved state of the serial port would overwrite it. */
	if (!problem)
		send_text(&guest->serial, "\n");
	return problem;
}

static bool finish(struct guest *guest, const char *problem)
{
	int late_signal = qemu_stop(&guest->qemu);
	bool qemu_failed;

	if (guest->signal || late_signal)
		exit_like(W_EXITCODE(0, guest->signal ? guest->signal : late_signal));
	qemu_failed = qemu_report_failure(&guest->qemu);
	if (problem && !qemu_failed)
		complain("%s; run make to bring the build up to date, or see more with -v",
			 problem);
	log_free(&guest->serial);
	log_free(&guest->monitor);
	qemu_free(&guest->qemu);
	return !problem && !qemu_failed;
}

bool repro_guest_run(const struct vm_config *config, const char *image, GPtrArray *transcript)
{
	int state = must(memfd_create("saved-vm", MFD_CLOEXEC), "make a file in memory");
	bool saved = false, ok;

	do {
		g_autofree char *problem = NULL;
		struct guest guest;

		start(&guest, config, image, state, saved);
		if (saved)
			problem = restore(&guest);
		if (!problem)
			problem = follow(&guest, transcript, &saved);
		ok = finish(&guest, problem);
	} while (ok && saved);
	close(state);
	return ok;
}
