// SPDX-License-Identifier: MIT
/* The monitor's life, its clients, and its share of the embedder's event loop. */
#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "monitor/census.h"
#include "monitor/client.h"
#include "monitor/error.h"
#include "monitor/listener.h"
#include "monitor/scope.h"
#include "sources/clocks.h"

/* While a client measures, this is how often samples go out and sets take turns. */
#define TICK_NS 20000000
#define END_LIMIT_NS INT64_C(8000000000)
#define MAX_CLIENTS 8

struct vpmu_monitor {
	struct monitor_vm vm;
	struct listener listener;
	int epoll, timer;
	bool ticking;

	/* The VM's lock guards these. */
	struct client *clients[MAX_CLIENTS];
	uint64_t arrivals;
};

static struct vpmu_monitor *monitor_of(const struct vpmu_monitor_cpu *cpu)
{
	return (struct vpmu_monitor *)((char *)cpu->vm - offsetof(struct vpmu_monitor, vm));
}

static bool watch(const struct vpmu_monitor *monitor, int fd)
{
	return !epoll_ctl(monitor->epoll, EPOLL_CTL_ADD, fd,
			  &(struct epoll_event){ .events = EPOLLIN });
}

static bool open_descriptors(struct vpmu_monitor *monitor, struct vpmu_error *error)
{
	monitor->epoll = epoll_create1(EPOLL_CLOEXEC);
	monitor->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	return (watch(monitor, monitor->vm.wakeup) && watch(monitor, monitor->timer)) ||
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
	monitor->epoll = monitor->timer = monitor->listener.fd = -1;
	if (monitor_vm_init(&monitor->vm, config, error) && open_descriptors(monitor, error))
		return monitor;
	vpmu_monitor_free(monitor);
	return NULL;
}

void vpmu_monitor_free(struct vpmu_monitor *monitor)
{
	int64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + END_LIMIT_NS;

	if (!monitor)
		return;
	listener_close(&monitor->listener);
	for (int i = 0; i < MAX_CLIENTS; i++) {
		if (monitor->clients[i] && monitor->clients[i]->fd >= 0)
			client_announce_end(monitor->clients[i], deadline_ns);
		client_free(monitor->clients[i]);
	}
	monitor_vm_destroy(&monitor->vm);
	close(monitor->timer);
	close(monitor->epoll);
	free(monitor);
}

/* Makes room, if need be, at the cost of the oldest client that has yet to say anything. */
static struct client **free_slot(struct vpmu_monitor *monitor)
{
	struct client **silent = NULL;

	for (struct client **slot = monitor->clients; slot < monitor->clients + MAX_CLIENTS;
	     slot++) {
		if (!*slot)
			return slot;
		if (!(*slot)->greeted && (!silent || (*slot)->number < (*silent)->number))
			silent = slot;
	}
	if (silent) {
		client_free(*silent);
		*silent = NULL;
	}
	return silent;
}

static bool admit(struct vpmu_monitor *monitor, int fd, struct control_error *error)
{
	struct client **slot = free_slot(monitor);

	if (!slot)
		return control_refuse(error, CONTROL_TOO_MANY_CLIENTS,
				      "the VM has %d clients already; end one", MAX_CLIENTS);
	if (!watch(monitor, fd) ||
	    !(*slot = client_new(&monitor->vm, monitor->epoll, fd, monitor->arrivals++)))
		return control_refuse(error, CONTROL_FAILED, "cannot serve descriptor %d: %s", fd,
				      strerror(errno));
	return true;
}

bool vpmu_monitor_listen(struct vpmu_monitor *monitor, const char *path, struct vpmu_error *error)
{
	return listener_open(&monitor->listener, path, MAX_CLIENTS, monitor->epoll, error);
}

bool vpmu_monitor_adopt(struct vpmu_monitor *monitor, int fd, struct vpmu_error *error)
{
	struct control_error refusal = CONTROL_ERROR_INIT;
	bool admitted;

	pthread_mutex_lock(&monitor->vm.lock);
	admitted = admit(monitor, fd, &refusal);
	pthread_mutex_unlock(&monitor->vm.lock);
	return admitted || host_refuse(error, "%s", refusal.text.message);
}

static void accept_client(struct vpmu_monitor *monitor)
{
	int listener = monitor->listener.fd;
	int fd = listener < 0 ? -1 : accept4(listener, NULL, NULL, SOCK_CLOEXEC);
	struct send_queue refusal;
	struct control_error error = CONTROL_ERROR_INIT;

	if (fd < 0 || admit(monitor, fd, &error))
		return;
	send_queue_init(&refusal);
	send_queue_add(&refusal, CONTROL_ERROR, &error, sizeof(error));
	send_queue_flush(&refusal, fd);
	send_queue_destroy(&refusal);
	close(fd);
}

int vpmu_monitor_fd(const struct vpmu_monitor *monitor)
{
	return monitor->epoll;
}

static void serve(struct client **slot)
{
	struct client *client = *slot;

	if (client->fd >= 0)
		client_serve(client);
	if (client_is_finished(client)) {
		client_free(client);
		*slot = NULL;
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
	bool profiling = false, taking_turns = false, ticked;
	eventfd_t count;

	eventfd_read(monitor->vm.wakeup, &count);
	ticked = read(monitor->timer, &count, sizeof(count)) > 0;
	pthread_mutex_lock(&monitor->vm.lock);
	accept_client(monitor);
	for (int i = 0; i < MAX_CLIENTS; i++) {
		const struct client *client;

		if (monitor->clients[i])
			serve(&monitor->clients[i]);
		client = monitor->clients[i];
		if (client) {
			profiling |= measurement_is_profiling(&client->measurement);
			taking_turns |= measurement_takes_turns(&client->measurement);
		}
	}
	if (ticked && taking_turns)
		monitor_vm_request_update(&monitor->vm);
	set_ticking(monitor, profiling || taking_turns);
	pthread_mutex_unlock(&monitor->vm.lock);
}

void vpmu_emulator_mark_time(struct vpmu_monitor *monitor, uint64_t now_ns)
{
	pthread_mutex_lock(&monitor->vm.lock);
	monitor->vm.marked_ns = now_ns;
	pthread_mutex_unlock(&monitor->vm.lock);
}

void vpmu_monitor_hold(struct vpmu_monitor *monitor, unsigned int cpu, uint64_t address)
{
	pthread_mutex_lock(&monitor->vm.lock);
	monitor->vm.held = true;
	monitor->vm.held_cpu = cpu;
	monitor->vm.note = address;
	for (int i = 0; i < MAX_CLIENTS; i++) {
		if (monitor->clients[i])
			client_announce_hold(monitor->clients[i]);
	}
	pthread_mutex_unlock(&monitor->vm.lock);
	eventfd_write(monitor->vm.wakeup, 1);
}

struct vpmu_monitor_cpu *vpmu_monitor_add_cpu(struct vpmu_monitor *monitor,
					      const struct vpmu_monitor_cpu_config *config,
					      struct vpmu_error *error)
{
	return monitor_vm_add_cpu(&monitor->vm, config, error);
}

void vpmu_monitor_update(struct vpmu_monitor_cpu *cpu)
{
	struct vpmu_monitor *monitor = monitor_of(cpu);

	pthread_mutex_lock(&monitor->vm.lock);
	monitor_cpu_update(cpu);
	if (cpu->emulator && cpu->census != monitor->vm.census)
		census_employ(monitor->vm.census, cpu);
	if (cpu->scope || monitor->vm.scope)
		scope_employ(monitor->vm.scope, cpu);
	for (int i = 0; i < MAX_CLIENTS; i++) {
		if (monitor->clients[i])
			client_run_on_cpu(monitor->clients[i], cpu);
	}
	pthread_mutex_unlock(&monitor->vm.lock);
	eventfd_write(monitor->vm.wakeup, 1);
}
