/* SPDX-License-Identifier: MIT */
/* A QEMU process, which never outlives vpmu. */
#ifndef VM_QEMU_H
#define VM_QEMU_H

#include <poll.h>
#include <signal.h>
#include "vm/log.h"
#include "vm/vm.h"

#define QEMU_POLL_FDS 2

struct qemu {
	GPtrArray *args;
	GArray *inherited; /* descriptors */
	const struct vm_config *config;
	pid_t pid; /* 0 once it has ended */
	int status;
	bool stopped_by_us;
	bool hung; /* for the caller to set, when it gives the guest up */
	bool aborted; /* we got SIGABRT, which is how others give it up */
	int signals;
	sigset_t old_mask;
	struct log log;
	GThread *observing; /* or NULL */
};

/* Adds an option and its value to a command line. */
void qemu_option(GPtrArray *args, const char *option, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Makes text safe as a value in a comma-separated option. */
char *qemu_escape(const char *text);

/* Starts a command line in @qemu->args. The configuration's own arguments will come last. */
void qemu_init(struct qemu *qemu, const struct vm_config *config);
/* Has QEMU boot the image with the configuration's kernel arguments. Exits if it is no kernel. */
void qemu_load_image(struct qemu *qemu, const char *image);
/* Hands a descriptor over to QEMU, where it has the same number. */
void qemu_inherit(struct qemu *qemu, int fd);
/* Adds a character device, and returns its other end, which is non-blocking. */
int qemu_add_channel(struct qemu *qemu, const char *id);

/*
 * QEMU gets our stdin and stdout only if @with_stdio. From here to qemu_free(), the signals that
 * would end vpmu, SIGABRT and SIGWINCH come from qemu_dispatch() instead.
 */
void qemu_start(struct qemu *qemu, bool with_stdio);

/* Call these before and after poll(), on QEMU_POLL_FDS entries. Returns a signal, or 0. */
void qemu_prepare(const struct qemu *qemu, struct pollfd *fds);
int qemu_dispatch(struct qemu *qemu, const struct pollfd *fds);

/*
 * Ends QEMU, unless it has ended already, and waits for that. Returns a signal that came meanwhile
 * and would have ended vpmu, or 0. Of a guest that was given up, it first shows the vCPUs'
 * registers and QEMU's stacks.
 */
int qemu_stop(struct qemu *qemu);
/* After qemu_stop(): if QEMU failed or somebody else ended it, says so and returns true. */
bool qemu_report_failure(const struct qemu *qemu);
void qemu_free(struct qemu *qemu);

#endif
