/* SPDX-License-Identifier: MIT */
/* The control socket's name in the file system. */
#ifndef MONITOR_LISTENER_H
#define MONITOR_LISTENER_H

#include <sys/stat.h>
#include <vpmu/pmu.h>

struct listener {
	int fd; /* -1 while it is closed */
	char *path;
	struct stat socket_file;
};

/* Also has @epoll watch for connections. */
bool listener_open(struct listener *listener, const char *path, int backlog, int epoll,
		   struct vpmu_error *error);
void listener_close(struct listener *listener);

#endif
