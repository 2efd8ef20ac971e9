/* SPDX-License-Identifier: MIT */
/* A QEMU process, which never outlives vpmu. */
#ifndef VM_QEMU_H
#define VM_QEMU_H

#include <poll.h>
#include <signal.h>
#include "vm/log.h"
#include "vm/qemu-args.h"
#include "vm/qmp.h"

/* Starts the lines that the patched QEMU means for the user. */
#define OUR_LINES "vpmu: "

/* What QMP's events have told, if there is QMP. */
struct qemu_events {
	bool guest_shut_down; /* by powering off, or through the exit device */
	bool host_signalled;
	bool paused; /* at any time */
	bool guest_panicked, watchdog_ran_out; /* and QEMU did not let the guest go on */
};

struct qemu {
	const struct vm_config *config;
	const struct architecture *architecture;
	GPtrArray *args;
	GArray *inherited; /* descriptors */
	bool boots_image; /* and so has no init to ring the doorbell */
	bool needs_qmp; /* for the caller to set. Under icount, QMP's thread takes 4% of the time */

	GPid pid; /* 0 once it has ended */
	int status;
	struct log log;
	struct qmp qmp;
	struct qemu_events events;

	int signals; /* -1 until it starts */
	sigset_t old_mask;
	bool stopped_by_us;
	bool hung; /* for the caller to set, when it gives the guest up */
	bool aborted; /* we got SIGABRT, which is how others give it up */
	bool observer_failed; /* and so the caller should stop it */
};

/*
 * Starts a command line in @qemu->args. The configuration's own arguments will come last. Even
 * after a failure, call qemu_free().
 */
bool qemu_init(struct qemu *qemu, const struct vm_config *config, GError **error);
void qemu_free(struct qemu *qemu);

/* Hands a descriptor over to QEMU, where it has the same number. Returns that. */
int qemu_inherit(struct qemu *qemu, int fd);
/* Adds a character device. Returns its other end, which is non-blocking, or -1. */
int qemu_add_channel(struct qemu *qemu, const char *id, GError **error);

/*
 * QEMU gets our stdin and stdout only if @with_stdio. From here to qemu_free(), the signals that
 * would end vpmu, SIGABRT and SIGWINCH come from qemu_poll() instead.
 */
bool qemu_start(struct qemu *qemu, bool with_stdio, GError **error);

/* As poll(), but it also looks after QEMU. Returns a signal that vpmu got, or 0. */
int qemu_poll(struct qemu *qemu, struct pollfd *fds, size_t count, int timeout_ms);

/*
 * Ends QEMU, unless it has ended already, and waits for that. Returns a signal that came meanwhile
 * and would have ended vpmu, or 0. Of a guest that was given up, it first shows the vCPUs'
 * registers and QEMU's stacks.
 */
int qemu_stop(struct qemu *qemu);

#endif
