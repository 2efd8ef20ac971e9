// SPDX-License-Identifier: MIT
#include <string.h>
#include "files/neutral.h"

/* 2001-09-09, which is before any file that the guest writes, and which a ZIP file can hold. */
#define NEUTRAL_TIME 1000000000
#define BLOCK_SIZE 4096
#define SECTOR_SIZE 512
#define FIRST_INODE 2
/* Files that come and go would grow the table for ever. */
#define MAX_NUMBERED (1u << 22)

struct file_id {
	uint64_t device, inode;
};

struct neutral {
	int64_t start_ns; /* on the host */
	GArray *tops; /* struct file_id: the checkout, and any view inside it */
	GHashTable *numbers; /* by struct file_id, in the order in which the guest first saw them */
};

static guint hash_id(gconstpointer key)
{
	const struct file_id *id = key;

	return g_int64_hash(&id->inode) + 31 * g_int64_hash(&id->device);
}

static gboolean same_id(gconstpointer first, gconstpointer second)
{
	return !memcmp(first, second, sizeof(struct file_id));
}

static int add_top(struct neutral *neutral, const char *path)
{
	struct stat top;

	if (stat(path, &top))
		return -errno;
	g_array_append_vals(neutral->tops, &(struct file_id){ top.st_dev, top.st_ino }, 1);
	return 0;
}

int neutral_start(struct file_server *server)
{
	g_autofree char *inside = g_strconcat(server->config.checkout, "/", NULL);
	struct neutral *neutral = server->neutral = g_new(struct neutral, 1);
	int error;

	*neutral = (struct neutral){ g_get_real_time() * 1000,
				     g_array_new(FALSE, FALSE, sizeof(struct file_id)),
				     g_hash_table_new_full(hash_id, same_id, g_free, NULL) };
	error = add_top(neutral, server->config.checkout);
	for (char *const *view = server->config.views; *view && !error; view++)
		if (g_str_has_prefix(*view, inside))
			error = add_top(neutral, *view);
	return error;
}

void neutral_end(struct file_server *server)
{
	if (!server->neutral)
		return;
	g_array_unref(server->neutral->tops);
	g_hash_table_unref(server->neutral->numbers);
	g_clear_pointer(&server->neutral, g_free);
}

/* What pip has installed there is no part of it, and would be slow without its caches. */
static bool is_in_checkout(const struct neutral *neutral, const struct node *node)
{
	for (; node && g_strcmp0(node->name, "site-packages"); node = node->parent) {
		struct file_id id = { node->device, node->inode };

		for (guint i = 0; i < neutral->tops->len; i++)
			if (same_id(&id, &g_array_index(neutral->tops, struct file_id, i)))
				return true;
	}
	return false;
}

uint64_t neutral_inode_number(struct file_server *server, const struct node *node, uint64_t inode)
{
	GHashTable *numbers = server->neutral ? server->neutral->numbers : NULL;
	struct file_id id = { node->device, inode };
	guint number = numbers ? GPOINTER_TO_UINT(g_hash_table_lookup(numbers, &id)) : 0;

	if (number)
		return number;
	if (!numbers)
		return node_inode_number(&server->nodes, node, inode);
	if (g_hash_table_size(numbers) == MAX_NUMBERED)
		return node_inode_number(&server->nodes, node, inode) + FIRST_INODE + MAX_NUMBERED;
	number = FIRST_INODE + g_hash_table_size(numbers);
	g_hash_table_insert(numbers, g_memdup2(&id, sizeof(id)), GUINT_TO_POINTER(number));
	return number;
}

/* An installed file has its package's time, and caches beside it rely on that. */
static bool keeps_time(const struct neutral *neutral, const struct node *node,
		       const struct statx *status)
{
	bool is_written_since = nanoseconds(status->stx_mtime) >= neutral->start_ns &&
				nanoseconds(status->stx_ctime) >= neutral->start_ns;

	return (is_written_since && node->zone == ZONE_WRITABLE) ||
	       (S_ISREG(node->type) && !is_in_checkout(neutral, node));
}

void neutral_disguise(struct file_server *server, const struct node *node,
		      const struct statx *status, struct fuse_attr *attributes)
{
	if (!server->neutral)
		return;
	if (!keeps_time(server->neutral, node, status)) {
		attributes->mtime = NEUTRAL_TIME;
		attributes->mtimensec = 0;
	}
	attributes->atime = attributes->ctime = attributes->mtime;
	attributes->atimensec = attributes->ctimensec = attributes->mtimensec;
	attributes->uid = attributes->gid = server->config.owner;
	/* A directory with one link is one whose subdirectories are not counted. */
	if (S_ISDIR(node->type)) {
		attributes->size = BLOCK_SIZE;
		attributes->nlink = MIN(attributes->nlink, 1);
	}
	attributes->blksize = BLOCK_SIZE;
	attributes->blocks = (attributes->size + SECTOR_SIZE - 1) / SECTOR_SIZE;
}

bool neutral_hides(const struct file_server *server, const struct node *directory, const char *name)
{
	return server->neutral && g_str_equal(name, "__pycache__") &&
	       is_in_checkout(server->neutral, directory);
}
