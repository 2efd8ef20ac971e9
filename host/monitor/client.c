// SPDX-License-Identifier: MIT
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "monitor/client.h"
#include "monitor/error.h"
#include "sources/clocks.h"

/* Past this many bytes waiting, a client's requests wait too. */
#define MAX_REPLY_BACKLOG (MAX_BACKLOG + CONTROL_MAX_PAYLOAD)
#define END_PATIENCE_MS 2000

struct client *client_new(struct monitor_vm *vm, int epoll, int fd, uint64_t number)
{
	struct client *client = malloc(sizeof(*client));

	if (client) {
		*client = (struct client){ .vm = vm,
					   .fd = fd,
					   .epoll = epoll,
					   .polled = EPOLLIN,
					   .number = number,
					   .measurement = { .vm = vm, .queue = &client->queue } };
		send_queue_init(&client->queue);
	}
	return client;
}

static void disconnect(struct client *client)
{
	if (client->fd < 0)
		return;
	/* A forked child may have a copy, and then closing would not do this. */
	epoll_ctl(client->epoll, EPOLL_CTL_DEL, client->fd, NULL);
	close(client->fd);
	client->fd = -1;
}

void client_free(struct client *client)
{
	if (!client)
		return;
	disconnect(client);
	measurement_destroy(&client->measurement);
	send_queue_destroy(&client->queue);
	free(client);
}

static void hang_up(struct client *client)
{
	disconnect(client);
	client->awaited_generation = 0;
	if (client->measurement.context || client->measurement.census) {
		measurement_stop(&client->measurement);
		client->awaited_generation = monitor_vm_request_update(client->vm);
	}
}

/* Does the part of a request that comes before the vCPUs update. */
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
		return measurement_describe(&client->measurement, &request->layout, error);
	case CONTROL_START:
		return measurement_start(&client->measurement, &request->start, error);
	case CONTROL_ENTRIES:
		return measurement_take_entries(&client->measurement, &request->entries, error);
	case CONTROL_RESUME:
		monitor_vm_end_hold(client->vm);
		return true;
	default:
		if (!client->measurement.context)
			return control_refuse(error, CONTROL_BAD_REQUEST,
					      "nothing has been started");
		if (client->header.type == CONTROL_STOP)
			measurement_stop(&client->measurement);
		return true;
	}
}

static void read_for(struct client *client, const struct view *view)
{
	const struct control_read *read = &client->request.read;
	void *bytes = malloc(read->size + 1);

	if (!bytes)
		return;
	send_queue_add(&client->queue, CONTROL_READ, bytes,
		       view_read(view, read->address, bytes, read->size));
	client->answered = true;
	free(bytes);
}

void client_run_on_cpu(struct client *client, const struct vpmu_monitor_cpu *cpu)
{
	const struct monitor_vm *vm = client->vm;
	uint32_t type = client->header.type;
	struct view view;

	if (client->fd < 0 || !client->awaited_generation || client->answered ||
	    (type != CONTROL_HELLO && type != CONTROL_READ) ||
	    cpu->config.index != (vm->held ? vm->held_cpu : vm->cpus->config.index) ||
	    !monitor_cpu_view(cpu, NULL, &view))
		return;
	client->anchor = view.anchor;
	if (type == CONTROL_READ)
		read_for(client, &view);
}

static bool welcome(struct client *client, struct control_error *error)
{
	const struct monitor_vm *vm = client->vm;
	struct control_welcome reply = { .architecture = vm->view_ops->architecture,
					 .anchor = client->anchor,
					 .marked_ns = vm->marked_ns,
					 .cpus = vm->cpus_ever };

	if (!vm->cpus)
		return control_refuse(
			error, CONTROL_FAILED,
			"the VM's CPUs cannot count; give it its monitor when it starts, or a PMU (vpmu=NAME)");
	if (vm->cpus->config.model)
		snprintf(reply.model, sizeof(reply.model), "%s",
			 vpmu_model_info(vm->cpus->config.model)->name);
	reply.is_emulated = vm->cpus->emulator != NULL;
	reply.cycle_ticks = vm->cpus->cycle_ticks;
	reply.takes_terms = vm->cpus->takes_terms;
	memcpy(reply.fidelity, vm->cpus->fidelity, sizeof(reply.fidelity));
	send_queue_add(&client->queue, CONTROL_HELLO, &reply, sizeof(reply));
	if (vm->held && !client->greeted)
		send_queue_add(&client->queue, CONTROL_HELD, &vm->note, sizeof(vm->note));
	client->greeted = true;
	return true;
}

static bool finish(struct client *client, struct control_error *error)
{
	enum control_type type = client->header.type;

	if (type == CONTROL_HELLO)
		return welcome(client, error);
	if (type == CONTROL_COUNT || type == CONTROL_STOP)
		return measurement_send_counts(&client->measurement, type, error);
	if (type == CONTROL_START && !measurement_confirm_start(&client->measurement, error))
		return false;
	if (!client->answered)
		send_queue_add(&client->queue, type, NULL, 0);
	return true;
}

static bool check_header(const struct client *client, struct control_error *error)
{
	static const size_t sizes[CONTROL_ENTRIES + 1] = {
		[CONTROL_HELLO] = sizeof(struct control_hello),
		[CONTROL_READ] = sizeof(struct control_read),
		[CONTROL_DESCRIBE] = sizeof(struct linux_layout),
		[CONTROL_START] = sizeof(struct control_start),
		[CONTROL_ENTRIES] = sizeof(struct control_entries),
	};
	uint32_t type = client->header.type;

	if (client->greeted ? !control_is_request(type) : type != CONTROL_HELLO)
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
	if (client->awaited_generation) {
		if (!monitor_vm_has_reached(client->vm, client->awaited_generation))
			return true;
		client->awaited_generation = 0;
		return finish(client, error);
	}
	if (!receive(client, &client->header, 0, sizeof(client->header)))
		return true;
	if (!check_header(client, error))
		return false;
	if (!receive(client, &client->request, sizeof(client->header), client->header.size))
		return true;
	client->received = 0;
	client->answered = false;
	if (!begin(client, error))
		return false;
	client->awaited_generation = monitor_vm_request_update(client->vm);
	/* There may be no vCPU to wake us. */
	eventfd_write(client->vm->wakeup, 1);
	return true;
}

void client_serve(struct client *client)
{
	/* One that asks without reading the replies waits, and does not fill our memory. */
	bool overfed = send_queue_flush(&client->queue, client->fd) > MAX_REPLY_BACKLOG,
	     good = true;
	struct epoll_event wanted = { 0 };
	struct control_error error = CONTROL_ERROR_INIT;
	size_t left;

	if (!overfed)
		good = advance(client, &error);
	if (client->fd < 0)
		return;
	if (!good)
		send_queue_add(&client->queue, CONTROL_ERROR, &error, sizeof(error));
	left = send_queue_flush(&client->queue, client->fd);
	if (!good || left == SIZE_MAX) {
		hang_up(client);
		return;
	}
	wanted.events = (left ? EPOLLOUT : 0) |
			(left > MAX_REPLY_BACKLOG || client->awaited_generation ? 0 : EPOLLIN);
	if (wanted.events != client->polled)
		epoll_ctl(client->epoll, EPOLL_CTL_MOD, client->fd, &wanted);
	client->polled = wanted.events;
}

bool client_is_finished(const struct client *client)
{
	return client->fd < 0 && monitor_vm_has_reached(client->vm, client->awaited_generation);
}

void client_announce_hold(struct client *client)
{
	if (client->greeted)
		send_queue_add(&client->queue, CONTROL_HELD, &client->vm->note,
			       sizeof(client->vm->note));
}

void client_announce_end(struct client *client, int64_t deadline_ns)
{
	struct pollfd room = { .fd = client->fd, .events = POLLOUT };
	struct control_error error = CONTROL_ERROR_INIT;
	int patience_ms = END_PATIENCE_MS;

	if (client->measurement.census) {
		patience_ms = CENSUS_END_SECONDS * 1000;
		deadline_ns += patience_ms * INT64_C(1000000);
	}
	if (!client->measurement.context)
		send_queue_add(&client->queue, CONTROL_END, NULL, 0);
	else if (!measurement_send_counts(&client->measurement, CONTROL_END, &error))
		send_queue_add(&client->queue, CONTROL_ERROR, &error, sizeof(error));
	while (clock_ns(CLOCK_MONOTONIC) < deadline_ns && poll(&room, 1, patience_ms)) {
		size_t left = send_queue_flush(&client->queue, client->fd);

		if (!left || left == SIZE_MAX)
			break;
	}
}
