// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include "agent/protocol.h"
#include "vm/qemu.h"
#include "qemu/vcpu-report.h"
#include "vm/stacks.h"
#include "vm/terminal.h"

/* Starts the lines that the patched QEMU means for the user. */
#define OUR_LINES "vpmu: "
/* After this line, from host/qemu/kvm-failure.c, QEMU would stay paused for ever. */
#define KVM_FAILED "KVM cannot run the guest any further"
#define STOP_SECONDS 10
#define REPORT_SECONDS (VCPU_REPORT_SECONDS + 7)

void qemu_option(GPtrArray *args, const char *option, const char *format, ...)
{
	va_list values;

	strings_add(args, "%s", option);
	va_start(values, format);
	g_ptr_array_add(args, g_strdup_vprintf(format, values));
	va_end(values);
}

char *qemu_escape(const char *text)
{
	GString *escaped = g_string_new(text);

	g_string_replace(escaped, ",", ",,", 0);
	return g_string_free(escaped, FALSE);
}

void qemu_init(struct qemu *qemu, const struct vm_config *config)
{
	*qemu = (struct qemu){
		.args = vm_qemu_args(config),
		.inherited = g_array_new(FALSE, FALSE, sizeof(int)),
		.config = config,
	};
	if (access(qemu->args->pdata[0], X_OK))
		die("cannot run %s: %s; run make to build it", (char *)qemu->args->pdata[0],
		    g_strerror(errno));
}

void qemu_inherit(struct qemu *qemu, int fd)
{
	g_array_append_val(qemu->inherited, fd);
}

int qemu_add_channel(struct qemu *qemu, const char *id)
{
	int ends[2];

	must(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends),
	     "make a socket pair");
	qemu_inherit(qemu, ends[1]);
	qemu_option(qemu->args, "-chardev", "socket,id=%s,fd=%d", id, ends[1]);
	return ends[0];
}

static void catch_signals(struct qemu *qemu)
{
	sigset_t caught = ending_signals();

	sigaddset(&caught, SIGWINCH);
	sigaddset(&caught, SIGABRT);
	/* If our parent left it ignored, there would be no status to wait for. */
	signal(SIGCHLD, SIG_DFL);
	sigaddset(&caught, SIGCHLD);
	qemu->signals = must(signalfd(-1, &caught, SFD_CLOEXEC), "watch for signals");

	/* Blocked, these turn into errors from write() and read(). */
	sigaddset(&caught, SIGPIPE);
	sigaddset(&caught, SIGTTIN);
	sigprocmask(SIG_BLOCK, &caught, &qemu->old_mask);
}

static _Noreturn void become_qemu(const struct qemu *qemu, pid_t parent, int log, bool with_stdio)
{
	char **argv = (char **)qemu->args->pdata;
	sigset_t none;

	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
		_exit(EXIT_VPMU_FAILED);
	if (!with_stdio || terminal_in_background())
		dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	if (!with_stdio)
		dup2(log, STDOUT_FILENO);
	dup2(log, STDERR_FILENO);
	/* The terminal's signals are for us to pass on. */
	setsid();
	for (guint i = 0; i < qemu->inherited->len; i++)
		fcntl(g_array_index(qemu->inherited, int, i), F_SETFD, 0);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	execv(argv[0], argv);
	complain("cannot run %s: %s; run make to build it", argv[0], g_strerror(errno));
	_exit(EXIT_VPMU_FAILED);
}

static void show_command_line(const GPtrArray *args)
{
	g_autoptr(GString) line = g_string_new("running");

	for (guint i = 0; i < args->len; i++) {
		g_autofree char *quoted = g_shell_quote(args->pdata[i]);

		g_string_append_printf(line, " %s", quoted);
	}
	complain("%s", line->str);
}

static void add_monitor(struct qemu *qemu)
{
	struct vm_observer *observer = qemu->config->observer;
	g_autoptr(GString) object = g_string_new("vpmu-monitor,id=vpmu");
	int ends[2];

	if (qemu->config->control_socket) {
		g_autofree char *path = qemu_escape(qemu->config->control_socket);

		g_string_append_printf(object, ",path=%s", path);
	}
	if (observer) {
		must(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends),
		     "make a socket pair");
		qemu_inherit(qemu, ends[1]);
		observer->control = ends[0];
		g_string_append_printf(object, ",fd=%d", ends[1]);
		if (!observer->release)
			g_string_append_printf(object, ",doorbell=%d", DOORBELL_PORT);
	}
	qemu_option(qemu->args, "-object", "%s", object->str);
}

void qemu_start(struct qemu *qemu, bool with_stdio)
{
	const GPtrArray *extra = qemu->config->qemu_args;
	struct vm_observer *observer = qemu->config->observer;
	pid_t self = getpid();
	int log[2];

	if (observer || qemu->config->control_socket)
		add_monitor(qemu);
	for (guint i = 0; i < extra->len; i++)
		strings_add(qemu->args, "%s", (char *)extra->pdata[i]);
	if (qemu->config->verbose)
		show_command_line(qemu->args);

	must(pipe2(log, O_CLOEXEC), "make a pipe");
	catch_signals(qemu);
	qemu->pid = must(fork(), "start QEMU");
	if (!qemu->pid)
		become_qemu(qemu, self, log[1], with_stdio);
	close(log[1]);
	for (guint i = 0; i < qemu->inherited->len; i++)
		close(g_array_index(qemu->inherited, int, i));
	log_open(&qemu->log, log[0], qemu->config->verbose ? "" : OUR_LINES);
	qemu->log.kept = OUR_LINES;
	if (observer)
		qemu->observing = thread_without_signals("observer", observer->measure, observer);
}

void qemu_prepare(const struct qemu *qemu, struct pollfd *fds)
{
	fds[0] = (struct pollfd){ .fd = qemu->log.fd, .events = POLLIN };
	fds[1] = (struct pollfd){ .fd = qemu->signals, .events = POLLIN };
}

int qemu_dispatch(struct qemu *qemu, const struct pollfd *fds)
{
	struct signalfd_siginfo event;
	int status;

	if (fds[0].revents && log_read(&qemu->log) && qemu->pid && log_find(&qemu->log, KVM_FAILED))
		kill(qemu->pid, SIGTERM);
	if (!fds[1].revents || read(qemu->signals, &event, sizeof(event)) != sizeof(event))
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

/* The lines are among those that the log shows at once. */
static void show_registers(struct qemu *qemu)
{
	gint64 deadline = g_get_monotonic_time() + REPORT_SECONDS * G_TIME_SPAN_SECOND;

	/* Somebody else may have asked before. */
	log_forget(&qemu->log, VCPU_REPORT_END);
	kill(qemu->pid, VCPU_REPORT_SIGNAL);
	while (!log_find(&qemu->log, VCPU_REPORT_END)) {
		if (qemu->log.fd < 0 || g_get_monotonic_time() > deadline) {
			complain("QEMU does not report the vCPUs' registers");
			return;
		}
		if (poll(&(struct pollfd){ .fd = qemu->log.fd, .events = POLLIN }, 1, 100) > 0)
			log_read(&qemu->log);
	}
}

/* Neither step needs QEMU's main loop, and the second needs nothing of QEMU at all. */
static void show_state(struct qemu *qemu)
{
	show_registers(qemu);
	complain("QEMU's threads:");
	print_stacks(qemu->pid);
}

/* SIGTERM comes first, so that QEMU can flush disk images and plugins can report. */
int qemu_stop(struct qemu *qemu)
{
	struct pollfd fds[QEMU_POLL_FDS];
	gint64 deadline;
	int ending = 0;

	if (qemu->pid && (qemu->hung || qemu->aborted))
		show_state(qemu);
	if (qemu->pid) {
		qemu->stopped_by_us = true;
		kill(qemu->pid, SIGTERM);
	}
	deadline = g_get_monotonic_time() + STOP_SECONDS * G_TIME_SPAN_SECOND;
	while (qemu->pid) {
		int number;

		if (qemu->aborted || g_get_monotonic_time() > deadline)
			kill(qemu->pid, SIGKILL);
		qemu_prepare(qemu, fds);
		number = poll(fds, QEMU_POLL_FDS, 1000) > 0 ? qemu_dispatch(qemu, fds) : 0;
		if (number && number != SIGWINCH)
			ending = number;
	}
	if (qemu->observing)
		g_thread_join(g_steal_pointer(&qemu->observing));
	log_drain(&qemu->log);
	return ending;
}

/* What QEMU said, less its warnings and its own name, as one line. */
static char *complaints(const struct qemu *qemu)
{
	g_autofree char *name = g_strdup_printf("%s: ", architecture_of(qemu->config->pmu)->qemu);
	GString *all = g_string_new(NULL);

	for (const GList *line = qemu->log.lines.head; line; line = line->next)
		if (!strstr(line->data, "warning: ") && !g_str_has_prefix(line->data, OUR_LINES))
			g_string_append_printf(all, "%s%s", all->len ? " / " : ": ",
					       (char *)line->data);
	g_string_replace(all, name, "", 0);
	return g_string_free(all, FALSE);
}

bool qemu_report_failure(const struct qemu *qemu)
{
	g_autofree char *said = complaints(qemu);
	int status = qemu->status;

	if (log_find(&qemu->log, KVM_FAILED)) {
		complain(KVM_FAILED "; -v shows why. Without --accel kvm, TCG emulates it");
	} else if (WIFSIGNALED(status)) {
		if (qemu->stopped_by_us &&
		    (WTERMSIG(status) == SIGTERM || (qemu->hung && WTERMSIG(status) == SIGKILL)))
			return false;
		complain(
			"QEMU died (%s)%s; if nobody killed it and the host has memory free, report this",
			g_strsignal(WTERMSIG(status)), said);
	} else if (WEXITSTATUS(status) == EXIT_VPMU_FAILED && log_find(&qemu->log, OUR_LINES)) {
		/* It has explained itself. */
	} else if (WEXITSTATUS(status)) {
		complain("QEMU failed with status %d%s; check the options, which -v shows in full",
			 WEXITSTATUS(status), said);
	} else if (!qemu->stopped_by_us && log_find(&qemu->log, "terminating on signal")) {
		complain("another process stopped QEMU%s", said);
	} else {
		return false;
	}
	return true;
}

void qemu_free(struct qemu *qemu)
{
	static const struct timespec no_wait;
	sigset_t broken_pipe;

	sigemptyset(&broken_pipe);
	sigaddset(&broken_pipe, SIGPIPE);
	sigtimedwait(&broken_pipe, NULL, &no_wait);
	sigprocmask(SIG_SETMASK, &qemu->old_mask, NULL);
	close(qemu->signals);
	log_free(&qemu->log);
	g_array_unref(qemu->inherited);
	g_ptr_array_unref(qemu->args);
}
