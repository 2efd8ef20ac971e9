// SPDX-License-Identifier: MIT
#include <errno.h>
#include <unistd.h>
#include <vpmu/quirk.h>
#include "agent/link.h"
#include "base/error.h"
#include "base/paths.h"
#include "base/text.h"
#include "vm/absent-events.h"
#include "vm/linux-machine.h"
#include "vm/memory-size.h"
#include "vm/neutral.h"
#include "vm/problems.h"
#include "vm/qemu-failure.h"
#include "vm/run.h"

#define BOOT_SECONDS 300
/* How long a guest may leave a signal unanswered before it counts as hung. */
#define ANSWER_SECONDS 15
/* How long a killed command's output may wait for a reader. */
#define LAST_OUTPUT_SECONDS 3

#define MAX_NAMED_FILES 50

enum phase {
	BOOTING,
	RUNNING,
	EXITED
};

struct run {
	struct linux_machine machine;
	struct link link;
	struct problems problems;
	enum phase phase;
	int status; /* the command's */
	bool not_executed;
	int forwarded; /* the last signal that the command was sent */
	int signal; /* one that ends the run, as the command cannot take it */
	gint64 deadline; /* for the guest's next sign of life; 0 for none */
	int spools[LINK_STREAMS]; /* files in memory, for the streams after stderr */
	struct end end;
};

static void expect_answer(struct run *run, int seconds)
{
	if (!run->deadline)
		run->deadline = g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND;
}

static void start_command(struct run *run)
{
	struct start start = { 0 };

	if (!run->machine.qemu.config->deterministic) {
		terminal_hand_over(&run->machine.terminal, &start);
		clock_gettime(CLOCK_REALTIME, &start.now);
		link_send(&run->link, MESSAGE_START, 0, &start, sizeof(start));
	}
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		char kind = run->machine.terminal.kinds[fd];

		if (kind != STDIO_NULL && kind != STDIO_AS_STDOUT && kind != STDIO_FILE)
			link_attach(&run->link, fd,
				    fd == STDIN_FILENO ? STREAM_SENDING : STREAM_RECEIVING, fd);
	}
	for (int stream = KALLSYMS_STREAM; stream < LINK_STREAMS; stream++)
		link_attach(&run->link, stream, STREAM_RECEIVING, run->spools[stream]);
}

static bool killed_on_request(const struct run *run)
{
	return run->phase == EXITED && WIFSIGNALED(run->status) &&
	       WTERMSIG(run->status) == run->forwarded;
}

static bool on_message(void *opaque, const struct message *message, const void *payload)
{
	struct run *run = opaque;

	if (message->type == MESSAGE_ALIVE && run->phase != BOOTING) {
		if (run->phase == RUNNING)
			run->deadline = 0;
	} else if (message->type == MESSAGE_READY && run->phase == BOOTING) {
		run->phase = RUNNING;
		run->deadline = 0;
		start_command(run);
	} else if (message->type == MESSAGE_PROBLEM && run->phase != BOOTING) {
		return problems_take(&run->problems, message, payload);
	} else if (message->type == MESSAGE_NOT_EXECUTED && run->phase == RUNNING) {
		run->not_executed = true;
	} else if (message->type == MESSAGE_EXIT && run->phase == RUNNING &&
		   message->length == sizeof(run->end)) {
		memcpy(&run->end, payload, sizeof(run->end));
		run->phase = EXITED;
		run->deadline = 0;
		run->status = (int)message->value;
		if (killed_on_request(run))
			expect_answer(run, LAST_OUTPUT_SECONDS);
	} else {
		return false;
	}
	return true;
}

static void send_signal(struct run *run, int number)
{
	link_send(&run->link, MESSAGE_SIGNAL, number, NULL, 0);
	expect_answer(run, ANSWER_SECONDS);
}

/* On a raw terminal Ctrl-C is only a byte, but it must still get the user out of a hung guest. */
static void on_input(void *opaque, const char *bytes, size_t length)
{
	struct run *run = opaque;

	if (run->machine.terminal.raw && run->phase == RUNNING &&
	    memchr(bytes, run->machine.terminal.saved.c_cc[VINTR], length))
		send_signal(run, 0);
}

static void on_signal(struct run *run, int number)
{
	struct winsize size;

	if (number == SIGWINCH) {
		if (run->phase == RUNNING && !ioctl(run->machine.terminal.fd, TIOCGWINSZ, &size))
			link_send(&run->link, MESSAGE_RESIZE, 0, &size, sizeof(size));
	} else if (run->phase == RUNNING && run->machine.qemu.pid && number != SIGABRT) {
		run->forwarded = number;
		send_signal(run, number);
	} else {
		run->signal = number;
	}
}

static bool timed_out(const struct run *run)
{
	return run->deadline && g_get_monotonic_time() > run->deadline;
}

static bool is_complete(const struct run *run)
{
	return run->phase == EXITED && !link_receiving(&run->link);
}

static bool is_over(const struct run *run)
{
	const struct link *link = &run->link;

	if (run->signal || link->garbled || timed_out(run) || run->machine.qemu.observer_failed)
		return true;
	/* Whatever became of the guest, pass on what it has written. */
	return is_complete(run) ||
	       (link->hung_up && !run->machine.qemu.pid && !link_holds_data(link));
}

static void serve(struct run *run)
{
	struct pollfd fds[LINK_POLL_FDS + 1], *console = fds + LINK_POLL_FDS;
	struct snapshot *snapshot = run->machine.snapshot;
	struct qemu *qemu = &run->machine.qemu;
	int number;

	link_prepare(&run->link, fds);
	*console = (struct pollfd){ .fd = run->machine.console.fd, .events = POLLIN };
	number = qemu_poll(qemu, fds, G_N_ELEMENTS(fds), run->deadline ? 1000 : -1);
	if (qemu->events.paused && snapshot && snapshot->partial_path)
		snapshot_take(snapshot, &qemu->qmp);
	if (console->revents)
		log_read(&run->machine.console);
	if (number)
		on_signal(run, number);
	link_dispatch(&run->link, fds);
}

/* Fails unless the guest saw the command to its end. */
static bool check_guest(const struct run *run, GError **error)
{
	const char *gave_up = log_find(&run->machine.console, AGENT_FAILURE);
	const char *panic = log_find(&run->machine.console, "Kernel panic");
	const char *when = run->phase == BOOTING ? "while booting" : "before the command ended";
	g_autofree char *said = qemu_last_words(&run->machine.qemu);

	if (is_complete(run) || killed_on_request(run))
		return true;
	if (gave_up)
		return fail_with(error, "%s", gave_up + strlen(AGENT_FAILURE));
	if (problems_explain_crash(&run->problems, &run->machine.console, error))
		return false;
	log_replay(&run->machine.console);
	if (panic)
		return fail_with(error, "the guest crashed %s: %s; -v shows all its messages", when,
				 panic);
	if (run->link.garbled)
		return fail_with(error, "the guest garbled its link to vpmu %s; leave %s to init",
				 when, AGENT_PORT);
	if (*said && !run->machine.qemu.stopped_by_us)
		return fail_with(error, "the guest powered off or reset %s, or QEMU was stopped%s",
				 when, said);
	return fail_with(error, "the guest %s %s; -v shows all its messages",
			 run->machine.qemu.stopped_by_us ? "hung" : "powered off or reset", when);
}

/* The command believes these writes succeeded. A closed pipe is the reader's own choice. */
static bool check_output(const struct link *link, GError **error)
{
	for (int i = STDOUT_FILENO; i <= STDERR_FILENO; i++) {
		int cause = link->streams[i].error;

		if (cause && cause != EPIPE)
			return fail_with(
				error, "cannot write the command's %s: %s; send it elsewhere",
				i == STDOUT_FILENO ? "stdout" : "stderr", g_strerror(cause));
	}
	return true;
}

static int final_status(const struct run *run, GError **error)
{
	const struct qemu *qemu = &run->machine.qemu;
	int status;

	if (qemu->aborted)
		log_replay(&run->machine.console);
	if (run->signal)
		return W_EXITCODE(0, run->signal);
	if (qemu->observer_failed || qemu_has_failed(qemu, error) || !check_guest(run, error) ||
	    !check_output(&run->link, error))
		return STATUS_FAILED;
	status = problems_conclude(&run->problems, run->status);
	return check_counts(qemu, error) ? status : STATUS_FAILED;
}

/* NULL if it is empty. */
static GBytes *contents_of(int fd)
{
	g_autoptr(GMappedFile) file = fd < 0 ? NULL : g_mapped_file_new_from_fd(fd, FALSE, NULL);

	return file && g_mapped_file_get_length(file) ? g_mapped_file_get_bytes(file) : NULL;
}

/* NULL unless the guest sent something, and all of it. */
static GBytes *spooled(const struct run *run, int stream)
{
	return is_complete(run) && !run->link.streams[stream].error ?
		       contents_of(run->spools[stream]) :
		       NULL;
}

static void report_thrown_away(const struct run *run)
{
	g_autoptr(GMappedFile) file =
		g_mapped_file_new_from_fd(run->spools[THROWN_AWAY_STREAM], FALSE, NULL);
	const char *name = file ? g_mapped_file_get_contents(file) : NULL, *end;
	size_t left = name ? g_mapped_file_get_length(file) : 0, count = 0;

	for (; left && (end = memchr(name, '\0', left)); left -= end + 1 - name, name = end + 1) {
		g_autofree char *path = neutral_host_path(run->machine.qemu.config, name);

		if (count++ < MAX_NAMED_FILES)
			g_message("threw away %s", path);
	}
	if (count > MAX_NAMED_FILES)
		g_message("threw away %zu more", count - MAX_NAMED_FILES);
	if (count)
		g_message(
			"a repeatable run has private copies of $HOME and the temporary directories; --rw DIR keeps what is written there, and --throwaway DIR says nothing of it");
}

/* The command has not started then, and has taken none of its input. */
static bool failed_to_resume(const struct run *run)
{
	return run->machine.snapshot && run->machine.snapshot->resumed && run->phase == BOOTING &&
	       !run->signal && !run->machine.qemu.observer_failed &&
	       !log_find(&run->machine.console, AGENT_FAILURE);
}

static bool start(struct run *run, GError **error)
{
	struct linux_machine *machine = &run->machine;

	for (int stream = KALLSYMS_STREAM; stream < LINK_STREAMS; stream++) {
		run->spools[stream] = memory_file("from the guest", error);
		if (run->spools[stream] < 0)
			return false;
	}
	run->link.fd = machine->agent;
	run->link.streams[KALLSYMS_STREAM].limit = MAX_KALLSYMS;
	run->link.streams[THROWN_AWAY_STREAM].limit = MAX_THROWN_AWAY;
	run->link.streams[PERF_MAPS_STREAM].limit = MAX_PERF_MAPS;
	run->link.streams[RESULTS_STREAM].limit = MAX_RESULTS;
	run->link.on_message = on_message;
	run->link.on_read = on_input;
	run->link.opaque = run;
	run->problems.config = machine->qemu.config;
	run->problems.qemu_log = &machine->qemu.log;
	expect_answer(run, BOOT_SECONDS);
	return qemu_start(&machine->qemu, false, error);
}

static void follow(struct run *run)
{
	struct linux_machine *machine = &run->machine;
	int last_signal;

	while (!is_over(run))
		serve(run);
	terminal_restore(&machine->terminal);
	machine->qemu.hung = timed_out(run) && run->phase != EXITED;
	last_signal = qemu_stop(&machine->qemu);
	if (!run->signal)
		run->signal = last_signal;
	log_drain(&machine->console);
}

static struct vm_outcome conclude(const struct run *run)
{
	struct vm_outcome outcome = { .not_executed = run->not_executed,
				      .kallsyms = spooled(run, KALLSYMS_STREAM),
				      .perf_maps = spooled(run, PERF_MAPS_STREAM),
				      .results = spooled(run, RESULTS_STREAM),
				      .programs = contents_of(run->machine.programs) };

	outcome.status = final_status(run, &outcome.error);
	outcome.guest_failed = outcome.status == STATUS_FAILED && run->phase != EXITED;
	memcpy(outcome.build_id, run->end.build_id, sizeof(run->end.build_id));
	outcome.idle_ns = run->end.idle_ns;
	report_thrown_away(run);
	return outcome;
}

/* Returns false if the guest's snapshot was of no use, and so there is no outcome yet. */
static bool run_once(const struct vm_config *config, char *const *command,
		     struct vm_outcome *outcome)
{
	g_autofree struct run *run = g_new0(struct run, 1);
	bool concluded = true;

	memset(run->spools, -1, sizeof(run->spools));
	if (linux_machine_build(&run->machine, config, command, &outcome->error) &&
	    start(run, &outcome->error)) {
		follow(run);
		concluded = !failed_to_resume(run);
		if (concluded)
			*outcome = conclude(run);
		else
			snapshot_discard(run->machine.snapshot);
	}
	for (int stream = KALLSYMS_STREAM; stream < LINK_STREAMS; stream++)
		if (run->spools[stream] >= 0)
			close(run->spools[stream]);
	problems_free(&run->problems);
	linux_machine_free(&run->machine);
	return concluded;
}

struct vm_outcome vm_run(const struct vm_config *config, char *const *command)
{
	struct vm_outcome outcome = VM_NOT_STARTED;
	struct vm_config own = *config;

	/* From 6.1 on, Linux's Netburst driver writes each counter again, with a stale value. */
	if (config->pmu && vpmu_check_quirk(config->pmu, "second-write-lost", NULL))
		strings_add(config->quirks, "second-write-lost");
	own.runs_command = true;
	own.memory_mib = memory_mib_for_command(config);
	if (!run_once(&own, command, &outcome)) {
		own.cold_boot = true;
		run_once(&own, command, &outcome);
	}
	return outcome;
}
