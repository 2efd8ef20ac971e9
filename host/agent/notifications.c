// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>
#include "agent/fail.h"
#include "agent/notifications.h"
#include "agent/system.h"
#include "files/protocol.h"

/* The type of FUSE's file handles: a node's id, upper half first, and its generation. */
#define FILEID_INO64_GEN 0x81

/* These outlast the change of root, and whatever the command unmounts. */
static int proc, views[MAX_VIEWS];

/* Fails if Linux has nothing of it cached. */
static int open_node(const struct notification *notification, int flags)
{
	union {
		struct file_handle head;
		uint32_t words[5];
	} handle = { .words = { 3 * sizeof(uint32_t), FILEID_INO64_GEN, notification->id >> 32,
				notification->id } };

	return open_by_handle_at(views[notification->view], &handle.head, flags | O_CLOEXEC);
}

static void refresh(const struct notification *notification)
{
	/* The server answers this thread's open of a file with "keep no pages". */
	int fd = open_node(notification,
			   notification->kind == NOTIFY_DROP_PAGES ? O_RDONLY : O_PATH);
	struct statx status;

	if (fd < 0)
		return;
	if (notification->kind == NOTIFY_FETCH_ATTRIBUTES)
		statx(fd, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, &status);
	/* Linux checks the new name with the server, and then finds that it is on another mount. */
	if (notification->kind == NOTIFY_LOOK_UP)
		(void)!linkat(proc, ".", fd, notification->name, 0);
	close(fd);
}

/* Once a signal is pending, FUSE goes from an interruptible wait to one that is not. */
static void check_signals(const struct notification *notification)
{
	char text[STATUS_SIZE];

	if (*process_status(proc, (pid_t)notification->thread, text) == 'D')
		ioctl(views[READ_ONLY_VIEW], FILES_INTERRUPT, notification->id);
}

static void *handle_notifications(void *queue)
{
	struct notification_batch batch;

	while (!ioctl(views[READ_ONLY_VIEW], FILES_NEXT_NOTIFICATIONS(*(const unsigned int *)queue),
		      &batch)) {
		for (struct notification *notification = batch.list;
		     notification < batch.list + batch.count; notification++) {
			if (notification->kind == NOTIFY_WRITE_BACK)
				syncfs(views[notification->view]);
			else if (notification->kind == NOTIFY_CHECK_SIGNALS)
				check_signals(notification);
			else
				refresh(notification);
		}
	}
	must(-1, "hear from the file server");
	return NULL;
}

static int open_directory(const char *path)
{
	return must(open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), "open %s", path);
}

int adopt_view(unsigned int view, const char *path)
{
	return views[view] = open_directory(path);
}

static void start_worker(unsigned int *queue)
{
	pthread_t thread = start_thread(handle_notifications, queue);

	/* What the command sees is out of date until the notifications are handled. */
	pthread_setschedparam(thread, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 });
}

void start_notifications(void)
{
	static unsigned int queues[] = { QUEUE_FOR_NODES, QUEUE_FOR_NAMES };

	proc = open_directory("/proc");
	if (open_node(&(struct notification){ 0 }, O_PATH) < 0 && errno == ENOSYS)
		fail("the guest's kernel cannot open files by handle; it needs CONFIG_FHANDLE");

	for (int i = 0; i < NOTIFY_QUEUES; i++)
		start_worker(&queues[i]);
}

void catch_up_with_host(void)
{
	ioctl(views[READ_ONLY_VIEW], FILES_CATCH_UP, 0);
}
