// SPDX-License-Identifier: MIT
/* Notices mishaps. Most are in the kernel's log, which costs a healthy command nothing. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/statfs.h>
#include <sys/syslog.h>
#include <unistd.h>
#include "agent.h"
#include "arch.h"
#include "link.h"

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

static void report(struct link *link, enum mishap_kind kind, const struct mishap *mishap)
{
	static unsigned int reported[MISHAP_KINDS];

	if (reported[kind] == MAX_MISHAPS)
		return;
	reported[kind]++;
	link_send(link, MESSAGE_MISHAP, kind, mishap, sizeof(*mishap));
}

/* Linux logs nothing of it. Init wakes for the command's complaint, and for its end. */
void report_full_tmpfs(struct link *link)
{
	for (struct tmpfs *tmpfs = watched; tmpfs < watched + watched_count; tmpfs++) {
		struct mishap mishap = { 0 };
		struct statfs room;

		if (tmpfs->fd < 0 || fstatfs(tmpfs->fd, &room) || !room.f_blocks ||
		    (room.f_bfree && (room.f_ffree || !room.f_files)))
			continue;
		snprintf(mishap.place, sizeof(mishap.place), "%s", tmpfs->path);
		report(link, MISHAP_FULL, &mishap);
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
	struct mishap mishap = { 0 };

	/* The kills for a cgroup's limit start otherwise, and --mem would not help them. */
	if (sscanf(line, "Out of memory%*[^K]Killed process %*d (%15[^)]", mishap.process) == 1)
		report(link, MISHAP_KILLED_FOR_MEMORY, &mishap);
	else if (sscanf(line, "__vm_enough_memory: pid: %*d, comm: %15[^,]", mishap.process) == 1)
		report(link, MISHAP_REFUSED_MEMORY, &mishap);
	else if (agent_arch.follow_sigill(line, &mishap))
		report(link, MISHAP_SIGILL, &mishap);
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
