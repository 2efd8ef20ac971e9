/* SPDX-License-Identifier: MIT */
#ifndef VM_ABSENT_EVENTS_H
#define VM_ABSENT_EVENTS_H

#include "vm/kernel.h"
#include "vm/qemu.h"

/* Has init make perf_event_open() fail for them. This is for the job that the guest boots with. */
bool job_refuse_absent_events(GString *job, const struct vm_config *config,
			      const struct kernel *kernel, GError **error);

/* When QEMU has gone: fails if the command may have read a wrong count. */
bool check_counts(const struct qemu *qemu, GError **error);

#endif
