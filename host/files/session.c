// SPDX-License-Identifier: MIT
#include "files/locks.h"
#include "files/notifications.h"
#include "files/refresh.h"
#include "files/session.h"

/* That of Linux 6.1. */
#define MINOR_VERSION 37
/* Debian 12's header is too old for it. */
#define DIRECT_IO_ALLOW_MMAP (UINT64_C(1) << 36)
#define GUEST_PAGE_SIZE 4096

static const uint64_t features = FUSE_POSIX_LOCKS | FUSE_FLOCK_LOCKS | FUSE_ATOMIC_O_TRUNC |
				 FUSE_BIG_WRITES | FUSE_DONT_MASK | FUSE_POSIX_ACL |
				 FUSE_AUTO_INVAL_DATA | FUSE_DO_READDIRPLUS | FUSE_PARALLEL_DIROPS |
				 FUSE_MAX_PAGES | FUSE_CACHE_SYMLINKS | FUSE_HANDLE_KILLPRIV_V2 |
				 FUSE_INIT_EXT | DIRECT_IO_ALLOW_MMAP;

int serve_init(struct request *request)
{
	const struct fuse_init_in *in = &request->in.init;
	struct fuse_init_out out;
	uint64_t agreed;

	if (in->major != FUSE_KERNEL_VERSION)
		return -EPROTO;
	if (in->flags & FUSE_INIT_EXT)
		request_take(request, &request->in.init.flags2, sizeof(in->flags2));
	agreed = features & (in->flags | (uint64_t)in->flags2 << 32);
	/* Whether two writes leave the same time is down to the host's clock. */
	if (request->server->config.repeatable)
		agreed &= ~(uint64_t)FUSE_AUTO_INVAL_DATA;
	request->server->direct_io_minds_pages = agreed & DIRECT_IO_ALLOW_MMAP;
	out = (struct fuse_init_out){
		.major = FUSE_KERNEL_VERSION,
		.minor = MINOR_VERSION,
		.max_readahead = in->max_readahead,
		.flags = agreed,
		.flags2 = agreed >> 32,
		.max_write = MAX_TRANSFER,
		.max_pages = MAX_TRANSFER / GUEST_PAGE_SIZE,
		.time_gran = 1,
	};
	reply_add(request, &out, sizeof(out));
	return 0;
}

int serve_destroy(struct request *request G_GNUC_UNUSED)
{
	return 0;
}

static int serve_job(struct request *request)
{
	struct job_part part;
	ssize_t size = read(request->server->config.job, part.bytes, sizeof(part.bytes));

	if (size < 0)
		return -errno;
	part.size = size;
	reply_add(request, &(struct fuse_ioctl_out){ 0 }, sizeof(struct fuse_ioctl_out));
	reply_add(request, &part, sizeof(part.size) + size);
	return 0;
}

int serve_ioctl(struct request *request)
{
	int result;

	if (_IOC_TYPE(request->in.ioctl.cmd) != FILES_IOCTL_TYPE || request->header.uid ||
	    request->header.nodeid != FUSE_ROOT_ID)
		return -ENOTTY;
	switch (_IOC_NR(request->in.ioctl.cmd)) {
	case _IOC_NR(FILES_NEXT_NOTIFICATIONS(QUEUE_FOR_NODES)):
		return serve_next_notifications(request, QUEUE_FOR_NODES);
	case _IOC_NR(FILES_NEXT_NOTIFICATIONS(QUEUE_FOR_NAMES)):
		return serve_next_notifications(request, QUEUE_FOR_NAMES);
	case _IOC_NR(FILES_READ_JOB):
		return serve_job(request);
	case _IOC_NR(FILES_CATCH_UP):
		result = await_host_changes(request, NULL);
		break;
	case _IOC_NR(FILES_INTERRUPT):
		result = interrupt_wait(request->server, request->in.ioctl.arg);
		break;
	default:
		return -ENOTTY;
	}
	if (!result)
		reply_add(request, &(struct fuse_ioctl_out){ 0 }, sizeof(struct fuse_ioctl_out));
	return result;
}
