/* SPDX-License-Identifier: MIT */
/* Measures a guest from a thread of its own, which lasts until QEMU has gone. */
#ifndef VM_OBSERVER_H
#define VM_OBSERVER_H

#include "vm/qmp.h"

struct vm_observer {
	/* Runs on that thread. If it returns false, the guest is stopped. */
	bool (*observe)(void *opaque);
	void *opaque;
	bool needs_symbols; /* from a command's guest */

	int control; /* the control socket, connected */
	int failure; /* readable once observe() has returned false */
	const struct qmp *paused; /* the VM, if it waits for observer_start_guest(); or NULL */
	GThread *thread;
};

/* For observe(): lets an image start. A command is held through the control socket instead. */
void observer_start_guest(const struct vm_observer *observer);

/* The rest are for whoever runs QEMU. The first returns QEMU's end of the socket, or -1. */
int observer_connect(struct vm_observer *observer, GError **error);
void observer_start(struct vm_observer *observer);
/* When QEMU has gone. Returns false if observe() did. */
bool observer_finish(struct vm_observer *observer);

#endif
