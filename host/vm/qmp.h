/* SPDX-License-Identifier: MIT */
/* The one client of QEMU's machine protocol (QMP). */
#ifndef VM_QMP_H
#define VM_QMP_H

#include "base/json.h"

/*
 * A command's @arguments are names and texts in turn, up to a NULL. For none they may be NULL.
 * QMP_ARGUMENTS("uri", uri) makes such a list.
 */
#define QMP_ARGUMENTS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* The text of a member, or "" if there is no such member or no such object. */
const char *qmp_text(const json_object *object, const char *key);

/* For a transport of the caller's own, such as virsh. The second gives what a command returned. */
char *qmp_request(const char *command, const char *const *arguments);
json_object *qmp_result(const char *reply, GError **error);

typedef void qmp_event_fn(void *opaque, const char *name, const json_object *data);

/* A connection over a socket. */
struct qmp {
	int fd;
	bool hung_up;
	qmp_event_fn *on_event;
	void *opaque;
	GString *input;
	const char *awaited; /* the command whose reply is wanted, or NULL */
	json_object *reply;
};

/* Takes over a non-blocking socket. QEMU need not have started. */
void qmp_open(struct qmp *qmp, int fd, qmp_event_fn *on_event, void *opaque);
void qmp_close(struct qmp *qmp);

/* Reads once, without blocking. */
void qmp_read(struct qmp *qmp);
/* Reads what is left, now that QEMU has gone. */
void qmp_drain(struct qmp *qmp);

/* Waits for nothing, and ignores the reply. Any thread may call it. */
void qmp_send(const struct qmp *qmp, const char *command);

/* The monotonic time at which to give up on what QEMU starts now. */
gint64 qmp_deadline(void);

/* Waits for what the command returns. Gives up if a signal that would end vpmu is pending. */
json_object *qmp_execute(struct qmp *qmp, const char *command, const char *const *arguments,
			 GError **error);

#endif
