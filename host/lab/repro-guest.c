// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>
#include "base/error.h"
#include "base/paths.h"
#include "lab/repro-guest.h"
#include "vm/boot.h"
#include "vm/migration.h"
#include "vm/qemu-failure.h"

#define ASKS_FOR_RESTORE "Waiting to be saved and restored."
/* Only there to end a hang: a run takes a fraction of a second. */
#define HANG_SECONDS 120
#define MAX_LINES 1000

struct guest {
	struct qemu qemu;
	struct log serial;
	gint64 deadline;
	int state; /* QEMU's descriptor of the file that the VM is saved in */
	int signal;
};

static bool start(struct guest *guest, const struct vm_config *config, const char *image, int state,
		  bool restoring, GError **error)
{
	struct qemu *qemu = &guest->qemu;
	int serial;

	guest->deadline = g_get_monotonic_time() + HANG_SECONDS * G_TIME_SPAN_SECOND;
	if (!qemu_init(qemu, config, error) || !boot_load_image(qemu, image, error))
		return false;
	serial = qemu_add_channel(qemu, "serial", error);
	if (serial < 0)
		return false;
	log_open(&guest->serial, serial, NULL);
	qemu_option(qemu->args, "-serial", "chardev:serial");
	guest->state = fcntl(state, F_DUPFD_CLOEXEC, 0);
	if (!call_succeeded(guest->state, "duplicate a descriptor", error))
		return false;
	qemu_inherit(qemu, guest->state);
	if (restoring)
		qemu_option(qemu->args, "-incoming", "defer");
	return qemu_start(qemu, false, error);
}

/* Returns the next line from the serial port, or NULL if none will come. */
static char *next_line(struct guest *guest)
{
	struct log *serial = &guest->serial;

	while (g_queue_is_empty(&serial->lines) && guest->qemu.pid && !guest->signal &&
	       g_get_monotonic_time() < guest->deadline) {
		struct pollfd readable = { .fd = serial->fd, .events = POLLIN };
		int number = qemu_poll(&guest->qemu, &readable, 1, 1000);

		if (readable.revents)
			log_read(serial);
		if (number != SIGWINCH)
			guest->signal = number;
	}
	return g_queue_pop_head(&serial->lines);
}

static bool is_last_line(const char *line)
{
	static const char *const starts[] = { SAW_BUG, SAW_RIGHT, "unexpected: ", "Bail out! " };

	for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
		if (g_str_has_prefix(line, starts[i]))
			return true;
	return false;
}

/* Lets the kernel run to its end, or saves it when it asks. */
static bool follow(struct guest *guest, GPtrArray *transcript, bool *saved, GError **error)
{
	char *line;

	while (transcript->len < MAX_LINES && (line = next_line(guest))) {
		g_ptr_array_add(transcript, g_strescape(line, "\"\\"));
		*saved = g_str_equal(line, ASKS_FOR_RESTORE);
		g_free(line);
		if (*saved)
			return migration_save(&guest->qemu.qmp, guest->state, error);
		if (is_last_line(transcript->pdata[transcript->len - 1]))
			return true;
	}
	return fail_with(error, "the kernel gave no verdict");
}

static bool restore(struct guest *guest, GError **error)
{
	if (!migration_load(&guest->qemu.qmp, guest->state, error))
		return false;
	/* Any sooner, and the saved state of the serial port would overwrite it. */
	send(guest->serial.fd, "\n", 1, MSG_NOSIGNAL);
	return true;
}

/* Until QEMU has gone. *@saved says whether there is a state to restore, before and after. */
static bool run_to_end(struct guest *guest, GPtrArray *transcript, bool *saved, GError **error)
{
	g_autoptr(GError) cause = NULL;
	int last_signal;

	if (!*saved || restore(guest, &cause))
		follow(guest, transcript, saved, &cause);
	last_signal = qemu_stop(&guest->qemu);
	if (!guest->signal)
		guest->signal = last_signal;
	if (guest->signal || qemu_has_failed(&guest->qemu, error))
		return false;
	return !cause ||
	       fail_with(error, "%s; run make to bring the build up to date, or see more with -v",
			 cause->message);
}

bool repro_guest_run(const struct vm_config *config, const char *image, GPtrArray *transcript,
		     int *signal, GError **error)
{
	int state = memory_file("saved-vm", error);
	bool saved = false, ok;

	if (state < 0)
		return false;
	do {
		struct guest guest = { 0 };

		ok = start(&guest, config, image, state, saved, error) &&
		     run_to_end(&guest, transcript, &saved, error);
		*signal = guest.signal;
		log_free(&guest.serial);
		qemu_free(&guest.qemu);
	} while (ok && saved);
	close(state);
	return ok;
}
