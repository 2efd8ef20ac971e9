// SPDX-License-Identifier: MIT
#include <dirent.h>
#include <string.h>
#include <unistd.h>
#include "files/leases.h"
#include "files/listing.h"

#define MAX_LISTING 65536

/* A node id of 0 leaves the guest to look the name up for itself. */
static struct fuse_entry_out entry_for(struct request *request, const char *name)
{
	struct statx status;
	struct node *node;

	if (!strcmp(name, ".") || !strcmp(name, "..") ||
	    status_at(request->handle->fd, name, &status) ||
	    node_note(nodes_of(request), request->node, name, &status, &node))
		return (struct fuse_entry_out){ 0 };
	return lease_entry(request->server, request->node, name, node, &status);
}

/* What is above a view is not the guest's to see, so its top is its own parent, as a root is. */
static uint64_t inode_for(const struct request *request, const struct dirent64 *found)
{
	const struct nodes *nodes = nodes_of(request);
	const struct node *directory = request->node;
	bool above = node_is_top(nodes, directory) && !strcmp(found->d_name, "..");

	return node_inode_number(nodes, directory, above ? directory->inode : found->d_ino);
}

/* Returns false if there is no room for it. */
static bool add_entry(struct request *request, const struct dirent64 *found, size_t room)
{
	static const char padding[sizeof(uint64_t)];
	bool plus = request->header.opcode == FUSE_READDIRPLUS;
	struct fuse_dirent name = {
		.ino = inode_for(request, found),
		.off = found->d_off,
		.namelen = strlen(found->d_name),
		.type = found->d_type,
	};
	size_t size = FUSE_DIRENT_SIZE(&name);

	if (request->reply_size + size + (plus ? sizeof(struct fuse_entry_out) : 0) > room)
		return false;
	if (plus) {
		struct fuse_entry_out entry = entry_for(request, found->d_name);

		reply_add(request, &entry, sizeof(entry));
	}
	reply_add(request, &name, FUSE_NAME_OFFSET);
	reply_add(request, found->d_name, name.namelen);
	reply_add(request, padding, size - FUSE_NAME_OFFSET - name.namelen);
	return true;
}

int serve_readdir(struct request *request)
{
	size_t room = MIN(MIN(request->in.read.size, MAX_LISTING), buffers_size(request->output));
	g_autofree char *entries = NULL;
	int fd = request->handle->fd;
	ssize_t size;

	note_pages_read(request->server, request->handle);
	if (lseek(fd, (off_t)request->in.read.offset, SEEK_SET) < 0)
		return -errno;
	entries = g_malloc(room + sizeof(struct dirent64));
	size = getdents64(fd, entries, room);
	for (ssize_t done = 0; done < size;) {
		const struct dirent64 *found = (const void *)(entries + done);

		if (!add_entry(request, found, room))
			break;
		done += found->d_reclen;
	}
	return outcome(size);
}
