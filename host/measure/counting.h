/* SPDX-License-Identifier: MIT */
/* Counts a target's events, in all or by intervals. */
#ifndef MEASURE_COUNTING_H
#define MEASURE_COUNTING_H

#include "measure/target.h"

struct counting {
	struct target target;
	bool split; /* by user, kernel and interrupt */
	int interval_ms; /* 0 for none */
	/* Gets the end of each whole interval, on the thread that measures. */
	bool (*on_interval)(void *opaque, GError **error);
	void *opaque;

	bool started;
	bool complete; /* the latest counts are the VM's last */
	size_t counted_events; /* those that are not absent */
	GBytes *previous, *latest; /* struct control_counts, or NULL */
	struct guest_files files; /* for a scope */
	const struct region *region; /* that the counts are of, or NULL for all */
};

/* The measure_fn, whose argument is a struct counting. */
bool counting_measure(void *opaque, GError **error);

/* The rest are about the latest counts. */

/* Goes to a region of the scope, from 0. With no scope, all is one. Fails past the last. */
bool counting_select(struct counting *counting, guint index);

double counting_seconds(const struct counting *counting);
size_t counting_cpus(const struct counting *counting);

/* What an event has gained in the latest interval, on a vCPU or on VPMU_ALL_CPUS. 0 if absent. */
struct control_count counting_row(const struct counting *counting, guint event, int32_t cpu);
/* The same since the start, on all vCPUs. */
struct control_count counting_total(const struct counting *counting, guint event);

#endif
