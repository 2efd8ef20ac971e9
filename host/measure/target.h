/* SPDX-License-Identifier: MIT */
/* What stat, record and top measure: a command, a kernel to boot, or a running VM. */
#ifndef MEASURE_TARGET_H
#define MEASURE_TARGET_H

#include "measure/control.h"
#include "events/events.h"
#include "cli/options.h"
#include "profile/symbols.h"

#define TARGET_USAGE "{-- COMMAND [ARG]... | --boot IMAGE | --attach SOCKET | --domain NAME}"

struct target {
	struct vm_observer observer; /* first, so that its thread can find the rest */

	/* From the command line. Just one of the first four is given. */
	char **command;
	const char *image;
	const char *domain;
	const char *socket; /* also for a domain */
	bool whole_vm; /* false for a command without -a */
	bool follows_tasks; /* the monitor leaves the rest out, which under KVM it cannot */
	uint32_t privilege;
	GPtrArray *event_lists;
	struct vm_config config;

	/* For measure(). */
	struct control control;
	struct control_welcome welcome;
	GArray *events; /* struct event */
	uint32_t pid; /* the command's, in the guest */
	struct symbols symbols; /* the kernel's, from a command's guest; not sealed */
	bool described;

	bool not_executed; /* after target_measure() */

	void (*measure)(void *opaque);
	void *opaque;
};

/*
 * Parses a subcommand's groups of options, its target and its events, which are @default_events
 * without -e. Exits after a mistake.
 */
void target_parse(struct target *target, const struct subcommand *command,
		  const struct option_group *own, const char *default_events, char **argv);

/*
 * Starts the target, and calls @measure, perhaps on another thread. A command is then held just
 * before its exec, and an image before its first instruction. If the guest never gets that far,
 * @measure is not called. Returns the target's wait status.
 */
int target_measure(struct target *target, bool needs_symbols, void (*measure)(void *opaque),
		   void *opaque);

/* The rest are for measure(). */

enum vpmu_fidelity target_fidelity(const struct target *target, const struct event *event);

/* Fills in the process and the events that are not absent, starts, and lets the guest go on. */
bool target_start(struct target *target, struct control_start *start);

/* When control_wait() has failed: returns a struct control_counts, or NULL if the VM left none. */
GBytes *target_stop(struct target *target);

/* The rows of a reply that has been checked to hold a struct control_counts. */
size_t counts_rows(GBytes *counts);

#endif
