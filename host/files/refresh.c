// SPDX-License-Identifier: MIT
#include "files/leases.h"
#include "files/notifications.h"
#include "files/refresh.h"

static uint32_t *retry_slot(const struct request *request)
{
	return &request->server->retrying[request->header.pid % RETRYING_SLOTS];
}

void end_open_attempt(const struct request *request)
{
	if (*retry_slot(request) == request->header.pid)
		*retry_slot(request) = 0;
}

int check_before_open(struct request *request)
{
	struct node *node = request->node;
	struct statx status;

	/* Linux tries only twice, and what it has just looked up is new enough. */
	if (*retry_slot(request) == request->header.pid) {
		end_open_attempt(request);
		return 0;
	}
	if (node_status_by_name(nodes_of(request), node, &status)) {
		if (node->zone == ZONE_UNDER_OVERLAY)
			return 0;
	} else if (S_ISDIR(node->type) || !attributes_are_old(node, &status)) {
		return 0;
	}
	*retry_slot(request) = request->header.pid;
	return -ESTALE;
}

bool may_keep_pages(struct file_server *server, struct node *node)
{
	struct statx status;

	if (!node->cached.has_pages ||
	    (!node_status(&server->nodes, node, &status) && !pages_are_old(server, node, &status)))
		return true;
	node->cached.has_pages = false;
	return false;
}

static void ask_to_drop_pages(struct file_server *server, struct node *node)
{
	if (node->cached.has_pages)
		notify_node(server, NOTIFY_DROP_PAGES, node, "");
	node->cached.has_pages = false;
}

static void ask_for_attributes(struct file_server *server, struct node *node)
{
	notify_node(server, NOTIFY_FETCH_ATTRIBUTES, node, "");
	node->cached.has_size = node->cached.has_times = node->cached.watched = false;
}

static void check_attributes(struct file_server *server, struct node *node)
{
	struct statx status;

	if (!node_status(&server->nodes, node, &status) && attributes_are_old(node, &status))
		ask_for_attributes(server, node);
}

/* Returns whether the name is still the node's. */
static bool check_name(struct file_server *server, struct node *node, struct node *directory,
		       const char *name, bool with_attributes)
{
	struct statx status;
	bool holds = !node_status_at(&server->nodes, node, directory, name, &status);

	if (!holds)
		notify_node(server, NOTIFY_LOOK_UP, directory, name);
	if (with_attributes && (holds ? attributes_are_old(node, &status) : node->handles.length))
		ask_for_attributes(server, node);
	return holds;
}

struct change {
	struct file_server *server;
	struct node *directory;
};

/* The guest's own changes are reported too, and so only a look can tell. */
static gboolean has_lapsed(void *name, void *id, void *opaque)
{
	const struct change *change = opaque;
	struct node *node = node_by_id(&change->server->nodes, GPOINTER_TO_SIZE(id));

	return !node ||
	       !check_name(change->server, node, change->directory, name, node->cached.watched);
}

static void on_change(void *opaque, struct watch *watch, const char *name, bool ended)
{
	struct file_server *server = opaque;
	uint64_t queued = notifications_queued(server);
	struct change change = { server, watch->directory };
	uint64_t id = name ? watch_get_name(watch, name) : 0;

	if (!name)
		g_hash_table_foreach_remove(watch->names, has_lapsed, &change);
	else if (id && has_lapsed((void *)name, GSIZE_TO_POINTER(id), &change))
		watch_set_name(watch, name, 0);
	if (change.directory->cached.watched)
		check_attributes(server, change.directory);
	if (notifications_queued(server) != queued)
		note_change_by_host(server, change.directory);
	if (ended) {
		g_clear_pointer(&change.directory->cached.watch, watch_free);
		change.directory->cached.uses = 0;
	}
}

void heed_watches(struct file_server *server)
{
	watches_read(&server->nodes.watches, on_change, server);
}

static void check_lease(struct file_server *server, struct short_lease *lease)
{
	struct node *directory = node_by_id(&server->nodes, lease->directory);
	struct node *node = node_by_id(&server->nodes, lease->node);

	if (node && !directory)
		check_attributes(server, node);
	else if (node && !check_name(server, node, directory, lease->name, false))
		lease->node = 0;
}

static void check_open_file(struct file_server *server, const struct handle *handle)
{
	struct node *node = handle->node;
	struct statx status;

	if (!S_ISREG(node->type) || status_at(handle->fd, "", &status))
		return;
	if (attributes_are_old(node, &status))
		ask_for_attributes(server, node);
	if (pages_are_old(server, node, &status))
		ask_to_drop_pages(server, node);
}

int await_host_changes(struct request *request, struct node *locked)
{
	struct file_server *server = request->server;
	GHashTableIter handles;
	void *handle;

	if (request->settled)
		return 0;
	heed_watches(server);
	/* Stores to a mapping on the host need not show in the file's times. */
	if (locked)
		ask_to_drop_pages(server, locked);
	g_hash_table_iter_init(&handles, server->nodes.handles);
	while (g_hash_table_iter_next(&handles, NULL, &handle))
		check_open_file(server, handle);
	forget_old_leases(server);
	for (const GList *item = server->short_leases.head; item; item = item->next)
		check_lease(server, item->data);
	return await_notifications(request, true);
}

/* The server hears nothing of mappings, but a writable one needs such a handle. */
static bool may_have_stores(const struct handle *handle)
{
	return handle->access == O_RDWR && handle->node->cached.has_pages;
}

int await_write_back(struct request *request)
{
	bool asked[MAX_VIEWS] = { false };
	GHashTableIter handles;
	void *value;

	if (request->settled)
		return 0;
	g_hash_table_iter_init(&handles, nodes_of(request)->handles);
	while (g_hash_table_iter_next(&handles, NULL, &value)) {
		const struct handle *handle = value;
		const struct node *node = handle->node;

		if (!may_have_stores(handle) || asked[node->view])
			continue;
		asked[node->view] = true;
		notify_node(request->server, NOTIFY_WRITE_BACK, node, "");
	}
	return await_notifications(request, false);
}

int await_dropped_pages(struct request *request)
{
	if (request->settled)
		return 0;
	ask_to_drop_pages(request->server, request->node);
	return await_notifications(request, false);
}

int await_own_write_back(struct request *request)
{
	for (const GList *item = request->node->handles.head; item; item = item->next)
		if (may_have_stores(item->data))
			return await_dropped_pages(request);
	return request->settled ? 0 : await_notifications(request, false);
}
