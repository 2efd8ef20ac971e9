// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include "agent/protocol.h"
#include "base/error.h"
#include "base/signals.h"
#include "base/text.h"
#include "qemu/messages.h"
#include "vm/guest-parts.h"
#include "vm/hang-report.h"
#include "vm/observer.h"
#include "vm/qemu.h"
#include "vm/terminal.h"

#define STOP_SECONDS 10

/* What qemu_poll() watches besides the caller's descriptors. */
enum {
	POLL_LOG,
	POLL_QMP,
	POLL_SIGNALS,
	POLL_OBSERVER,
	OWN_POLL_FDS
};

bool qemu_init(struct qemu *qemu, const struct vm_config *config, GError **error)
{
	*qemu = (struct qemu){
		.config = config,
		.architecture = architecture_of(config->pmu),
		.args = qemu_machine_args(config),
		.inherited = g_array_new(FALSE, FALSE, sizeof(int)),
		.qmp = { .fd = -1 },
		.signals = -1,
	};
	return !access(qemu->args->pdata[0], X_OK) ||
	       fail_with(error, "cannot run %s: %s; %s", (char *)qemu->args->pdata[0],
			 g_strerror(errno), cure_for_missing_part(qemu->architecture));
}

int qemu_inherit(struct qemu *qemu, int fd)
{
	g_array_append_val(qemu->inherited, fd);
	return fd;
}

static void close_inherited(struct qemu *qemu)
{
	for (guint i = 0; i < qemu->inherited->len; i++)
		close(g_array_index(qemu->inherited, int, i));
	g_array_set_size(qemu->inherited, 0);
}

int qemu_add_channel(struct qemu *qemu, const char *id, GError **error)
{
	int ends[2];

	if (!call_succeeded(
		    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends),
		    "make a socket pair", error))
		return -1;
	qemu_inherit(qemu, ends[1]);
	qemu_option(qemu->args, "-chardev", "socket,id=%s,fd=%d", id, ends[1]);
	return ends[0];
}

static void on_event(void *opaque, const char *name, const json_object *data)
{
	struct qemu_events *events = opaque;
	const char *action = qmp_text(data, "action"), *reason = qmp_text(data, "reason");

	if (g_str_equal(name, "SHUTDOWN")) {
		events->guest_shut_down |= g_str_equal(reason, "guest-shutdown");
		events->host_signalled |= g_str_equal(reason, "host-signal");
	} else if (g_str_equal(name, "STOP")) {
		events->paused = true;
	} else if (g_str_equal(name, "GUEST_PANICKED")) {
		events->guest_panicked |= !g_str_equal(action, "run");
	} else if (g_str_equal(name, "WATCHDOG")) {
		events->watchdog_ran_out |=
			g_str_equal(action, "reset") || g_str_equal(action, "poweroff");
	}
}

/* QEMU sends no event until it has read our greeting, so the guest starts paused. */
static bool add_qmp(struct qemu *qemu, GError **error)
{
	struct vm_observer *observer = qemu->config->observer;
	bool user_pauses = g_strv_contains((const char **)qemu->config->qemu_args->pdata, "-S");
	int fd = qemu_add_channel(qemu, "vpmu-qmp", error);

	if (fd < 0)
		return false;
	qemu_option(qemu->args, "-mon", "chardev=vpmu-qmp,mode=control");
	strings_add(qemu->args, "-S");
	qmp_open(&qemu->qmp, fd, on_event, &qemu->events);
	if (user_pauses)
		return true;
	if (observer && qemu->boots_image)
		observer->paused = &qemu->qmp;
	else
		qmp_send(&qemu->qmp, "cont");
	return true;
}

static bool add_monitor(struct qemu *qemu, GError **error)
{
	const struct vm_config *config = qemu->config;
	g_autoptr(GString) object = g_string_new("vpmu-monitor,id=vpmu");

	if (!config->observer && !config->control_socket)
		return true;
	if (config->control_socket) {
		g_autofree char *path = qemu_escape(config->control_socket);

		g_string_append_printf(object, ",path=%s", path);
	}
	if (config->observer) {
		int fd = observer_connect(config->observer, error);

		if (fd < 0)
			return false;
		qemu_inherit(qemu, fd);
		g_string_append_printf(object, ",fd=%d", fd);
		if (!qemu->boots_image)
			g_string_append_printf(object, ",doorbell=%d", DOORBELL_PORT);
	}
	qemu_option(qemu->args, "-object", "%s", object->str);
	return true;
}

static bool catch_signals(struct qemu *qemu, GError **error)
{
	sigset_t caught = ending_signals();

	sigaddset(&caught, SIGWINCH);
	sigaddset(&caught, SIGABRT);
	/* If our parent left it ignored, there would be no status to wait for. */
	signal(SIGCHLD, SIG_DFL);
	sigaddset(&caught, SIGCHLD);
	qemu->signals = signalfd(-1, &caught, SFD_CLOEXEC);
	if (!call_succeeded(qemu->signals, "watch for signals", error))
		return false;

	/* Blocked, these turn into errors from write() and read(). */
	sigaddset(&caught, SIGPIPE);
	sigaddset(&caught, SIGTTIN);
	sigprocmask(SIG_BLOCK, &caught, &qemu->old_mask);
	return true;
}

static void show_command_line(const GPtrArray *args)
{
	g_autoptr(GString) line = g_string_new("running");

	for (guint i = 0; i < args->len; i++) {
		g_autofree char *quoted = g_shell_quote(args->pdata[i]);

		g_string_append_printf(line, " %s", quoted);
	}
	g_message("%s", line->str);
}

struct child {
	pid_t parent;
	const GArray *inherited;
};

/* Between the fork and the exec. */
static void set_up_child(void *opaque)
{
	const struct child *child = opaque;
	sigset_t none;

	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != child->parent)
		raise(SIGKILL);
	/* The terminal's signals are for us to pass on. */
	setsid();
	for (guint i = 0; i < child->inherited->len; i++)
		fcntl(g_array_index(child->inherited, int, i), F_SETFD, 0);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

static bool spawn(struct qemu *qemu, bool with_stdio, GError **error)
{
	/* The user's own arguments may name descriptors that we were given. */
	GSpawnFlags flags = G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN;
	struct child child = { getpid(), qemu->inherited };
	g_autoptr(GError) cause = NULL;
	int log[2];

	if (!call_succeeded(pipe2(log, O_CLOEXEC), "make a pipe", error))
		return false;
	if (with_stdio && !terminal_in_background())
		flags |= G_SPAWN_CHILD_INHERITS_STDIN;
	g_spawn_async_with_fds(NULL, (char **)qemu->args->pdata, NULL, flags, set_up_child, &child,
			       &qemu->pid, -1, with_stdio ? -1 : log[1], log[1], &cause);
	close(log[1]);
	close_inherited(qemu);
	log_open(&qemu->log, log[0], qemu->config->verbose ? "" : OUR_LINES);
	qemu->log.kept = OUR_LINES;
	return !cause || fail_with(error, "cannot start QEMU: %s; %s", cause->message,
				   cause->code == G_SPAWN_ERROR_FORK ?
					   "check the host's free memory and 'ulimit -a'" :
					   cure_for_missing_part(qemu->architecture));
}

bool qemu_start(struct qemu *qemu, bool with_stdio, GError **error)
{
	const GPtrArray *extra = qemu->config->qemu_args;

	if ((qemu->needs_qmp && !add_qmp(qemu, error)) || !add_monitor(qemu, error))
		return false;
	for (guint i = 0; i < extra->len; i++)
		strings_add(qemu->args, "%s", (char *)extra->pdata[i]);
	if (qemu->config->verbose)
		show_command_line(qemu->args);
	if (!catch_signals(qemu, error) || !spawn(qemu, with_stdio, error))
		return false;
	if (qemu->config->observer)
		observer_start(qemu->config->observer);
	return true;
}

/* Returns one that is for the caller, or 0. */
static int take_signal(struct qemu *qemu)
{
	struct signalfd_siginfo event;
	int status;

	if (read(qemu->signals, &event, sizeof(event)) != sizeof(event))
		return 0;
	qemu->aborted |= event.ssi_signo == SIGABRT;
	if (event.ssi_signo != SIGCHLD)
		return (int)event.ssi_signo;
	if (qemu->pid && waitpid(qemu->pid, &status, WNOHANG) > 0 && !WIFSTOPPED(status)) {
		qemu->status = status;
		qemu->pid = 0;
	}
	return 0;
}

int qemu_poll(struct qemu *qemu, struct pollfd *fds, size_t count, int timeout_ms)
{
	const struct vm_observer *observer = qemu->observer_failed ? NULL : qemu->config->observer;
	struct pollfd *all = g_newa0(struct pollfd, OWN_POLL_FDS + count);

	all[POLL_LOG].fd = qemu->log.fd;
	all[POLL_QMP].fd = qemu->qmp.hung_up ? -1 : qemu->qmp.fd;
	all[POLL_SIGNALS].fd = qemu->signals;
	all[POLL_OBSERVER].fd = observer ? observer->failure : -1;
	for (int i = 0; i < OWN_POLL_FDS; i++)
		all[i].events = POLLIN;
	for (size_t i = 0; i < count; i++)
		all[OWN_POLL_FDS + i] = (struct pollfd){ fds[i].fd, fds[i].events, 0 };
	poll(all, OWN_POLL_FDS + count, timeout_ms);
	for (size_t i = 0; i < count; i++)
		fds[i].revents = all[OWN_POLL_FDS + i].revents;

	if (all[POLL_LOG].revents && log_read(&qemu->log) && qemu->pid &&
	    log_find(&qemu->log, KVM_FAILED))
		kill(qemu->pid, SIGTERM);
	if (all[POLL_QMP].revents)
		qmp_read(&qemu->qmp);
	if (all[POLL_OBSERVER].revents)
		qemu->observer_failed = true;
	return all[POLL_SIGNALS].revents ? take_signal(qemu) : 0;
}

/* SIGTERM comes first, so that QEMU can flush disk images and plugins can report. */
int qemu_stop(struct qemu *qemu)
{
	gint64 deadline;
	int ending = 0;

	if (qemu->pid && (qemu->hung || qemu->aborted))
		report_hang(qemu->pid, &qemu->log);
	if (qemu->pid) {
		qemu->stopped_by_us = true;
		kill(qemu->pid, SIGTERM);
	}
	deadline = g_get_monotonic_time() + STOP_SECONDS * G_TIME_SPAN_SECOND;
	while (qemu->pid) {
		int number;
		gint64 extra = ending || qemu->hung ? 0 : qemu->config->extra_stop_seconds;

		if (qemu->aborted || g_get_monotonic_time() > deadline + extra * G_TIME_SPAN_SECOND)
			kill(qemu->pid, SIGKILL);
		number = qemu_poll(qemu, NULL, 0, 1000);
		if (number && number != SIGWINCH)
			ending = number;
	}
	if (qemu->config->observer && !observer_finish(qemu->config->observer))
		qemu->observer_failed = true;
	log_drain(&qemu->log);
	qmp_drain(&qemu->qmp);
	return ending;
}

static void release_signals(const struct qemu *qemu)
{
	restore_mask_without_sigpipe(&qemu->old_mask);
	close(qemu->signals);
}

void qemu_free(struct qemu *qemu)
{
	if (qemu->signals >= 0)
		release_signals(qemu);
	close_inherited(qemu);
	log_free(&qemu->log);
	qmp_close(&qemu->qmp);
	g_array_unref(qemu->inherited);
	g_ptr_array_unref(qemu->args);
}
