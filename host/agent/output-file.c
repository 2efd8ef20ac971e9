// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>
#include "agent/fail.h"
#include "agent/job.h"
#include "agent/output-file.h"
#include "agent/protocol.h"
#include "agent/system.h"

#define PATH "/dev/vpmu-stdout"
#define MAX_WRITE 131072
#define FOR_EVER UINT32_MAX

struct request {
	struct fuse_in_header head;
	union {
		struct fuse_init_in init;
		struct fuse_setattr_in change;
		struct {
			struct fuse_write_in write;
			char bytes[MAX_WRITE];
		};
	};
};

static int device, sink = -1;
static struct fuse_attr_out attributes = {
	.attr_valid = FOR_EVER,
	.attr = { .ino = FUSE_ROOT_ID, .mode = S_IFREG | 0600, .nlink = 1 },
};

static void reply(const struct request *request, int error, void *body, size_t size)
{
	struct fuse_out_header head = { sizeof(head) + size, -error, request->head.unique };

	/* It fails only if the process has gone. */
	(void)!writev(device, (struct iovec[]){ { &head, sizeof(head) }, { body, size } }, 2);
}

static void agree(const struct request *request)
{
	struct fuse_init_out terms = { .major = FUSE_KERNEL_VERSION,
				       .minor = FUSE_KERNEL_MINOR_VERSION,
				       .flags = FUSE_ATOMIC_O_TRUNC | FUSE_BIG_WRITES,
				       .max_write = MAX_WRITE };

	reply(request, 0, &terms, sizeof(terms));
}

static void pass_on(const struct request *request)
{
	ssize_t written = write(sink, request->bytes, request->write.size);
	struct fuse_write_out result = { .size = written };

	/* The host could not write, and says why. */
	if (written < 0)
		reply(request, EIO, NULL, 0);
	else
		reply(request, 0, &result, sizeof(result));
}

static void answer(const struct request *request)
{
	/*
	 * An attempt to seek fails, as it must where offsets are ignored. A flush would have init's
	 * own close() wait for a write, which waits for init to empty the pipe.
	 */
	static struct fuse_open_out stream = { .open_flags = FOPEN_DIRECT_IO | FOPEN_STREAM |
							     FOPEN_NOFLUSH };

	switch (request->head.opcode) {
	case FUSE_INIT:
		agree(request);
		break;
	case FUSE_OPEN:
		reply(request, 0, &stream, sizeof(stream));
		break;
	case FUSE_WRITE:
		pass_on(request);
		break;
	case FUSE_SETATTR:
		if (request->change.valid & FATTR_SIZE && request->change.size)
			reply(request, EINVAL, NULL, 0);
		else
			reply(request, 0, &attributes, sizeof(attributes));
		break;
	case FUSE_GETATTR:
		reply(request, 0, &attributes, sizeof(attributes));
		break;
	case FUSE_STATFS:
		reply(request, 0, &(struct fuse_statfs_out){ 0 }, sizeof(struct fuse_statfs_out));
		break;
	case FUSE_READ:
	case FUSE_RELEASE:
		reply(request, 0, NULL, 0);
		break;
	case FUSE_IOCTL:
		reply(request, ENOTTY, NULL, 0);
		break;
	default:
		reply(request, ENOSYS, NULL, 0);
	}
}

static void *serve(void *unused)
{
	static struct request request;

	while (read(device, &request, sizeof(request)) > 0)
		answer(&request);
	return unused;
}

int open_output_file(int pipe)
{
	char options[128];

	sink = pipe;
	attributes.attr.uid = job_number(JOB_UID);
	attributes.attr.gid = job_number(JOB_GID);
	attributes.attr.mtime = attributes.attr.ctime = attributes.attr.atime = time(NULL);
	device = must(open("/dev/fuse", O_RDWR | O_CLOEXEC), "open /dev/fuse");
	snprintf(options, sizeof(options), "fd=%d,rootmode=%o,user_id=0,group_id=0,allow_other",
		 device, S_IFREG);
	must(mknod(PATH, S_IFREG, 0), "make " PATH);
	must(mount("vpmu", PATH, "fuse", 0, options), "mount " PATH);
	start_thread(serve, NULL);
	return must(open(PATH, O_WRONLY), "open " PATH);
}

void end_output_file(void)
{
	if (sink >= 0)
		close(sink);
}
