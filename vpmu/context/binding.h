/* SPDX-License-Identifier: MIT */
/* One context on one vCPU. It belongs to that vCPU's thread. */
#ifndef VPMU_CONTEXT_BINDING_H
#define VPMU_CONTEXT_BINDING_H

#include "context/context.h"

#define NO_CHANNEL (-1)
#define NO_SET (-1)

struct vpmu_cpu {
	struct vpmu_cpu_config config;
	struct vpmu_machine *machine;
	unsigned int attaches_seen;
	struct vpmu_task task;
	struct binding *bindings;
};

/* The channels that feed one data register. */
struct feed {
	int channels[PARTS];
	struct counts seen;
	uint64_t software_total;
	bool overflowed; /* and that has yet to be handled */
};

struct binding {
	struct binding *next;
	struct vpmu_cpu *cpu;
	struct vpmu_context *context;

	int open_set; /* the one whose channels are open, or NO_SET */
	bool running; /* events since the last collection belong to a subject */
	uint64_t since_ns;
	uint64_t waited_ns; /* the source's total at that time */
	uint64_t due_ns; /* for a switch of sets */
	struct feed feeds[]; /* in the order of the context's pmds */
};

/* All of these need the context's lock. */

/* Takes a reference. Returns NULL, and fails the context, when out of memory. */
struct binding *binding_new(struct vpmu_cpu *cpu, struct vpmu_context *context);
/* Closes the channels and frees it. The caller drops the reference. */
void binding_free(struct binding *binding);

/* The subject that the vCPU runs, or NULL. */
struct subject *binding_subject(const struct binding *binding);

/* Credits the events so far, and handles their overflows. Drops the lock around callbacks. */
void binding_collect(struct binding *binding);

/* After a collection: sets channels and deadlines for what the context now wants of this vCPU. */
void binding_follow(struct binding *binding);

#endif
