// SPDX-License-Identifier: MIT
#include <linux/magic.h>
#include <sys/inotify.h>
#include <sys/vfs.h>
#include <unistd.h>
#include "files/watches.h"

/* The user's editor and other guests draw on the same allowance. */
#define SHARE_OF_ALLOWANCE 8
/* A host that changes files faster than they are read must not hold the guest up for ever. */
#define MAX_READS 256

#define ZFS_SUPER_MAGIC 0x2fc12fc1

static bool is_local(const char *path)
{
	static const uint32_t types[] = { EXT4_SUPER_MAGIC,	XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
					  F2FS_SUPER_MAGIC,	ZFS_SUPER_MAGIC, TMPFS_MAGIC,
					  OVERLAYFS_SUPER_MAGIC };
	struct statfs system = { 0 };

	statfs(path, &system);
	for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
		if (types[i] == (uint32_t)system.f_type)
			return true;
	return false;
}

/* Not sooner, since closing an inotify descriptor takes milliseconds. */
static void start(struct watches *watches)
{
	g_autofree char *allowance = NULL;

	watches->by_descriptor = g_hash_table_new(g_int_hash, g_int_equal);
	watches->fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	if (watches->fd >= 0 &&
	    g_file_get_contents("/proc/sys/fs/inotify/max_user_watches", &allowance, NULL, NULL))
		watches->limit = g_ascii_strtoull(allowance, NULL, 10) / SHARE_OF_ALLOWANCE;
}

struct watch *watch_new(struct watches *watches, struct node *directory, const char *path)
{
	/* The last finds what was stored through a mapping. */
	uint32_t events = IN_CREATE | IN_DELETE | IN_MOVE | IN_ATTRIB | IN_MODIFY | IN_CLOSE_WRITE;
	struct watch watch = { .all = watches, .directory = directory }, *kept;

	if (!is_local(path))
		return NULL;
	if (!watches->by_descriptor)
		start(watches);
	if (g_hash_table_size(watches->by_descriptor) >= watches->limit)
		return NULL;
	watch.descriptor = inotify_add_watch(watches->fd, path, events | IN_MASK_CREATE);
	if (watch.descriptor < 0)
		return NULL;
	watch.names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	kept = g_memdup2(&watch, sizeof(watch));
	g_hash_table_insert(watches->by_descriptor, &kept->descriptor, kept);
	return kept;
}

void watch_free(struct watch *watch)
{
	inotify_rm_watch(watch->all->fd, watch->descriptor);
	g_hash_table_remove(watch->all->by_descriptor, &watch->descriptor);
	g_hash_table_unref(watch->names);
	g_free(watch);
}

uint64_t watch_get_name(const struct watch *watch, const char *name)
{
	return watch ? GPOINTER_TO_SIZE(g_hash_table_lookup(watch->names, name)) : 0;
}

void watch_set_name(struct watch *watch, const char *name, uint64_t id)
{
	if (watch && !id)
		g_hash_table_remove(watch->names, name);
	else if (watch && watch_get_name(watch, name) != id)
		g_hash_table_insert(watch->names, g_strdup(name), GSIZE_TO_POINTER(id));
}

bool watches_any(const struct watches *watches)
{
	return watches->by_descriptor && g_hash_table_size(watches->by_descriptor);
}

static void report_event(const struct watches *watches, const struct inotify_event *event,
			 watch_report *report, void *opaque)
{
	struct watch *watch = g_hash_table_lookup(watches->by_descriptor, &event->wd);
	g_autoptr(GList) all = NULL;

	if (watch && event->mask & IN_IGNORED)
		report(opaque, watch, NULL, true);
	else if (watch)
		report(opaque, watch, event->len ? event->name : "", false);
	if (event->mask & IN_Q_OVERFLOW)
		all = g_hash_table_get_values(watches->by_descriptor);
	for (const GList *item = all; item; item = item->next)
		report(opaque, item->data, NULL, false);
}

void watches_read(struct watches *watches, watch_report *report, void *opaque)
{
	_Alignas(struct inotify_event) char events[16384];
	ssize_t size = 1;

	for (int reads = 0; size > 0 && reads < MAX_READS && watches_any(watches); reads++) {
		size = read(watches->fd, events, sizeof(events));
		for (ssize_t done = 0; done < size;) {
			const struct inotify_event *event = (const void *)(events + done);

			report_event(watches, event, report, opaque);
			done += (ssize_t)(sizeof(*event) + event->len);
		}
	}
}

void watches_clear(struct watches *watches)
{
	if (!watches->by_descriptor)
		return;
	g_hash_table_unref(watches->by_descriptor);
	if (watches->fd >= 0)
		close(watches->fd);
}
