/* SPDX-License-Identifier: MIT */
/*
 * A cache of Linux guests that have booted and wait for their job. None has mounted a share, and
 * so none holds any of the host's files.
 */
#ifndef VM_SNAPSHOT_H
#define VM_SNAPSHOT_H

#include "vm/kernel.h"
#include "vm/qemu.h"

struct snapshot {
	char *path;
	bool resumed;
	/* If it is still to be taken. */
	char *partial_path;
	int file; /* QEMU's descriptor for it */
};

/*
 * Has QEMU resume this guest's snapshot, or else prepares to take one. Returns NULL if the guest
 * must boot in the plain way. The machine has @views devices besides those that all have.
 */
struct snapshot *snapshot_prepare(struct qemu *qemu, const struct kernel *kernel,
				  unsigned int views);

/* When a guest that was not resumed has paused. It runs on, whether or not this succeeds. */
void snapshot_take(struct snapshot *snapshot, struct qmp *qmp);

/* For one that did not resume. The next run takes another. */
void snapshot_discard(const struct snapshot *snapshot);

void snapshot_free(struct snapshot *snapshot);

#endif
