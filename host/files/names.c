// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <unistd.h>
#include "files/leases.h"
#include "files/names.h"
#include "files/neutral.h"
#include "files/refresh.h"

static int reply_entry(struct request *request, const char *name)
{
	struct fuse_entry_out entry;
	struct statx status;
	struct node *node;
	int error;

	note_directory_use(request->server, request->node);
	error = node_look_up(nodes_of(request), request->node, name, &node, &status);
	if (error)
		return error;
	entry = lease_entry(request->server, request->node, name, node, &status);
	reply_add(request, &entry, sizeof(entry));
	return 0;
}

int serve_lookup(struct request *request)
{
	const char *name = request->strings[0];
	int error = neutral_hides(request->server, request->node, name) ?
			    -ENOENT :
			    reply_entry(request, name);
	struct fuse_entry_out absence;

	if (error)
		end_open_attempt(request);
	/* On any other error, Linux would drop the name and all that is mounted below it. */
	if (error == -EMFILE || error == -ENFILE)
		return -ENOMEM;
	/* A new file in a writable directory shows at once. */
	if (error != -ENOENT || request->node->zone == ZONE_WRITABLE)
		return error;
	absence = lease_absence();
	reply_add(request, &absence, sizeof(absence));
	return 0;
}

int serve_forget(struct request *request)
{
	node_forget(nodes_of(request), request->node, request->in.forget.nlookup);
	return 0;
}

int serve_readlink(struct request *request)
{
	int fd = node_fd(nodes_of(request), request->node);
	char target[PATH_MAX];
	ssize_t length;

	if (fd < 0)
		return fd;
	length = readlinkat(fd, "", target, sizeof(target));
	if (length < 0)
		return -errno;
	reply_add(request, target, length);
	return 0;
}

void hand_over(const struct request *request, int fd, const char *name)
{
	bool group_is_inherited = request->node->cached.attributes.mode & S_ISGID;
	uid_t user = request->header.uid;
	gid_t group = request->header.gid;

	if (!request->server->neutral && (user != geteuid() || group != getegid()))
		(void)!fchownat(fd, name, user, group_is_inherited ? (gid_t)-1 : group,
				AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW);
}

/* The guest's umask has to be the host's to apply, as a default ACL overrides it. */
static int make(struct request *request, int fd)
{
	const char *name = request->strings[0];
	const struct fuse_mknod_in *file = &request->in.mknod;
	const struct fuse_mkdir_in *directory = &request->in.mkdir;
	bool is_directory = request->header.opcode == FUSE_MKDIR;
	mode_t mask;
	int error;

	if (neutral_hides(request->server, request->node, name))
		return -EACCES;
	if (request->header.opcode == FUSE_SYMLINK)
		return outcome(symlinkat(request->strings[1], fd, name));
	mask = umask(is_directory ? directory->umask : file->umask);
	error = outcome(is_directory ? mkdirat(fd, name, directory->mode & ALLPERMS) :
				       mknodat(fd, name, file->mode, file->rdev));
	umask(mask);
	return error;
}

int serve_make(struct request *request)
{
	int fd = node_fd(nodes_of(request), request->node);
	int error = fd < 0 ? fd : make(request, fd);

	if (error)
		return error;
	note_change_by_guest(request->node);
	hand_over(request, fd, request->strings[0]);
	return reply_entry(request, request->strings[0]);
}

int serve_link(struct request *request)
{
	struct node *file = node_named(request, request->in.link.oldnodeid);
	int source, directory;

	if (!file)
		return -ESTALE;
	/* The new name would be a way to write it. */
	if (file->zone != ZONE_WRITABLE || file->view != request->node->view)
		return -EXDEV;
	if (S_ISDIR(file->type))
		return -EPERM;
	source = node_fd(nodes_of(request), file);
	directory = node_fd(nodes_of(request), request->node);
	if (source < 0 || directory < 0)
		return MIN(source, directory);
	if (linkat(AT_FDCWD, fd_path(source).text, directory, request->strings[0],
		   AT_SYMLINK_FOLLOW))
		return -errno;
	note_change_by_guest(request->node);
	return reply_entry(request, request->strings[0]);
}

/* With its descriptor, which is all that will lead to it once the name is gone. */
static struct node *doomed_at(struct nodes *nodes, struct node *directory, const char *name)
{
	struct node *node = node_at(nodes, directory, name);

	if (node)
		node_fd(nodes, node);
	return node;
}

int serve_unlink(struct request *request)
{
	struct nodes *nodes = nodes_of(request);
	const char *name = request->strings[0];
	struct node *node = doomed_at(nodes, request->node, name);
	int fd = node_fd(nodes, request->node);

	if (fd < 0)
		return fd;
	if (unlinkat(fd, name, request->header.opcode == FUSE_RMDIR ? AT_REMOVEDIR : 0))
		return -errno;
	note_change_by_guest(request->node);
	watch_set_name(request->node->cached.watch, name, 0);
	if (node)
		node_unlinked(nodes, node, request->node, name);
	return 0;
}

static int rename_on_host(const struct request *request, struct node *to)
{
	int target = node_fd(nodes_of(request), to), source, error;

	if (target < 0)
		return target;
	/* Finding the other directory may open, and so close, any number of descriptors. */
	target = fcntl(target, F_DUPFD_CLOEXEC, 0);
	if (target < 0)
		return -errno;
	source = node_fd(nodes_of(request), request->node);
	error = source < 0 ? source :
			     outcome(renameat2(source, request->strings[0], target,
					       request->strings[1], request->in.rename.flags));
	close(target);
	return error;
}

static void move_leases(const struct request *request, struct node *to, const struct node *moved,
			const struct node *replaced)
{
	const char *old_name = request->strings[0], *new_name = request->strings[1];
	bool old_watched = watch_get_name(request->node->cached.watch, old_name);
	bool new_watched = watch_get_name(to->cached.watch, new_name);

	if (request->in.rename.flags & RENAME_EXCHANGE)
		lease_moved(request->server, request->node, old_name, replaced, new_watched);
	else
		watch_set_name(request->node->cached.watch, old_name, 0);
	lease_moved(request->server, to, new_name, moved, old_watched);
}

int serve_rename(struct request *request)
{
	struct nodes *nodes = nodes_of(request);
	struct node *from = request->node, *to = node_named(request, request->in.rename.newdir);
	const char *old_name = request->strings[0], *new_name = request->strings[1];
	struct node *moved, *replaced;
	int error;

	if (!to)
		return -ESTALE;
	if (to->zone != ZONE_WRITABLE)
		return -EROFS;
	if (to->view != from->view)
		return -EXDEV;
	moved = node_at(nodes, from, old_name);
	replaced = doomed_at(nodes, to, new_name);
	error = rename_on_host(request, to);
	if (error || (moved && moved == replaced))
		return error;
	note_change_by_guest(from);
	note_change_by_guest(to);
	move_leases(request, to, moved, replaced);
	if (replaced && request->in.rename.flags & RENAME_EXCHANGE)
		node_move(nodes, replaced, from, old_name);
	else if (replaced)
		node_unlinked(nodes, replaced, to, new_name);
	if (moved)
		node_move(nodes, moved, to, new_name);
	return 0;
}
