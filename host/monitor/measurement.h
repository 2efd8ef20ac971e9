/* SPDX-License-Identifier: MIT */
/* The context that a client asks for, and its results. All of this needs the VM's lock. */
#ifndef MONITOR_MEASUREMENT_H
#define MONITOR_MEASUREMENT_H

#include "monitor/send-queue.h"
#include "monitor/vm.h"

/* Zero it, then set the first two members. */
struct measurement {
	struct monitor_vm *vm;
	struct send_queue *queue;

	bool uses_probes, described;
	struct linux_layout layout;

	struct control_start start;
	struct vpmu_context *context; /* from its start on */
	struct sampler *sampler; /* NULL if it only counts */
	struct census *census; /* NULL unless it takes one */
	struct scope *scope; /* or NULL */
	uint64_t started_ns;
	bool stopped;
};

void measurement_destroy(struct measurement *measurement);

bool measurement_describe(struct measurement *measurement, const struct linux_layout *layout,
			  struct control_error *error);
bool measurement_start(struct measurement *measurement, const struct control_start *request,
		       struct control_error *error);
/* Once the vCPUs have taken up the start. Fails if one cannot count all that it should. */
bool measurement_confirm_start(struct measurement *measurement, struct control_error *error);
bool measurement_take_entries(struct measurement *measurement, const struct control_entries *answer,
			      struct control_error *error);
void measurement_stop(struct measurement *measurement);
bool measurement_send_counts(struct measurement *measurement, enum control_type type,
			     struct control_error *error);

/* Whether it is running, and sends more than replies. */
bool measurement_is_profiling(const struct measurement *measurement);
/* Whether it is running with more events than are counted at once. */
bool measurement_takes_turns(const struct measurement *measurement);

#endif
