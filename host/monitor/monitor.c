// SPDX-License-Identifier: MIT
/* The monitor's life, and its share of the embedder's event loop. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "arch/architectures.h"
#include "monitor/error.h"
#include "monitor/monitor.h"
#include "monitor/sampler.h"
#include "sources/config.h"

/* While a client measures, this is how often samples go out and sets take turns. */
#define TICK_NS 20000000
#define LAST_WORD_PATIENCE_MS 2000
#define LAST_WORD_LIMIT_NS UINT64_C(8000000000)

#define DECLARE(name) extern const struct view_ops name##_view_ops;
#define LIST(name) &name##_view_ops,

FOR_EACH_ARCHITECTURE(DECLARE)
static const struct view_ops *const architectures[] = { FOR_EACH_ARCHITECTURE(LIST) };

static bool watch(const struct vpmu_monitor *monitor, int fd)
{
	return !epoll_ctl(monitor->epoll, EPOLL_CTL_ADD, fd,
			  &(struct epoll_event){ .events = EPOLLIN });
}

/* The config grows at its end, so the callbacks of a later architecture override the others. */
static const struct view_ops *find_view_ops(const struct vpmu_monitor_config *config)
{
	for (size_t i = sizeof(architectures) / sizeof(*architectures); i--;) {
		if (architectures[i]->suits(config))
			return architectures[i];
	}
	return NULL;
}

static bool set_up(struct vpmu_monitor *monitor, const struct vpmu_monitor_config *given,
		   struct vpmu_error *error)
{
	const struct vpmu_monitor_config *config = &monitor->config;

	if (!host_adopt(&monitor->config, sizeof(*config), given, "monitor", error))
		return false;
	monitor->view_ops = find_view_ops(config);
	if (!config->now_ns || !monitor->view_ops || !config->read_memory ||
	    !config->request_update)
		return host_refuse(
			error, "a monitor needs now_ns, registers, read_memory and request_update");
	monitor->machine = vpmu_machine_new();
	monitor->epoll = epoll_create1(EPOLL_CLOEXEC);
	monitor->wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	monitor->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	return (monitor->machine && watch(monitor, monitor->wakeup) &&
		watch(monitor, monitor->timer)) ||
	       host_refuse(error, "cannot create the monitor: %s", strerror(errno));
}

struct vpmu_monitor *vpmu_monitor_new(const struct vpmu_monitor_config *config,
				      struct vpmu_error *error)
{
	struct vpmu_monitor *monitor = calloc(1, sizeof(*monitor));

	if (!monitor) {
		host_refuse(error, "out of memory");
		return NULL;
	}
	monitor->epoll = monitor->wakeup = monitor->timer = monitor->listener = -1;
	pthread_mutex_init(&monitor->lock, NULL);
	if (set_up(monitor, config, error))
		return monitor;
	vpmu_monitor_free(monitor);
	return NULL;
}

static void say_last_word(struct client *client, uint64_t deadline_ns)
{
	struct pollfd room = { .fd = client->fd, .events = POLLOUT };
	struct control_error error = CONTROL_ERROR_INIT;

	if (!client->context)
		client_send(client, CONTROL_END, NULL, 0);
	else if (!measurement_send_counts(client, CONTROL_END, &error))
		client_send(client, CONTROL_ERROR, &error, sizeof(error));
	while (host_now_ns() < deadline_ns && poll(&room, 1, LAST_WORD_PATIENCE_MS)) {
		size_t left = client_flush(client);

		if (!left || left == SIZE_MAX)
			break;
	}
}

void vpmu_monitor_free(struct vpmu_monitor *monitor)
{
	uint64_t deadline_ns = host_now_ns() + LAST_WORD_LIMIT_NS;

	if (!monitor)
		return;
	listener_close(monitor);
	for (int i = 0; i < MAX_CLIENTS; i++) {
		if (monitor->clients[i] && monitor->clients[i]->fd >= 0)
			say_last_word(monitor->clients[i], deadline_ns);
		client_free(monitor->clients[i]);
	}
	vpmu_machine_free(monitor->machine);
	close(monitor->timer);
	close(monitor->wakeup);
	close(monitor->epoll);
	pthread_mutex_destroy(&monitor->lock);
	free(monitor);
}

/* Makes room, if need be, at the cost of the oldest client that has yet to say anything. */
static struct client **free_seat(struct vpmu_monitor *monitor)
{
	struct client **silent = NULL;

	for (struct client **seat = monitor->clients; seat < monitor->clients + MAX_CLIENTS;
	     seat++) {
		if (!*seat)
			return seat;
		if (!(*seat)->greeted && (!silent || (*seat)->number < (*silent)->number))
			silent = seat;
	}
	if (silent) {
		client_free(*silent);
		*silent = NULL;
	}
	return silent;
}

static bool admit(struct vpmu_monitor *monitor, int fd, struct control_error *error)
{
	struct client **seat = free_seat(monitor);

	if (!seat)
		return control_refuse(error, CONTROL_TOO_MANY_CLIENTS,
				      "the VM has %d clients already; end one", MAX_CLIENTS);
	if (!watch(monitor, fd) || !(*seat = client_new(monitor, fd)))
		return control_refuse(error, CONTROL_FAILED, "cannot serve descriptor %d: %s", fd,
				      strerror(errno));
	return true;
}

bool vpmu_monitor_adopt(struct vpmu_monitor *monitor, int fd, struct vpmu_error *error)
{
	struct control_error refusal = CONTROL_ERROR_INIT;
	bool admitted;

	pthread_mutex_lock(&monitor->lock);
	admitted = admit(monitor, fd, &refusal);
	pthread_mutex_unlock(&monitor->lock);
	return admitted || host_refuse(error, "%s", refusal.text.message);
}

static void accept_client(struct vpmu_monitor *monitor)
{
	int fd = monitor->listener < 0 ? -1 : accept4(monitor->listener, NULL, NULL, SOCK_CLOEXEC);
	struct outbox refusal = { 0 };
	struct control_error error = CONTROL_ERROR_INIT;

	if (fd < 0 || admit(monitor, fd, &error))
		return;
	outbox_add(&refusal, CONTROL_ERROR, &error, sizeof(error), NULL, 0);
	outbox_flush(&refusal, fd);
	free(refusal.bytes);
	close(fd);
}

int vpmu_monitor_fd(const struct vpmu_monitor *monitor)
{
	return monitor->epoll;
}

static void serve(struct vpmu_monitor *monitor, struct client **seat)
{
	struct client *client = *seat;

	if (client->fd >= 0)
		client_serve(client);
	if (client->fd < 0 && round_is_done(monitor, client->awaited_round)) {
		client_free(client);
		*seat = NULL;
	}
}

static void set_ticking(struct vpmu_monitor *monitor, bool ticking)
{
	struct timespec tick = { .tv_nsec = ticking ? TICK_NS : 0 };

	if (ticking != monitor->ticking)
		timerfd_settime(monitor->timer, 0, &(struct itimerspec){ tick, tick }, NULL);
	monitor->ticking = ticking;
}

/* With so few clients it is simplest to try everything, whatever woke us. */
void vpmu_monitor_dispatch(struct vpmu_monitor *monitor)
{
	bool sampling = false, taking_turns = false, ticked;
	eventfd_t count;

	eventfd_read(monitor->wakeup, &count);
	ticked = read(monitor->timer, &count, sizeof(count)) > 0;
	pthread_mutex_lock(&monitor->lock);
	accept_client(monitor);
	for (int i = 0; i < MAX_CLIENTS; i++) {
		const struct client *client;

		if (monitor->clients[i])
			serve(monitor, &monitor->clients[i]);
		client = monitor->clients[i];
		if (client && client->context && !client->stopped) {
			sampling |= client->start.period != 0;
			taking_turns |= client->start.event_count > client->start.events_at_once;
		}
	}
	if (ticked && taking_turns)
		start_round(monitor);
	set_ticking(monitor, sampling || taking_turns);
	pthread_mutex_unlock(&monitor->lock);
}

void vpmu_monitor_hold(struct vpmu_monitor *monitor, unsigned int cpu, uint64_t address)
{
	pthread_mutex_lock(&monitor->lock);
	monitor->held = true;
	monitor->held_cpu = cpu;
	monitor->note = address;
	for (int i = 0; i < MAX_CLIENTS; i++) {
		if (monitor->clients[i] && monitor->clients[i]->greeted)
			client_send(monitor->clients[i], CONTROL_HELD, &address, sizeof(address));
	}
	pthread_mutex_unlock(&monitor->lock);
	eventfd_write(monitor->wakeup, 1);
}
