// SPDX-License-Identifier: MIT
/* Runs a command in a Linux guest, and stands in for it on the host. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vpmu/quirk.h>
#include "vm/absent-events.h"
#include "agent/link.h"
#include "vm/job.h"
#include "vm/memory-size.h"
#include "vm/mishaps.h"
#include "vm/network.h"
#include "profile/perf-cache.h"
#include "vm/qemu.h"
#include "vm/snapshot.h"
#include "vm/terminal.h"

#define BOOT_SECONDS 300
/* How long a guest may leave a signal unanswered before it counts as hung. */
#define ANSWER_SECONDS 15
/* How long a killed command's output may wait for a reader. */
#define LAST_OUTPUT_SECONDS 3

#define MAX_NAMED_FILES 50

#define FAILED W_EXITCODE(EXIT_VPMU_FAILED, 0)
#define TRY_AGAIN (-1)

enum phase {
	BOOTING,
	RUNNING,
	EXITED
};

struct run {
	struct qemu qemu;
	struct link link;
	struct log console;
	struct terminal terminal;
	struct mishaps mishaps;
	struct snapshot *snapshot; /* or NULL */
	GString *unsent_job; /* for a guest that has a snapshot */
	bool sending_job;
	enum phase phase;
	int status; /* the command's */
	bool not_executed;
	int forwarded; /* the last signal that the command was sent */
	int signal; /* one that ends the run, as the command cannot take it */
	gint64 deadline; /* for the guest's next sign of life; 0 for none */
	int kallsyms; /* as the guest's perf cached them */
	char build_id[BUILD_ID_DIGITS + 1];
	int thrown_away; /* the names of those files */
	int pids; /* holds its claim on them, or -1 */
};

/* In the form that the device's properties take. */
static char *path_list(const GPtrArray *paths)
{
	GString *list = g_string_new(NULL);

	for (guint i = 0; i < paths->len; i++)
		g_string_append_uri_escaped(g_string_append(list, i ? ":" : ""), paths->pdata[i],
					    "/", FALSE);
	return g_string_free(list, FALSE);
}

static void export_files(struct qemu *qemu, struct shares shares)
{
	g_autofree char *views = path_list(shares.views), *writable = path_list(shares.writable);
	g_autofree char *overlaid = path_list(shares.overlaid);

	qemu_option(qemu->args, "-device",
		    "vpmu-files-pci,id=files,views=%s,writable=%s,overlaid=%s,repeatable=%s", views,
		    writable, overlaid, qemu->config->deterministic ? "on" : "off");
	for (guint view = 1; view < shares.views->len; view++)
		qemu_option(qemu->args, "-device", "vpmu-files-pci,first=files,view=%u", view);
}

static void load_kernel(struct qemu *qemu, const struct kernel *kernel, GString *job,
			const GString *input)
{
	g_autofree char *command_line = kernel_command_line(qemu->config);
	int initramfs = initramfs_create(kernel, job, input);

	qemu_inherit(qemu, initramfs);
	qemu_option(qemu->args, "-kernel", "%s", kernel->image);
	qemu_option(qemu->args, "-initrd", "/proc/self/fd/%d", initramfs);
	qemu_option(qemu->args, "-append", "%s", command_line);
}

/* A guest that has a snapshot, or is to get one, boots without its job. */
static void choose_start(struct run *run, GString *job, const GString *input, unsigned int views)
{
	const struct vm_config *config = run->qemu.config;
	g_autoptr(GString) first_job = g_string_new(NULL);
	uint32_t size = GUINT32_TO_LE(job->len);
	struct kernel kernel;
	const char *problem = kernel_find(&kernel, architecture_of(config->pmu), config->kernel);

	if (problem)
		die("%s", problem);
	kernel_add_extras(&kernel, config);
	run->snapshot = snapshot_prepare(&run->qemu, &kernel, views);
	if (run->snapshot) {
		run->unsent_job = g_string_new_len((char *)&size, sizeof(size));
		g_string_append_len(run->unsent_job, job->str, (gssize)job->len);
		run->sending_job = run->snapshot->resumed;
		job_add(first_job, JOB_LATER, "%s", "");
	}
	if (!run->snapshot || !run->snapshot->resumed)
		job_refuse_absent_events(run->snapshot ? first_job : job, config, &kernel);
	load_kernel(&run->qemu, &kernel, run->snapshot ? first_job : job, input);
	kernel_free(&kernel);
}

static void build_guest(struct run *run, const struct vm_config *config, char *const *command)
{
	unsigned int least_mib = architecture_of(config->pmu)->least_linux_mib;
	g_auto(GStrv) env = job_environment(config);
	g_autoptr(GString) job = job_new(config, command, env);
	struct shares shares = job_add_mounts(job, config, env);
	g_autoptr(GString) input = NULL;
	struct qemu *qemu = &run->qemu;

	if (config->memory_mib < least_mib)
		die("Linux needs more memory; give --mem %uM or more", least_mib);
	if (config->deterministic)
		input = terminal_bypass(&run->terminal, config->memory_mib << 20 >> 2);
	else
		terminal_inspect(&run->terminal);
	run->pids = config->deterministic ? -1 : job_add_pids(job);
	job_add(job, JOB_STDIO, "%s", run->terminal.kinds);

	qemu_init(qemu, config);
	export_files(qemu, shares);
	network_add(qemu, job);
	choose_start(run, job, input, shares.views->len);
	shares_free(shares);
	log_open(&run->console, qemu_add_channel(qemu, "console"), config->verbose ? "" : NULL);
	qemu_option(qemu->args, "-serial", "chardev:console");
	run->link.fd = qemu_add_channel(qemu, "agent");
	qemu_option(qemu->args, "-device", "virtio-serial-pci,max_ports=2");
	qemu_option(qemu->args, "-device", "virtserialport,chardev=agent,name=" AGENT_PORT);
}

static void expect_answer(struct run *run, int seconds)
{
	if (!run->deadline)
		run->deadline = g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND;
}

static void start_command(struct run *run)
{
	struct start start = { 0 };

	if (!run->qemu.config->deterministic) {
		terminal_hand_over(&run->terminal, &start);
		clock_gettime(CLOCK_REALTIME, &start.now);
		link_send(&run->link, MESSAGE_START, 0, &start, sizeof(start));
	}
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		char kind = run->terminal.kinds[fd];

		if (kind != STDIO_NULL && kind != STDIO_AS_STDOUT && kind != STDIO_FILE)
			link_attach(&run->link, fd,
				    fd == STDIN_FILENO ? STREAM_SENDING : STREAM_RECEIVING, fd);
	}
	link_attach(&run->link, KALLSYMS_STREAM, STREAM_RECEIVING, run->kallsyms);
	link_attach(&run->link, THROWN_AWAY_STREAM, STREAM_RECEIVING, run->thrown_away);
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
	} else if (message->type == MESSAGE_BOOTED && run->snapshot &&
		   run->snapshot->partial_path) {
		snapshot_take(run->snapshot);
		run->sending_job = true;
	} else if (message->type == MESSAGE_READY && run->phase == BOOTING) {
		run->phase = RUNNING;
		run->deadline = 0;
		start_command(run);
	} else if (message->type == MESSAGE_MISHAP && run->phase != BOOTING) {
		return mishaps_take(&run->mishaps, message, payload);
	} else if (message->type == MESSAGE_NOT_EXECUTED && run->phase == RUNNING) {
		run->not_executed = true;
	} else if (message->type == MESSAGE_EXIT && run->phase == RUNNING &&
		   message->length == BUILD_ID_DIGITS) {
		memcpy(run->build_id, payload, BUILD_ID_DIGITS);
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

	if (run->terminal.raw && run->phase == RUNNING &&
	    memchr(bytes, run->terminal.saved.c_cc[VINTR], length))
		send_signal(run, 0);
}

static void on_signal(struct run *run, int number)
{
	struct winsize size;

	if (number == SIGWINCH) {
		if (run->phase == RUNNING && !ioctl(run->terminal.fd, TIOCGWINSZ, &size))
			link_send(&run->link, MESSAGE_RESIZE, 0, &size, sizeof(size));
	} else if (run->phase == RUNNING && run->qemu.pid && number != SIGABRT) {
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

	if (run->signal || link->garbled || timed_out(run))
		return true;
	/* Whatever became of the guest, pass on what it has written. */
	return is_complete(run) || (link->hung_up && !run->qemu.pid && !link_holds_data(link));
}

static void send_job(struct run *run)
{
	ssize_t sent = write(run->link.fd, run->unsent_job->str, run->unsent_job->len);

	g_string_erase(run->unsent_job, 0, MAX(sent, 0));
	run->sending_job = run->unsent_job->len && (sent >= 0 || errno == EAGAIN);
}

static void serve(struct run *run)
{
	struct pollfd fds[LINK_POLL_FDS + QEMU_POLL_FDS + 2];
	struct pollfd *qemu_fds = fds + LINK_POLL_FDS, *console = qemu_fds + QEMU_POLL_FDS;
	struct pollfd *job = console + 1;
	int number;

	link_prepare(&run->link, fds);
	qemu_prepare(&run->qemu, qemu_fds);
	*console = (struct pollfd){ .fd = run->console.fd, .events = POLLIN };
	*job = (struct pollfd){ .fd = run->sending_job ? run->link.fd : -1, .events = POLLOUT };
	if (poll(fds, G_N_ELEMENTS(fds), run->deadline ? 1000 : -1) <= 0)
		return;
	if (job->revents)
		send_job(run);
	if (console->revents)
		log_read(&run->console);
	number = qemu_dispatch(&run->qemu, qemu_fds);
	if (number)
		on_signal(run, number);
	link_dispatch(&run->link, fds);
}

static void report_guest_failure(const struct run *run)
{
	const char *gave_up = log_find(&run->console, AGENT_FAILURE);
	const char *panic = log_find(&run->console, "Kernel panic");
	const char *when = run->phase == BOOTING ? "while booting" : "before the command ended";

	if (gave_up) {
		complain("%s", gave_up + strlen(AGENT_FAILURE));
		return;
	}
	if (mishaps_explain_crash(&run->mishaps, &run->console))
		return;
	log_replay(&run->console);
	if (panic)
		complain("the guest crashed %s: %s; -v shows all its messages", when, panic);
	else if (run->link.garbled)
		complain("the guest garbled its link to vpmu %s; leave %s to init", when,
			 AGENT_PORT);
	else if (run->qemu.stopped_by_us)
		complain("the guest hung %s; -v shows all its messages", when);
	else
		complain("the guest powered off or reset %s; -v shows all its messages", when);
}

/* The command believes these writes succeeded. A closed pipe is the reader's own choice. */
static bool report_lost_output(const struct link *link)
{
	for (int i = STDOUT_FILENO; i <= STDERR_FILENO; i++) {
		int error = link->streams[i].error;

		if (error && error != EPIPE) {
			complain("cannot write the command's %s: %s; send it elsewhere",
				 i == STDOUT_FILENO ? "stdout" : "stderr", g_strerror(error));
			return true;
		}
	}
	return false;
}

static int outcome(const struct run *run)
{
	int status;

	if (run->qemu.aborted)
		log_replay(&run->console);
	if (run->signal)
		return W_EXITCODE(0, run->signal);
	if (qemu_report_failure(&run->qemu))
		return FAILED;
	if (!is_complete(run) && !killed_on_request(run)) {
		report_guest_failure(run);
		return FAILED;
	}
	if (report_lost_output(&run->link))
		return FAILED;
	status = mishaps_conclude(&run->mishaps, run->status);
	return report_wrong_counts(&run->qemu) ? FAILED : status;
}

/* So that the host's perf can read what the guest's recorded. */
static void keep_kallsyms(const struct run *run)
{
	off_t size = lseek(run->kallsyms, 0, SEEK_CUR);
	g_autoptr(GMappedFile) file = NULL;
	g_autoptr(GError) error = NULL;

	if (size <= 0 || !is_complete(run) || run->link.streams[KALLSYMS_STREAM].error)
		return;
	file = g_mapped_file_new_from_fd(run->kallsyms, FALSE, &error);
	if (!file || !perf_cache_adopt_kallsyms(run->build_id, g_mapped_file_get_contents(file),
						size, &error))
		complain("the host's perf will lack the guest kernel's symbols: %s",
			 error->message);
}

static void report_thrown_away(const struct run *run)
{
	g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(run->thrown_away, FALSE, NULL);
	const char *name = file ? g_mapped_file_get_contents(file) : NULL, *end;
	size_t left = name ? g_mapped_file_get_length(file) : 0, count = 0;

	for (; left && (end = memchr(name, '\0', left)); left -= end + 1 - name, name = end + 1)
		if (count++ < MAX_NAMED_FILES)
			complain("threw away %s", name);
	if (count > MAX_NAMED_FILES)
		complain("threw away %zu more", count - MAX_NAMED_FILES);
	if (count)
		complain(
			"a repeatable run has private copies of $HOME and the temporary directories; --rw DIR keeps what is written there, and --throwaway DIR says nothing of it");
}

/* The command has not started then, and has taken none of its input. */
static bool failed_to_resume(const struct run *run)
{
	return run->snapshot && run->snapshot->resumed && run->phase == BOOTING && !run->signal &&
	       !log_find(&run->console, AGENT_FAILURE);
}

static int run_once(const struct vm_config *config, char *const *command)
{
	g_autofree struct run *run = g_new0(struct run, 1);
	int late_signal, status;

	build_guest(run, config, command);
	run->kallsyms = must(memfd_create("kallsyms", MFD_CLOEXEC), "make a file in memory");
	run->link.streams[KALLSYMS_STREAM].limit = MAX_KALLSYMS;
	run->thrown_away = must(memfd_create("names", MFD_CLOEXEC), "make a file in memory");
	run->link.streams[THROWN_AWAY_STREAM].limit = MAX_THROWN_AWAY;
	run->link.on_message = on_message;
	run->link.on_read = on_input;
	run->link.opaque = run;
	run->mishaps.config = config;
	run->mishaps.qemu_log = &run->qemu.log;
	qemu_start(&run->qemu, false);
	expect_answer(run, BOOT_SECONDS);
	while (!is_over(run))
		serve(run);

	terminal_restore(&run->terminal);
	run->qemu.hung = timed_out(run) && run->phase != EXITED;
	late_signal = qemu_stop(&run->qemu);
	if (!run->signal)
		run->signal = late_signal;
	log_drain(&run->console);
	status = failed_to_resume(run) ? TRY_AGAIN : outcome(run);
	if (status == TRY_AGAIN)
		snapshot_discard(run->snapshot);
	if (config->observer)
		config->observer->guest_failed = status == FAILED && run->phase != EXITED;
	if (config->not_executed)
		*config->not_executed = run->not_executed;
	keep_kallsyms(run);
	report_thrown_away(run);
	close(run->kallsyms);
	close(run->thrown_away);
	if (run->pids >= 0)
		close(run->pids);
	close(run->link.fd);
	snapshot_free(run->snapshot);
	if (run->unsent_job)
		g_string_free(run->unsent_job, TRUE);
	mishaps_free(&run->mishaps);
	log_free(&run->console);
	qemu_free(&run->qemu);
	return status;
}

int vm_run(const struct vm_config *config, char *const *command)
{
	struct vm_config own = *config;
	int status;

	/* From 6.1 on, Linux's Netburst driver writes each counter again, with a stale value. */
	if (config->pmu && vpmu_check_quirk(config->pmu, "second-write-lost", NULL))
		strings_add(config->quirks, "second-write-lost");
	own.memory_mib = memory_mib_for_command(config);
	status = run_once(&own, command);
	own.cold_boot = true;
	return status == TRY_AGAIN ? run_once(&own, command) : status;
}
