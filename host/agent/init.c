// SPDX-License-Identifier: MIT
/* Process 1: prepares the guest, runs one command for the host, and reports how it ended. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>
#include "agent/command.h"
#include "agent/event-hook.h"
#include "agent/event-watch.h"
#include "agent/fail.h"
#include "agent/hold.h"
#include "agent/job.h"
#include "agent/link.h"
#include "agent/mounts.h"
#include "agent/notifications.h"
#include "agent/output-file.h"
#include "agent/perf-cache.h"
#include "agent/perf-maps.h"
#include "agent/problems.h"
#include "agent/protocol.h"
#include "agent/results.h"
#include "agent/spool.h"
#include "agent/system.h"
#include "agent/thrown-away.h"

struct agent {
	struct link link;
	struct command command;
	int child_events;
	int kernel_log;
	int map_events;
	time_t start_time;
	uint64_t idle_before_ns;
	unsigned long warmups_left;
	bool warming_up;
	bool signalled;
	bool spooling;
	struct spool spools[2]; /* stdout and stderr */
	int status;
	bool executed;
	bool command_ended;
	bool all_ended;
};

static void run_next(struct agent *agent)
{
	agent->warming_up = agent->warmups_left;
	if (agent->warming_up) {
		agent->warmups_left--;
		start_warmup(&agent->command);
	} else {
		agent->idle_before_ns = idle_ns();
		start_command(&agent->command);
	}
}

static void start(struct agent *agent, const void *payload)
{
	struct start request;

	memcpy(&request, payload, sizeof(request));
	must(clock_settime(CLOCK_REALTIME, &request.now), "set the clock");
	agent->start_time = request.now.tv_sec;
	agent->map_events = perf_maps_watch();
	agent->warmups_left = job_number(JOB_WARMUP);
	prepare_command(&agent->command, &request);
	for (int i = 0; i < 3; i++) {
		int fd = agent->command.stdio[i];

		if (fd >= 0 && agent->spooling)
			spool_open(&agent->spools[i - STDOUT_FILENO], fd);
		else if (fd >= 0)
			link_attach(&agent->link, i,
				    i == STDIN_FILENO ? STREAM_RECEIVING : STREAM_SENDING, fd);
	}
	run_next(agent);
}

static void forward_signal(const struct agent *agent, int number)
{
	pid_t pid = agent->command.pid;
	bool for_whole_job = number == SIGINT || number == SIGQUIT || number == SIGHUP;

	if (!pid || agent->command_ended)
		return;
	catch_up_with_host();
	/* Just after the fork, the command has no group of its own yet. */
	if (!for_whole_job || kill(-pid, number))
		kill(pid, number);
}

static bool on_message(void *opaque, const struct message *message, const void *payload)
{
	struct agent *agent = opaque;

	switch (message->type) {
	case MESSAGE_START:
		start(agent, payload);
		return true;
	case MESSAGE_SIGNAL:
		forward_signal(agent, (int)message->value);
		agent->signalled |= message->value != 0;
		link_send(&agent->link, MESSAGE_ALIVE, 0, NULL, 0);
		return true;
	case MESSAGE_RESIZE:
		ioctl(agent->command.master, TIOCSWINSZ, payload);
		return true;
	default:
		return false;
	}
}

static void on_finish(void *opaque, int stream, int fd)
{
	struct termios modes;

	(void)opaque;
	/* A terminal's input cannot be closed. The first EOF may only end an unfinished line. */
	if (stream == STDIN_FILENO && !tcgetattr(fd, &modes))
		for (int i = 0; i < 2; i++)
			if (write(fd, &modes.c_cc[VEOF], 1) < 0)
				break;
	close(fd);
}

/* As waitpid(), with a look at the command before it goes. */
static pid_t reap_one(struct agent *agent, int *status)
{
	siginfo_t child = { 0 };

	if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL))
		return -1;
	if (child.si_pid == agent->command.pid)
		agent->executed = was_executed(&agent->command);
	return child.si_pid ? waitpid(child.si_pid, status, __WALL) : 0;
}

static void reap(struct agent *agent)
{
	struct signalfd_siginfo event;
	int status;
	pid_t pid;

	must(read(agent->child_events, &event, sizeof(event)), "wait for the command");
	while ((pid = reap_one(agent, &status)) > 0) {
		if (pid != agent->command.pid || agent->command_ended)
			continue;
		if (agent->warming_up && !agent->signalled) {
			run_next(agent);
			continue;
		}
		if (agent->warming_up)
			release_streams(&agent->command);
		agent->status = status;
		agent->command_ended = true;
		/* What it left running would keep its streams open, and its files unflushed. */
		kill(-1, SIGKILL);
	}
	agent->all_ended = agent->command_ended && pid < 0 && errno == ECHILD;
}

static void serve(struct agent *agent)
{
	struct pollfd fds[LINK_POLL_FDS + 5], *spooled = fds + LINK_POLL_FDS + 1;
	struct pollfd *log = spooled + 2;
	size_t input = agent->link.streams[STDIN_FILENO].total;

	link_prepare(&agent->link, fds);
	fds[LINK_POLL_FDS] = (struct pollfd){ .fd = agent->child_events, .events = POLLIN };
	for (int i = 0; i < 2; i++)
		spooled[i] = (struct pollfd){ .fd = agent->spools[i].pipe, .events = POLLIN };
	*log = (struct pollfd){ .fd = agent->kernel_log, .events = POLLIN };
	log[1] = (struct pollfd){ .fd = agent->map_events, .events = POLLIN };
	if (poll(fds, LINK_POLL_FDS + 5, perf_maps_patience()) < 0)
		return;
	perf_maps_collect(agent->map_events);
	report_full_tmpfs(&agent->link);
	if (log->revents)
		report_from_kernel_log(&agent->link, log->fd);
	for (int i = 0; i < 2; i++)
		if (spooled[i].revents)
			spool_take(&agent->spools[i]);
	link_dispatch(&agent->link, fds);
	/* Before it is delivered: whoever sent it may have changed files first. */
	if (agent->link.streams[STDIN_FILENO].total != input)
		catch_up_with_host();
	if (agent->link.hung_up || agent->link.garbled)
		fail("the guest lost its link to the host; -v shows the kernel's messages");
	if (fds[LINK_POLL_FDS].revents)
		reap(agent);
}

static int watch_children(void)
{
	sigset_t child;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child, NULL);
	return must(signalfd(-1, &child, SFD_CLOEXEC), "watch for signals");
}

static void report_end(struct agent *agent)
{
	struct end end = { .idle_ns = idle_ns() - agent->idle_before_ns };
	int symbols = open_cached_kallsyms(agent->start_time, end.build_id);

	/* The terminal's output ends when nobody holds this. */
	if (agent->command.slave >= 0)
		close(agent->command.slave);
	end_output_file();
	for (int i = 0; agent->spooling && i < 2; i++)
		link_attach(&agent->link, STDOUT_FILENO + i, STREAM_SENDING,
			    spool_finish(&agent->spools[i]));
	link_attach(&agent->link, KALLSYMS_STREAM, STREAM_SENDING,
		    symbols >= 0 ? symbols : must(open("/dev/null", O_RDONLY), "open /dev/null"));
	link_attach(&agent->link, PERF_MAPS_STREAM, STREAM_SENDING,
		    perf_maps_finish(agent->map_events));
	agent->map_events = -1;
	link_attach(&agent->link, RESULTS_STREAM, STREAM_SENDING, gather_results());
	link_attach(&agent->link, THROWN_AWAY_STREAM, STREAM_SENDING, list_thrown_away());
	sync();
	report_from_kernel_log(&agent->link, agent->kernel_log);
	if (!agent->executed)
		link_send(&agent->link, MESSAGE_NOT_EXECUTED, 0, NULL, 0);
	link_send(&agent->link, MESSAGE_EXIT, agent->status, &end, sizeof(end));
}

int main(void)
{
	static struct agent agent = { .map_events = -1,
				      .spools = { { .pipe = -1 }, { .pipe = -1 } } };

	if (getpid() != 1)
		fail("this program is a guest's init: use 'vpmu run'");
	signal(SIGPIPE, SIG_IGN);
	job_load();
	mount_kernel_filesystems();
	load_modules();
	attach_event_hook();
	watch_event_opens();
	agent.link.fd = open_host_port();
	hold_prepare();
	agent.command.input = job_receive(mount_first_view());
	enter_host_filesystem();
	configure_system();

	agent.child_events = watch_children();
	agent.kernel_log = open_kernel_log();
	agent.link.on_message = on_message;
	agent.link.on_finish = on_finish;
	agent.link.opaque = &agent;
	link_send(&agent.link, MESSAGE_READY, 0, NULL, 0);
	agent.spooling = job_next(JOB_CLOCK, NULL);
	if (agent.spooling)
		start(&agent, &(struct start){ .now.tv_sec = (time_t)job_number(JOB_CLOCK) });
	while (!agent.all_ended)
		serve(&agent);
	report_end(&agent);
	/* The host stops the guest when it has all the output. */
	for (;;)
		serve(&agent);
}
