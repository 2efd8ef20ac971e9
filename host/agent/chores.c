// SPDX-License-Identifier: MIT
/* Threads that do in the guest's kernel what the file server cannot tell it to. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>
#include "agent.h"
#include "files/protocol.h"

/* The type of FUSE's file handles: a node's id, upper half first, and its generation. */
#define FILEID_INO64_GEN 0x81

/* These outlast the change of root, and whatever the command unmounts. */
static int proc, views[MAX_VIEWS];

/* Fails if Linux has nothing of it cached. */
static int open_node(const struct chore *chore, int flags)
{
	union {
		struct file_handle head;
		uint32_t words[5];
	} handle = { .words = { 3 * sizeof(uint32_t), FILEID_INO64_GEN, chore->id >> 32,
				chore->id } };

	return open_by_handle_at(views[chore->view], &handle.head, flags | O_CLOEXEC);
}

static void refresh(const struct chore *chore)
{
	/* The server answers this thread's open of a file with "keep no pages". */
	int fd = open_node(chore, chore->kind == CHORE_DROP_PAGES ? O_RDONLY : O_PATH);
	struct statx status;

	if (fd < 0)
		return;
	if (chore->kind == CHORE_FETCH_ATTRIBUTES)
		statx(fd, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, &status);
	/* Linux checks the new name with the server, and then finds that it is on another mount. */
	if (chore->kind == CHORE_LOOK_UP)
		(void)!linkat(proc, ".", fd, chore->name, 0);
	close(fd);
}

/* Once a signal is pending, FUSE goes from an interruptible wait to one that is not. */
static void check_signals(const struct chore *chore)
{
	char text[STATUS_SIZE];

	if (*process_status(proc, (pid_t)chore->thread, text) == 'D')
		ioctl(views[READ_ONLY_VIEW], FILES_INTERRUPT, chore->id);
}

static void *do_chores(void *queue)
{
	struct chores chores;

	while (!ioctl(views[READ_ONLY_VIEW], FILES_NEXT_CHORES(*(const unsigned int *)queue),
		      &chores)) {
		for (struct chore *chore = chores.list; chore < chores.list + chores.count;
		     chore++) {
			if (chore->kind == CHORE_WRITE_BACK)
				syncfs(views[chore->view]);
			else if (chore->kind == CHORE_CHECK_SIGNALS)
				check_signals(chore);
			else
				refresh(chore);
		}
	}
	must(-1, "hear from the file server");
	return NULL;
}

static int open_directory(const char *path)
{
	return must(open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), "open %s", path);
}

void adopt_view(unsigned int view, const char *path)
{
	views[view] = open_directory(path);
}

static void start_worker(unsigned int *queue)
{
	pthread_t thread = start_thread(do_chores, queue);

	/* What the command sees is out of date until the chores are done. */
	pthread_setschedparam(thread, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 });
}

void start_chores(void)
{
	static unsigned int queues[] = { QUEUE_FOR_NODES, QUEUE_FOR_NAMES };

	proc = open_directory("/proc");
	if (open_node(&(struct chore){ 0 }, O_PATH) < 0 && errno == ENOSYS)
		fail("the guest's kernel cannot open files by handle; it needs CONFIG_FHANDLE");

	for (int i = 0; i < CHORE_QUEUES; i++)
		start_worker(&queues[i]);
}

void catch_up_with_host(void)
{
	ioctl(views[READ_ONLY_VIEW], FILES_CATCH_UP, 0);
}
