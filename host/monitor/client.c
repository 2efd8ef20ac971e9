// SPDX-License-Identifier: MIT
/* One client's requests. Nothing that it sends is trusted. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "monitor/error.h"
#include "monitor/monitor.h"
#include "monitor/sampler.h"

struct client *client_new(struct vpmu_monitor *monitor, int fd)
{
	struct client *client = malloc(sizeof(*client));

	if (client) {
		*client = (struct client){ .monitor = monitor,
					   .fd = fd,
					   .polled = EPOLLIN,
					   .number = monitor->arrivals++ };
		pthread_mutex_init(&client->lock, NULL);
	}
	return client;
}

static void disconnect(struct client *client)
{
	if (client->fd < 0)
		return;
	/* A forked child may have a copy, and then closing would not do this. */
	epoll_ctl(client->monitor->epoll, EPOLL_CTL_DEL, client->fd, NULL);
	close(client->fd);
	client->fd = -1;
}

void client_free(struct client *client)
{
	if (!client)
		return;
	disconnect(client);
	if (client->context)
		vpmu_context_detach(client->context);
	vpmu_context_unref(client->context);
	sampler_free(client->sampler);
	free(client->outbox.bytes);
	pthread_mutex_destroy(&client->lock);
	free(client);
}

static void stop_measuring(struct client *client)
{
	vpmu_context_detach(client->context);
	client->stopped = true;
}

static void end_hold(struct vpmu_monitor *monitor)
{
	if (monitor->held && monitor->config.resume)
		monitor->config.resume(monitor->config.opaque);
	monitor->held = false;
}

static void hang_up(struct client *client)
{
	disconnect(client);
	client->awaited_round = 0;
	if (client->context) {
		stop_measuring(client);
		client->awaited_round = start_round(client->monitor);
	}
}

void client_send(struct client *client, enum control_type type, const void *payload, size_t size)
{
	pthread_mutex_lock(&client->lock);
	outbox_add(&client->outbox, type, payload, size, NULL, 0);
	pthread_mutex_unlock(&client->lock);
}

size_t client_flush(struct client *client)
{
	size_t left;

	pthread_mutex_lock(&client->lock);
	outbox_flush(&client->outbox, client->fd);
	left = client->outbox.broken ? SIZE_MAX : outbox_length(&client->outbox);
	pthread_mutex_unlock(&client->lock);
	return left;
}

static bool describe(struct client *client, struct control_error *error)
{
	if (client->described)
		return control_refuse(error, CONTROL_BAD_REQUEST,
				      "the guest has been described already");
	pthread_mutex_lock(&client->lock);
	client->layout = client->request.layout;
	client->described = true;
	pthread_mutex_unlock(&client->lock);
	return true;
}

/* Does the part of a request that comes before the vCPUs' round. */
static bool begin(struct client *client, struct control_error *error)
{
	const union request *request = &client->request;

	switch (client->header.type) {
	case CONTROL_HELLO:
		if (request->hello.magic != CONTROL_MAGIC ||
		    request->hello.version != CONTROL_VERSION)
			return control_refuse(error, CONTROL_WRONG_VERSION,
					      "the VM speaks version %d of the control protocol; "
					      "use the vpmu that came with it",
					      CONTROL_VERSION);
		return true;
	case CONTROL_READ:
		return request->read.size <= CONTROL_MAX_READ ||
		       control_refuse(error, CONTROL_BAD_REQUEST, "a read takes at most %u bytes",
				      CONTROL_MAX_READ);
	case CONTROL_DESCRIBE:
		return describe(client, error);
	case CONTROL_START:
		return measurement_start(client, error);
	case CONTROL_RESUME:
		end_hold(client->monitor);
		return true;
	default:
		if (!client->context)
			return control_refuse(error, CONTROL_BAD_REQUEST,
					      "nothing has been started");
		if (client->header.type == CONTROL_STOP)
			stop_measuring(client);
		return true;
	}
}

static void read_for(struct client *client, const struct view *view)
{
	const struct control_read *read = &client->request.read;
	void *bytes = malloc(read->size + 1);

	if (!bytes)
		return;
	client_send(client, CONTROL_READ, bytes, view_read(view, read->address, bytes, read->size));
	client->errand_done = true;
	free(bytes);
}

void client_run_errand(struct client *client, const struct vpmu_monitor_cpu *cpu)
{
	const struct vpmu_monitor *monitor = client->monitor;
	uint32_t type = client->header.type;
	struct view view;

	if (client->fd < 0 || !client->awaited_round || client->errand_done ||
	    (type != CONTROL_HELLO && type != CONTROL_READ) ||
	    cpu->config.index !=
		    (monitor->held ? monitor->held_cpu : monitor->cpus->config.index) ||
	    !view_from(cpu, NULL, &view))
		return;
	client->anchor = view.anchor;
	if (type == CONTROL_READ)
		read_for(client, &view);
}

static bool welcome(struct client *client, struct control_error *error)
{
	const struct vpmu_monitor *monitor = client->monitor;
	struct control_welcome reply = { .architecture = monitor->view_ops->architecture,
					 .anchor = client->anchor };

	if (!monitor->cpus)
		return control_refuse(
			error, CONTROL_FAILED,
			"the VM's CPUs cannot count; start it with a PMU (vpmu=NAME)");
	if (monitor->cpus->config.model)
		snprintf(reply.model, sizeof(reply.model), "%s",
			 vpmu_model_info(monitor->cpus->config.model)->name);
	memcpy(reply.fidelity, monitor->cpus->fidelity, sizeof(reply.fidelity));
	client_send(client, CONTROL_HELLO, &reply, sizeof(reply));
	if (monitor->held && !client->greeted)
		client_send(client, CONTROL_HELD, &monitor->note, sizeof(monitor->note));
	client->greeted = true;
	return true;
}

static bool finish(struct client *client, struct control_error *error)
{
	enum control_type type = client->header.type;

	if (type == CONTROL_HELLO)
		return welcome(client, error);
	if (type == CONTROL_COUNT || type == CONTROL_STOP)
		return measurement_send_counts(client, type, error);
	if (type == CONTROL_START) {
		client->started_ns = client->monitor->now_ns;
		if (!measurement_check(client, error))
			return false;
	}
	if (!client->errand_done)
		client_send(client, type, NULL, 0);
	return true;
}

static bool check_header(const struct client *client, struct control_error *error)
{
	static const size_t sizes[CONTROL_STOP + 1] = {
		[CONTROL_HELLO] = sizeof(struct control_hello),
		[CONTROL_READ] = sizeof(struct control_read),
		[CONTROL_DESCRIBE] = sizeof(struct linux_layout),
		[CONTROL_START] = sizeof(struct control_start),
	};
	uint32_t type = client->header.type;

	if (type < CONTROL_HELLO || type > (client->greeted ? CONTROL_STOP : CONTROL_HELLO))
		return control_refuse(error, CONTROL_BAD_REQUEST,
				      "this is vpmu's control socket, and %#x is no request %s",
				      type, client->greeted ? "of it" : "to start with");
	return client->header.size == sizes[type] ||
	       control_refuse(error, CONTROL_BAD_REQUEST, "request %u takes %zu bytes, not %u",
			      type, sizes[type], client->header.size);
}

/* Returns whether the part that starts at @offset of the request is all there. */
static bool receive(struct client *client, void *part, size_t offset, size_t size)
{
	size_t have = client->received - offset;
	ssize_t length;

	if (have >= size)
		return true;
	length = recv(client->fd, (char *)part + have, size - have, MSG_DONTWAIT);
	if (length > 0)
		client->received += length;
	else if (!length || (errno != EAGAIN && errno != EINTR))
		hang_up(client);
	return client->received == offset + size;
}

static bool advance(struct client *client, struct control_error *error)
{
	if (client->awaited_round) {
		if (!round_is_done(client->monitor, client->awaited_round))
			return true;
		client->awaited_round = 0;
		return finish(client, error);
	}
	if (!receive(client, &client->header, 0, sizeof(client->header)))
		return true;
	if (!check_header(client, error))
		return false;
	if (!receive(client, &client->request, sizeof(client->header), client->header.size))
		return true;
	client->received = 0;
	client->errand_done = false;
	if (!begin(client, error))
		return false;
	client->awaited_round = start_round(client->monitor);
	/* There may be no vCPU to wake us. */
	eventfd_write(client->monitor->wakeup, 1);
	return true;
}

void client_serve(struct client *client)
{
	/* One that asks without reading the replies waits, and does not fill our memory. */
	bool overfed = client_flush(client) > MAX_REPLY_BACKLOG, good = true;
	struct epoll_event wanted = { 0 };
	struct control_error error = CONTROL_ERROR_INIT;
	size_t left;

	if (!overfed)
		good = advance(client, &error);
	if (client->fd < 0)
		return;
	if (!good)
		client_send(client, CONTROL_ERROR, &error, sizeof(error));
	left = client_flush(client);
	if (!good || left == SIZE_MAX) {
		hang_up(client);
		return;
	}
	wanted.events = (left ? EPOLLOUT : 0) |
			(left > MAX_REPLY_BACKLOG || client->awaited_round ? 0 : EPOLLIN);
	if (wanted.events != client->polled)
		epoll_ctl(client->monitor->epoll, EPOLL_CTL_MOD, client->fd, &wanted);
	client->polled = wanted.events;
}
