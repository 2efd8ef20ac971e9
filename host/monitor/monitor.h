/* SPDX-License-Identifier: MIT */
#ifndef MONITOR_MONITOR_H
#define MONITOR_MONITOR_H

#include <pthread.h>
#include <sys/stat.h>
#include <vpmu/context.h>

#include "linux/view.h"
#include "monitor/outbox.h"

#define MAX_CLIENTS 8
/* Past this many bytes waiting, a client loses samples. */
#define MAX_BACKLOG (64u << 20)
/* Past this many, its requests wait. */
#define MAX_REPLY_BACKLOG (MAX_BACKLOG + CONTROL_MAX_PAYLOAD)

struct vpmu_monitor_cpu {
	struct vpmu_monitor *monitor;
	struct vpmu_monitor_cpu *next;
	struct vpmu_monitor_cpu_config config;
	struct vpmu_cpu *cpu;
	uint8_t fidelity[VPMU_MAX_EVENTS];
	uint64_t round; /* the latest that it has done */
	uint64_t task; /* that its events count for, according to the latest probe */
};

union request {
	struct control_hello hello;
	struct control_read read;
	struct linux_layout layout;
	struct control_start start;
};

struct client {
	struct vpmu_monitor *monitor;
	int fd; /* -1 once it has gone, until the vCPUs have let go of its context */
	uint32_t polled;
	uint64_t number; /* in the order of arrival */
	bool greeted;

	struct control_header header;
	union request request;
	size_t received;
	uint64_t awaited_round; /* 0 unless the reply waits for the vCPUs */

	/* What a vCPU found out for it. */
	bool errand_done;
	uint64_t anchor;

	bool described;
	struct linux_layout layout;

	struct control_start start;
	struct vpmu_context *context; /* from its start on */
	bool stopped;
	uint64_t started_ns;
	bool failed;
	struct control_error failure;

	/* vCPUs take this to add samples. It guards the outbox and the sampler. */
	pthread_mutex_t lock;
	struct outbox outbox;
	struct sampler *sampler;
};

/* Take its lock before a client's. */
struct vpmu_monitor {
	struct vpmu_monitor_config config;
	const struct view_ops *view_ops;
	struct vpmu_machine *machine;
	int epoll, wakeup, timer, listener;
	bool ticking;
	char *path;
	struct stat socket_file;

	pthread_mutex_t lock;
	struct vpmu_monitor_cpu *cpus;
	unsigned int cpus_ever; /* one more than the highest index */
	struct client *clients[MAX_CLIENTS];
	uint64_t arrivals;
	uint64_t round; /* a change is in force once every vCPU has done the round that followed it
			 */
	uint64_t now_ns; /* the guest's clock at the latest update */

	bool held;
	unsigned int held_cpu;
	uint64_t note;
	/* These are set once, during a hold. */
	bool probing;
	struct linux_layout probed;
};

/* cpu.c */
/* Has every vCPU update, and returns the number of that round. */
uint64_t start_round(struct vpmu_monitor *monitor);
bool round_is_done(const struct vpmu_monitor *monitor, uint64_t round);
bool view_from(const struct vpmu_monitor_cpu *cpu, const struct linux_layout *layout,
	       struct view *view);

/* client.c: all with the monitor's lock. */
struct client *client_new(struct vpmu_monitor *monitor, int fd);
void client_free(struct client *client);
/* Reads and answers what it can. */
void client_serve(struct client *client);
void client_send(struct client *client, enum control_type type, const void *payload, size_t size);
/* Returns how many bytes still wait, or SIZE_MAX if they never will be sent. */
size_t client_flush(struct client *client);
/* On a vCPU's thread: does the part of a request that needs one. */
void client_run_errand(struct client *client, const struct vpmu_monitor_cpu *cpu);

/* measurement.c */
bool measurement_start(struct client *client, struct control_error *error);
/* Fails if a vCPU could not count all that it should. */
bool measurement_check(struct client *client, struct control_error *error);
/* On a vCPU's thread, after its update: if the context has just failed, finds out why. */
void measurement_diagnose(struct client *client, const struct vpmu_monitor_cpu *cpu);
bool measurement_send_counts(struct client *client, enum control_type type,
			     struct control_error *error);

/* listener.c */
void listener_close(struct vpmu_monitor *monitor);

#endif
