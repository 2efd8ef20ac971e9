// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/statfs.h>
#include <sys/syslog.h>
#include <unistd.h>
#include "agent/arch.h"
#include "agent/fail.h"
#include "agent/link.h"
#include "agent/problems.h"
#include "agent/protocol.h"

/* /run, /dev/shm and the overlays' layers. */
#define MAX_TMPFS 3
/* A shorter buffer than the kernel's own would make a read fail. */
#define MAX_RECORD 8192

static struct tmpfs {
	int fd; /* -1 once it has been full */
	const char *path;
} watched[MAX_TMPFS];
static size_t watched_count;

void watch_tmpfs(const char *mount_point, const char *path)
{
	if (watched_count == MAX_TMPFS)
		fail("the job has too many tmpfs: vpmu and its init differ, so run make again");
	/* A mount of our own lets the command unmount the first. */
	watched[watched_count++] = (struct tmpfs){
		.fd = must(open_tree(AT_FDCWD, mount_point, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC),
			   "watch %s", mount_point),
		.path = path,
	};
}

static void report(struct link *link, enum problem_kind kind, const struct problem *problem)
{
	static unsigned int reported[PROBLEM_KINDS];

	if (reported[kind] == MAX_PROBLEMS)
		return;
	reported[kind]++;
	link_send(link, MESSAGE_PROBLEM, kind, problem, sizeof(*problem));
}

/* Linux logs nothing of it. Init wakes for the command's complaint, and for its end. */
void report_full_tmpfs(struct link *link)
{
	for (struct tmpfs *tmpfs = watched; tmpfs < watched + watched_count; tmpfs++) {
		struct problem problem = { 0 };
		struct statfs room;

		if (tmpfs->fd < 0 || fstatfs(tmpfs->fd, &room) || !room.f_blocks ||
		    (room.f_bfree && (room.f_ffree || !room.f_files)))
			continue;
		snprintf(problem.path, sizeof(problem.path), "%s", tmpfs->path);
		report(link, PROBLEM_FULL, &problem);
		close(tmpfs->fd);
		tmpfs->fd = -1;
	}
}

int open_kernel_log(void)
{
	int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	lseek(log, 0, SEEK_END);
	return log;
}

static void examine(struct link *link, char *line)
{
	struct problem problem = { 0 };

	/* The kills for a cgroup's limit start otherwise, and --mem would not help them. */
	if (sscanf(line, "Out of memory%*[^K]Killed process %*d (%15[^)]", problem.process) == 1)
		report(link, PROBLEM_KILLED_FOR_MEMORY, &problem);
	else if (sscanf(line, "__vm_enough_memory: pid: %*d, comm: %15[^,]", problem.process) == 1)
		report(link, PROBLEM_REFUSED_MEMORY, &problem);
	else if (agent_arch.follow_sigill(line, &problem))
		report(link, PROBLEM_SIGILL, &problem);
}

void report_from_kernel_log(struct link *link, int log)
{
	char record[MAX_RECORD + 1];
	ssize_t length;

	/* EPIPE only says that some were overwritten. */
	while ((length = read(log, record, MAX_RECORD)) > 0 || (length && errno == EPIPE)) {
		char *text;

		if (length < 0)
			continue;
		record[length] = '\0';
		record[strcspn(record, "\n")] = '\0';
		text = strchr(record, ';');
		if (text && LOG_FAC(strtoul(record, NULL, 10)) == LOG_FAC(LOG_KERN))
			examine(link, text + 1);
	}
}
