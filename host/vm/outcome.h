/* SPDX-License-Identifier: MIT */
/* How a guest's run has ended. */
#ifndef VM_OUTCOME_H
#define VM_OUTCOME_H

#include <glib.h>
#include <stdbool.h>
#include <sys/wait.h>
#include "agent/protocol.h"

/* The wait status when vpmu, QEMU or the guest's kernel has failed. */
#define STATUS_FAILED W_EXITCODE(EXIT_VPMU_FAILED, 0)

struct vm_outcome {
	int status; /* a wait status, for vpmu to end with */
	GError *error; /* why that is STATUS_FAILED; NULL if a remark or QEMU itself has said why */
	bool guest_failed; /* as opposed to its command */
	bool not_executed; /* the guest could not be started, or the command's exec failed */
	uint64_t idle_ns; /* of a neutral run's guest, while the command ran */

	/* The kernel's symbols as the guest's perf cached them, or NULL. */
	GBytes *kallsyms;
	char build_id[BUILD_ID_DIGITS + 1];
	GBytes *perf_maps; /* each a struct perf_map_part and its text; or NULL */
	GBytes *results; /* the files that the configuration names, or NULL */
	GBytes *programs; /* the ELF files that a neutral run opened, as paths that end in NUL */
};

/* Lacks only its error. */
#define VM_NOT_STARTED \
	((struct vm_outcome){ .status = STATUS_FAILED, .guest_failed = true, .not_executed = true })

#endif
