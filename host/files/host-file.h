/* SPDX-License-Identifier: MIT */
/* Small things to ask of a file on the host. An int that is negative is an errno. */
#ifndef FILES_HOST_FILE_H
#define FILES_HOST_FILE_H

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* Of a name in a directory, or with "" of the descriptor's own file. */
static inline int status_at(int fd, const char *name, struct statx *status)
{
	int flags = AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT;

	return statx(fd, name, flags, STATX_BASIC_STATS | STATX_BTIME, status) ? -errno : 0;
}

/* Returns an O_PATH descriptor. */
static inline int open_with_status(int directory, const char *name, int flags, struct statx *status)
{
	int fd = openat(directory, name, flags | O_PATH | O_CLOEXEC), error;

	if (fd < 0)
		return -errno;
	error = status_at(fd, "", status);
	if (error)
		close(fd);
	return error ?: fd;
}

struct fd_path {
	char text[32];
};

/* For calls that take no O_PATH descriptor. It leads to that very file, even to a link. */
static inline struct fd_path fd_path(int fd)
{
	struct fd_path path;

	snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", fd);
	return path;
}

static inline dev_t device_of(const struct statx *status)
{
	return makedev(status->stx_dev_major, status->stx_dev_minor);
}

static inline int64_t nanoseconds(struct statx_timestamp time)
{
	/* Times that are centuries away wrap round, and still compare as different. */
	return (int64_t)((uint64_t)time.tv_sec * 1000000000 + time.tv_nsec);
}

#endif
