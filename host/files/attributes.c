// SPDX-License-Identifier: MIT
#include <linux/xattr.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>
#include "files/attributes.h"
#include "files/leases.h"

static int reply_attributes(struct request *request, bool for_data)
{
	struct fuse_attr_out out;
	struct statx status;
	int error = node_status(nodes_of(request), request->node, &status);

	if (error)
		return error;
	out = lease_attributes(request->server, request->node, &status, for_data);
	reply_add(request, &out, sizeof(out));
	return 0;
}

int serve_getattr(struct request *request)
{
	if (S_ISDIR(request->node->type))
		note_directory_use(request->server, request->node);
	return reply_attributes(request, request->in.getattr.getattr_flags & FUSE_GETATTR_FH);
}

/* The host does this by itself, unless vpmu is root's. */
void drop_privilege_bits(int fd)
{
	struct statx status;
	mode_t bits;

	if (status_at(fd, "", &status) || !S_ISREG(status.stx_mode))
		return;
	bits = status.stx_mode & S_IXGRP ? S_ISUID | S_ISGID : S_ISUID;
	if (status.stx_mode & bits)
		chmod(fd_path(fd).text, status.stx_mode & ALLPERMS & ~bits);
}

/* A descriptor that is open for writing may truncate a file whose mode no longer allows it. */
static int set_size(const struct request *request, int fd)
{
	const struct fuse_setattr_in *in = &request->in.setattr;
	const struct handle *handle =
		in->valid & FATTR_FH ? handle_by_id(nodes_of(request), in->fh) : NULL;
	int error;

	if (!S_ISREG(request->node->type))
		return -EINVAL;
	error = outcome(handle && handle->node == request->node ?
				ftruncate(handle->fd, (off_t)in->size) :
				truncate(fd_path(fd).text, (off_t)in->size));
	if (!error && in->valid & FATTR_KILL_SUIDGID)
		drop_privilege_bits(fd);
	return error;
}

static struct timespec time_to_set(bool given, bool now, uint64_t seconds, uint32_t nanoseconds)
{
	if (!given || now)
		return (struct timespec){ .tv_nsec = given ? UTIME_NOW : UTIME_OMIT };
	return (struct timespec){ (time_t)seconds, nanoseconds };
}

static int set_times(const struct fuse_setattr_in *in, int fd)
{
	struct timespec times[] = {
		time_to_set(in->valid & FATTR_ATIME, in->valid & FATTR_ATIME_NOW, in->atime,
			    in->atimensec),
		time_to_set(in->valid & FATTR_MTIME, in->valid & FATTR_MTIME_NOW, in->mtime,
			    in->mtimensec),
	};

	return outcome(utimensat(AT_FDCWD, fd_path(fd).text, times, 0));
}

/* In a neutral run the guest's user stands for whoever owns the file. */
static uint32_t id_to_set(const struct file_server *server, bool given, uint32_t id)
{
	return given && !(server->neutral && id == server->config.owner) ? id : (uint32_t)-1;
}

int serve_setattr(struct request *request)
{
	const struct fuse_setattr_in *in = &request->in.setattr;
	int fd = node_fd(nodes_of(request), request->node);
	int error = MIN(fd, 0);
	/* truncate() sets the time too, and unlike utimensat() it needs no owner for that. */
	bool truncating_now = in->valid & FATTR_SIZE && in->valid & FATTR_MTIME_NOW;

	/* Linux sends chown(-1, -1), which drops the privilege bits, as no change at all. */
	if (!error && (in->valid & (FATTR_UID | FATTR_GID) || !in->valid))
		error = outcome(fchownat(fd, "",
					 id_to_set(request->server, in->valid & FATTR_UID, in->uid),
					 id_to_set(request->server, in->valid & FATTR_GID, in->gid),
					 AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW));
	if (!error && in->valid & FATTR_MODE)
		error = S_ISLNK(request->node->type) ?
				-EOPNOTSUPP :
				outcome(chmod(fd_path(fd).text, in->mode & ALLPERMS));
	if (!error && in->valid & FATTR_SIZE)
		error = set_size(request, fd);
	if (!error && in->valid & (FATTR_ATIME | FATTR_MTIME) && !truncating_now)
		error = set_times(in, fd);
	if (error)
		return error;
	note_change_by_guest(request->node);
	return reply_attributes(request, false);
}

int serve_statfs(struct request *request)
{
	int fd = node_fd(nodes_of(request), request->node);
	struct fuse_statfs_out out;
	struct statvfs system;

	if (fd < 0)
		return fd;
	if (fstatvfs(fd, &system))
		return -errno;
	out = (struct fuse_statfs_out){ { .blocks = system.f_blocks,
					  .bfree = system.f_bfree,
					  .bavail = system.f_bavail,
					  .files = system.f_files,
					  .ffree = system.f_ffree,
					  .bsize = system.f_bsize,
					  .namelen = system.f_namemax,
					  .frsize = system.f_frsize } };
	reply_add(request, &out, sizeof(out));
	return 0;
}

/* Gives an attribute's value, or with no name the list. With no room, it gives only the size. */
static int read_extended(struct request *request, const char *name)
{
	size_t room = MIN(request->in.getxattr.size, XATTR_SIZE_MAX);
	int fd = node_fd(nodes_of(request), request->node);
	ssize_t size;
	char *value;
	int error;

	if (fd < 0)
		return fd;
	value = g_malloc(room);
	size = name ? getxattr(fd_path(fd).text, name, value, room) :
		      listxattr(fd_path(fd).text, value, room);
	error = outcome(size);
	if (!error && room)
		reply_add(request, value, size);
	else if (!error)
		reply_add(request, &(struct fuse_getxattr_out){ .size = size },
			  sizeof(struct fuse_getxattr_out));
	g_free(value);
	return error;
}

int serve_getxattr(struct request *request)
{
	const char *name = request->strings[0];
	int error = read_extended(request, name);

	/* Linux would deny all access for want of an answer. */
	if (error == -EOPNOTSUPP && g_str_has_prefix(name, XATTR_SYSTEM_PREFIX "posix_acl_"))
		return -ENODATA;
	return error;
}

int serve_listxattr(struct request *request)
{
	return read_extended(request, NULL);
}

int serve_setxattr(struct request *request)
{
	int fd = node_fd(nodes_of(request), request->node);

	if (fd < 0)
		return fd;
	if (request->in.setxattr.size > request->value_size)
		return -EINVAL;
	return outcome(setxattr(fd_path(fd).text, request->strings[0], request->value,
				request->in.setxattr.size, (int)request->in.setxattr.flags));
}

int serve_removexattr(struct request *request)
{
	int fd = node_fd(nodes_of(request), request->node);

	return fd < 0 ? fd : outcome(removexattr(fd_path(fd).text, request->strings[0]));
}
