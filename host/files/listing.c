// SPDX-License-Identifier: MIT
#include <dirent.h>
#include <string.h>
#include <unistd.h>
#include "files/leases.h"
#include "files/listing.h"
#include "files/neutral.h"

#define MAX_LISTING 65536
#define MAX_SORTED_BYTES (256u << 20)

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

	return neutral_inode_number(request->server, directory,
				    above ? directory->inode : found->d_ino);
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

void forget_listing(struct file_server *server, struct handle *handle)
{
	for (guint i = 0; handle->listing && i < handle->listing->len; i++)
		server->listed_bytes -= ((struct dirent64 *)handle->listing->pdata[i])->d_reclen;
	g_clear_pointer(&handle->listing, g_ptr_array_unref);
}

static int by_name(gconstpointer first, gconstpointer second)
{
	return strcmp((*(struct dirent64 *const *)first)->d_name,
		      (*(struct dirent64 *const *)second)->d_name);
}

static int read_whole(struct request *request)
{
	_Alignas(struct dirent64) char entries[16384];
	struct file_server *server = request->server;
	struct handle *handle = request->handle;
	ssize_t size = lseek(handle->fd, 0, SEEK_SET);

	while (size >= 0 && (size = getdents64(handle->fd, entries, sizeof(entries))) > 0) {
		if (server->listed_bytes + size > MAX_SORTED_BYTES)
			return -ENOMEM;
		for (ssize_t done = 0; done < size;) {
			const struct dirent64 *found = (const void *)(entries + done);

			done += found->d_reclen;
			if (neutral_hides(server, request->node, found->d_name))
				continue;
			g_ptr_array_add(handle->listing, g_memdup2(found, found->d_reclen));
			server->listed_bytes += found->d_reclen;
		}
	}
	return outcome(size);
}

/* An entry's offset is its place in the order of the names. */
static int list_sorted(struct request *request, size_t room)
{
	struct handle *handle = request->handle;
	uint64_t next = request->in.read.offset;

	if (!next || !handle->listing) {
		int error;

		forget_listing(request->server, handle);
		handle->listing = g_ptr_array_new_with_free_func(g_free);
		error = read_whole(request);
		if (error) {
			forget_listing(request->server, handle);
			return error;
		}
		g_ptr_array_sort(handle->listing, by_name);
	}
	while (next < handle->listing->len) {
		struct dirent64 *found = handle->listing->pdata[next];

		found->d_off = (off64_t)++next;
		if (!add_entry(request, found, room))
			break;
	}
	return 0;
}

int serve_readdir(struct request *request)
{
	size_t room = MIN(MIN(request->in.read.size, MAX_LISTING), buffers_size(request->output));
	g_autofree char *entries = NULL;
	int fd = request->handle->fd;
	ssize_t size;

	note_pages_read(request->server, request->handle);
	if (request->server->neutral)
		return list_sorted(request, room);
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
