/* SPDX-License-Identifier: MIT */
/* One client's requests, none of which is trusted. All of this needs the VM's lock. */
#ifndef MONITOR_CLIENT_H
#define MONITOR_CLIENT_H

#include "monitor/measurement.h"

union request {
	struct control_hello hello;
	struct control_read read;
	struct linux_layout layout;
	struct control_start start;
	struct control_entries entries;
};

struct client {
	struct monitor_vm *vm;
	int fd; /* -1 once it has gone, until the vCPUs have let go of its context */
	int epoll; /* that watches the descriptor */
	uint32_t polled;
	uint64_t number; /* in the order of arrival */
	bool greeted;

	struct control_header header;
	union request request;
	size_t received;
	uint64_t awaited_generation; /* 0 unless the reply waits for the vCPUs */
	bool answered; /* by a vCPU */
	uint64_t anchor; /* as a vCPU found it */

	struct send_queue queue;
	struct measurement measurement;
};

/* Returns NULL for lack of memory. @epoll must be watching @fd for input. */
struct client *client_new(struct monitor_vm *vm, int epoll, int fd, uint64_t number);
void client_free(struct client *client);

/* Reads and answers what it can. */
void client_serve(struct client *client);
/* Whether it has hung up, and no vCPU uses its context any more. */
bool client_is_finished(const struct client *client);

/* On a vCPU's thread, after its update: does what needs that thread. */
void client_run_on_cpu(struct client *client, const struct vpmu_monitor_cpu *cpu);

/* Says that the VM is held, once the client has said hello. */
void client_announce_hold(struct client *client);
/* Says that the VM is going, and waits for the client to read that, until about the deadline. */
void client_announce_end(struct client *client, int64_t deadline_ns);

#endif
