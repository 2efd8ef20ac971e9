// SPDX-License-Identifier: MIT
#include "files/notifications.h"

#define INIT_PID 1
/* Beyond them the guest only goes without. An honest init never falls so far behind. */
#define MAX_QUEUED_NOTIFICATIONS 65536
#define MAX_WAITING (FILE_SERVER_QUEUE * 7 / 8)

bool is_from_worker(const struct request *request)
{
	return request->header.pid &&
	       request->header.pid == request->server->workers[QUEUE_FOR_NODES].thread;
}

bool is_from_agent(const struct request *request)
{
	return request->header.pid == INIT_PID || is_from_worker(request);
}

void notify(struct file_server *server, struct notification notification)
{
	struct worker *worker =
		&server->workers[notification.kind == NOTIFY_LOOK_UP ? QUEUE_FOR_NAMES :
								       QUEUE_FOR_NODES];

	if (!worker->thread || worker->notifications.length >= MAX_QUEUED_NOTIFICATIONS)
		return;
	g_queue_push_tail(&worker->notifications, g_memdup2(&notification, sizeof(notification)));
	worker->queued++;
}

uint64_t notifications_queued(const struct file_server *server)
{
	return server->workers[QUEUE_FOR_NODES].queued + server->workers[QUEUE_FOR_NAMES].queued;
}

void notify_node(struct file_server *server, enum notify_kind kind, const struct node *node,
		 const char *name)
{
	struct notification notification = { .kind = kind, .view = node->view, .id = node->id };

	if (node_is_top(&server->nodes, node))
		notification.id = FUSE_ROOT_ID;
	g_strlcpy(notification.name, name, sizeof(notification.name));
	notify(server, notification);
}

bool has_room_to_wait(const struct file_server *server)
{
	return server->settling.length + server->blocked.length < MAX_WAITING;
}

static bool is_settled(const struct request *request)
{
	for (int queue = 0; queue < NOTIFY_QUEUES; queue++)
		if (request->awaited[queue] > request->server->workers[queue].done)
			return false;
	return true;
}

int await_notifications(struct request *request, bool with_names)
{
	struct file_server *server = request->server;

	request->awaited[QUEUE_FOR_NODES] = server->workers[QUEUE_FOR_NODES].queued;
	request->awaited[QUEUE_FOR_NAMES] =
		with_names ? server->workers[QUEUE_FOR_NAMES].queued : 0;
	if (is_settled(request))
		return 0;
	if (!has_room_to_wait(server))
		return -ENOLCK;
	g_queue_push_tail(&server->settling, request);
	return WAITING;
}

struct request *take_settled(struct file_server *server)
{
	for (GList *item = server->settling.head; item; item = item->next) {
		struct request *request = item->data;

		if (!is_settled(request))
			continue;
		g_queue_delete_link(&server->settling, item);
		request->settled = true;
		return request;
	}
	for (int queue = 0; queue < NOTIFY_QUEUES; queue++)
		if (server->workers[queue].idle && server->workers[queue].notifications.length)
			return g_steal_pointer(&server->workers[queue].idle);
	return NULL;
}

int serve_next_notifications(struct request *request, enum notify_queue queue)
{
	struct worker *worker = &request->server->workers[queue];
	struct notification_batch batch = { 0 };

	if (worker->idle || !request->header.pid)
		return -EBUSY;
	worker->thread = request->header.pid;
	worker->done = worker->given;
	if (!worker->notifications.length) {
		worker->idle = request;
		return WAITING;
	}
	while (batch.count < MAX_NOTIFICATIONS && worker->notifications.length) {
		g_autofree struct notification *notification =
			g_queue_pop_head(&worker->notifications);

		batch.list[batch.count++] = *notification;
	}
	worker->given += batch.count;
	reply_add(request, &(struct fuse_ioctl_out){ 0 }, sizeof(struct fuse_ioctl_out));
	reply_add(request, &batch,
		  offsetof(struct notification_batch, list) + batch.count * sizeof(*batch.list));
	return 0;
}
