/* SPDX-License-Identifier: MIT */
/*
 * What the file server and the guest's init agree on, beyond FUSE. They are built together, so
 * nothing here is versioned.
 *
 * The guest gets several *views*, each of one tree of the host's. A view is a virtio-fs device and
 * a file system of its own, so that it can keep the host's inode numbers. They are not submounts
 * of one device, since Linux gives those no ACLs.
 */
#ifndef FILES_PROTOCOL_H
#define FILES_PROTOCOL_H

#include <linux/limits.h>
#include <stdint.h>
#include <sys/ioctl.h>

#define VIEW_TAG "vpmu%u"

/* The one view in which the writable directories are read-only too. */
#define READ_ONLY_VIEW 0
/* Each takes a PCI slot. */
#define MAX_VIEWS 21

/* In virtio-fs a server can only answer, so init asks for its notifications and acts on them. */
enum notify_kind {
	NOTIFY_DROP_PAGES, /* of the node */
	NOTIFY_FETCH_ATTRIBUTES, /* of the node */
	NOTIFY_LOOK_UP, /* the name, in the node */
	NOTIFY_WRITE_BACK, /* all the view's mappings */
	NOTIFY_CHECK_SIGNALS, /* of the thread, and FILES_INTERRUPT its request if it has one */
};

/*
 * Each has a thread. A lookup needs the directory's lock, whose holder may be waiting for a
 * request that waits for notifications, so it must hold up no other kind.
 */
enum notify_queue {
	QUEUE_FOR_NODES,
	QUEUE_FOR_NAMES,
	NOTIFY_QUEUES
};

struct notification {
	uint16_t kind;
	uint16_t view;
	uint32_t thread;
	uint64_t id; /* of the node or the request */
	char name[NAME_MAX + 1];
};

#define MAX_NOTIFICATIONS 14

struct notification_batch {
	uint64_t count;
	struct notification list[MAX_NOTIFICATIONS];
};

/* Root's ioctls on a view's top. Architectures differ in all but a command's type and number. */
#define FILES_IOCTL_TYPE 0xfb

/* Says that the last notifications of that queue are handled, and waits for more. */
#define FILES_NEXT_NOTIFICATIONS(queue) _IOR(FILES_IOCTL_TYPE, queue, struct notification_batch)
/* Returns when the guest can see all that the host has changed. */
#define FILES_CATCH_UP _IO(FILES_IOCTL_TYPE, 2)
/* Ends a wait for a lock. The argument is the request's id. */
#define FILES_INTERRUPT _IO(FILES_IOCTL_TYPE, 3)

struct job_part {
	uint64_t size; /* 0 at the end */
	char bytes[8000];
};

/* The next part of what init is to do. Unlike a message, it comes at a repeatable moment. */
#define FILES_READ_JOB _IOR(FILES_IOCTL_TYPE, 4, struct job_part)

#endif
