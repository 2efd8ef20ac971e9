// SPDX-License-Identifier: MIT
/* The queues of work that the server has init do in the guest. */
#include "operations.h"

#define INIT_PID 1
/* Beyond them the guest only goes without. An honest init never falls so far behind. */
#define MAX_QUEUED_CHORES 65536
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

void chore_add(struct file_server *server, struct chore chore)
{
	struct worker *worker =
		&server->workers[chore.kind == CHORE_LOOK_UP ? QUEUE_FOR_NAMES : QUEUE_FOR_NODES];

	if (!worker->thread || worker->chores.length >= MAX_QUEUED_CHORES)
		return;
	g_queue_push_tail(&worker->chores, g_memdup2(&chore, sizeof(chore)));
	worker->asked++;
}

uint64_t chores_asked(const struct file_server *server)
{
	return server->workers[QUEUE_FOR_NODES].asked + server->workers[QUEUE_FOR_NAMES].asked;
}

void chore_for_node(struct file_server *server, enum chore_kind kind, const struct node *node,
		    const char *name)
{
	struct chore chore = { .kind = kind, .view = node->view, .id = node->id };

	if (node_is_top(&server->nodes, node))
		chore.id = FUSE_ROOT_ID;
	g_strlcpy(chore.name, name, sizeof(chore.name));
	chore_add(server, chore);
}

bool has_room_to_wait(const struct file_server *server)
{
	return server->settling.length + server->blocked.length < MAX_WAITING;
}

static bool is_settled(const struct request *request)
{
	for (int queue = 0; queue < CHORE_QUEUES; queue++)
		if (request->awaited[queue] > request->server->workers[queue].done)
			return false;
	return true;
}

int await_chores(struct request *request, bool with_names)
{
	struct file_server *server = request->server;

	request->awaited[QUEUE_FOR_NODES] = server->workers[QUEUE_FOR_NODES].asked;
	request->awaited[QUEUE_FOR_NAMES] = with_names ? server->workers[QUEUE_FOR_NAMES].asked : 0;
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
	for (int queue = 0; queue < CHORE_QUEUES; queue++)
		if (server->workers[queue].idle && server->workers[queue].chores.length)
			return g_steal_pointer(&server->workers[queue].idle);
	return NULL;
}

int serve_next_chores(struct request *request, enum chore_queue queue)
{
	struct worker *worker = &request->server->workers[queue];
	struct chores batch = { 0 };

	if (worker->idle || !request->header.pid)
		return -EBUSY;
	worker->thread = request->header.pid;
	worker->done = worker->given;
	if (!worker->chores.length) {
		worker->idle = request;
		return WAITING;
	}
	while (batch.count < MAX_CHORES && worker->chores.length) {
		g_autofree struct chore *chore = g_queue_pop_head(&worker->chores);

		batch.list[batch.count++] = *chore;
	}
	worker->given += batch.count;
	reply_add(request, &(struct fuse_ioctl_out){ 0 }, sizeof(struct fuse_ioctl_out));
	reply_add(request, &batch,
		  offsetof(struct chores, list) + batch.count * sizeof(*batch.list));
	return 0;
}
