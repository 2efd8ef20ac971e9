// SPDX-License-Identifier: MIT
/* Process 1: prepares the guest, runs one command for the host, and reports how it ended. */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>
#include "agent.h"
#include "link.h"

struct agent {
	struct link link;
	struct command command;
	int child_events;
	int status;
	bool command_ended;
	bool all_ended;
};

static void start(struct agent *agent, const void *payload)
{
	struct start request;

	memcpy(&request, payload, sizeof(request));
	must(clock_settime(CLOCK_REALTIME, &request.now), "set the clock");
	start_command(&agent->command, &request);
	for (int i = 0; i < LINK_STREAMS; i++)
		if (agent->command.stdio[i] >= 0)
			link_attach(&agent->link, i,
				    i == STDIN_FILENO ? STREAM_RECEIVING : STREAM_SENDING,
				    agent->command.stdio[i]);
}

static void forward_signal(const struct agent *agent, int number)
{
	pid_t pid = agent->command.pid;
	bool for_whole_job = number == SIGINT || number == SIGQUIT || number == SIGHUP;

	if (!pid || agent->command_ended)
		return;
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

static void reap(struct agent *agent)
{
	struct signalfd_siginfo event;
	int status;
	pid_t pid;

	must(read(agent->child_events, &event, sizeof(event)), "wait for the command");
	while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
		if (pid != agent->command.pid || agent->command_ended)
			continue;
		agent->status = status;
		agent->command_ended = true;
		/* What it left running would keep its streams open, and its files unflushed. */
		kill(-1, SIGKILL);
	}
	agent->all_ended = agent->command_ended && pid < 0 && errno == ECHILD;
}

static void serve(struct agent *agent)
{
	struct pollfd fds[LINK_POLL_FDS + 1];

	link_prepare(&agent->link, fds);
	fds[LINK_POLL_FDS] = (struct pollfd){ .fd = agent->child_events, .events = POLLIN };
	if (poll(fds, LINK_POLL_FDS + 1, -1) < 0)
		return;
	link_dispatch(&agent->link, fds);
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

int main(void)
{
	static struct agent agent;

	if (getpid() != 1)
		fail("this program is a guest's init: use 'vpmu run'");
	signal(SIGPIPE, SIG_IGN);
	job_load();
	mount_kernel_filesystems();
	load_modules();
	enter_host_filesystem();
	configure_system();

	agent.child_events = watch_children();
	agent.link.fd = open_host_port();
	agent.link.on_message = on_message;
	agent.link.on_finish = on_finish;
	agent.link.opaque = &agent;
	link_send(&agent.link, MESSAGE_READY, 0, NULL, 0);
	while (!agent.all_ended)
		serve(&agent);

	/* The terminal's output ends when nobody holds this. */
	if (agent.command.slave >= 0)
		close(agent.command.slave);
	sync();
	link_send(&agent.link, MESSAGE_EXIT, agent.status, NULL, 0);
	/* The host stops the guest when it has all the output. */
	for (;;)
		serve(&agent);
}
