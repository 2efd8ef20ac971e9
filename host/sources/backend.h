/* SPDX-License-Identifier: MIT */
/* The state that the host's sources share, and the operations in which they differ. */
#ifndef VPMU_SOURCES_BACKEND_H
#define VPMU_SOURCES_BACKEND_H

#include <pthread.h>
#include <sys/types.h>
#include <vpmu/host-source.h>

#include "sources/clocks.h"
#include "sources/filter.h"

#define MAX_CHANNELS 32
#define MAX_MESSAGES 64

#define NO_METER (-1)
#define NO_DEADLINE UINT64_MAX

/* A request has events, or else a raw code. */
struct request {
	uint64_t events;
	uint64_t raw_code;
	uint32_t privilege;
	bool yields; /* its counter, to the guest */
};

/* Its total is its meter's reading plus @offset. Channels that count alike share a meter. */
struct channel {
	vpmu_deadline_fn *due; /* NULL if the channel is free */
	void *cookie;
	struct request request;
	int meter; /* NO_METER if its filter matches nothing */
	uint64_t offset;
	uint64_t shown; /* the highest total that its user has seen */
	uint64_t deadline;
	bool fell_short;
};

/* One kind of source. Its own struct starts with a struct vpmu_host_source. */
struct backend {
	enum vpmu_host_source_kind kind;
	enum vpmu_fidelity fidelity;
	size_t size;

	bool (*init)(struct vpmu_host_source *source, struct vpmu_error *error);
	void (*destroy)(struct vpmu_host_source *source);
	bool (*can_count)(struct vpmu_host_source *source, uint64_t events);

	/* Returns a meter's number, or a negative errno. */
	int (*get_meter)(struct vpmu_host_source *source, const struct request *request);
	/* Optional. */
	void (*put_meter)(struct vpmu_host_source *source, int meter,
			  const struct request *request);
	uint64_t (*read_meter)(struct vpmu_host_source *source, int meter);

	void (*before_run)(struct vpmu_host_source *source);
	/* Returns whether a deadline may have passed. */
	bool (*after_run)(struct vpmu_host_source *source);

	/* Optional. The guest will go on in that mode; or its RDPMC there was a #GP, in this run.
	 */
	void (*expect_entry)(struct vpmu_host_source *source, bool user);
	void (*discount_fault)(struct vpmu_host_source *source, bool user);
};

struct vpmu_host_source {
	struct vpmu_host_source_config config;
	const struct backend *backend;
	struct event_filter filter;
	uint32_t privileges; /* that it may count in */

	pid_t tid; /* the vCPU's; 0 until it first runs */
	pthread_t thread;

	struct channel channels[MAX_CHANNELS];
	uint32_t open, armed; /* a bit for each channel */
	unsigned int physical_counters;
	uint32_t deadlines_moved; /* a bit for each such meter; for the backend to clear */

	char *said[MAX_MESSAGES];
	bool spoilt;
};

#endif
