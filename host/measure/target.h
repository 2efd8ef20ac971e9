/* SPDX-License-Identifier: MIT */
/* What stat, record and top measure: a command, a kernel to boot, or a running VM. */
#ifndef MEASURE_TARGET_H
#define MEASURE_TARGET_H

#include "events/events.h"
#include "measure/scope.h"
#include "profile/names/symbols.h"
#include "vm/config.h"
#include "vm/observer.h"
#include "vm/outcome.h"

/* Fails for a mistake of its own. That the VM has gone, or has refused something, is none. */
typedef bool measure_fn(void *opaque, GError **error);

struct target {
	/* To set before target_open(). Just one of the first four is given. */
	char **command;
	const char *image;
	const char *domain;
	const char *socket; /* also for a domain, once open */
	bool whole_vm; /* false for a command without -a */
	bool needs_probes; /* even so */
	uint32_t privilege;
	GPtrArray *event_lists;
	const char *default_events; /* if that is empty */
	struct vm_config config;
	struct scope scope;

	/* Once open. */
	const struct architecture *architecture;
	bool follows_tasks; /* the monitor leaves the rest out, which under KVM it cannot */
	GArray *events; /* struct event */
	guint asked_events; /* the first of those, which the lists name */

	/* For measure(). */
	struct control control;
	struct control_welcome welcome;
	uint32_t pid; /* the command's, in the guest */
	struct symbols symbols; /* the kernel's, from a command's guest; not sealed */
	bool described;
	const char *obstacle_to_chains; /* as linux_describe() gives it */
	uint64_t held_ns; /* on its CLOCK_MONOTONIC */

	/* After target_measure(). All zeros for a VM that was running already. */
	struct vm_outcome outcome;

	struct vm_observer observer;
	measure_fn *measure;
	void *opaque;
	GError *error;
};

void target_init(struct target *target);

/* Attaches to a running VM, if it is one, and parses the events. The configuration is checked. */
bool target_open(struct target *target, GError **error);

/* These two need an open target. */
bool target_add_unasked_event(struct target *target, const char *name, GError **error);
bool target_has_core(const struct target *target);

/*
 * Starts the target, and calls @measure, perhaps on another thread. A command is then held just
 * before its exec, and an image before its first instruction. If the guest never gets that far,
 * @measure is not called. If the measuring fails, a guest of ours is stopped. How the guest itself
 * fared is in @target->outcome.
 */
bool target_measure(struct target *target, bool needs_symbols, measure_fn *measure, void *opaque,
		    GError **error);

/* The rest are for measure(). */

enum vpmu_fidelity target_fidelity(const struct target *target, const struct event *event);

/* Fills in the process, and the events that are not absent. */
bool target_choose_events(struct target *target, struct control_start *start, GError **error);

/* Starts, and lets the guest go on. Returns false if the VM has gone, or has refused. */
bool target_start(struct target *target, const struct control_start *start);

/*
 * As control_wait(), but it also serves the scope's holds. If that fails, it ends the talk with the
 * error.
 */
bool target_wait(struct target *target, int timeout_ms);

/* These return a struct control_counts, or NULL if the VM has none to give. */
GBytes *target_count(struct target *target);
GBytes *target_stop(struct target *target); /* when target_wait() has failed */

#endif
