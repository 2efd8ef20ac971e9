// SPDX-License-Identifier: MIT
/* The control socket's name in the file system. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "monitor/monitor.h"
#include "sources/error.h"

#define SOCKET_TYPE (SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK)

/* A VM that was killed leaves its socket behind. */
static void remove_if_dead(const struct sockaddr_un *address)
{
	struct stat file;
	int fd;

	if (lstat(address->sun_path, &file) || !S_ISSOCK(file.st_mode))
		return;
	fd = socket(AF_UNIX, SOCKET_TYPE, 0);
	if (fd < 0)
		return;
	if (connect(fd, (const struct sockaddr *)address, sizeof(*address)) &&
	    errno == ECONNREFUSED)
		unlink(address->sun_path);
	close(fd);
}

bool vpmu_monitor_listen(struct vpmu_monitor *monitor, const char *path, struct vpmu_error *error)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd;

	if (monitor->listener >= 0)
		return host_refuse(error, "the monitor has a socket already");
	if (!*path || strlen(path) >= sizeof(address.sun_path))
		return host_refuse(error, "a socket's path takes 1 to %zu bytes; give another",
				   sizeof(address.sun_path) - 1);
	memcpy(address.sun_path, path, strlen(path));
	remove_if_dead(&address);

	/* Linux gives the file the socket's own mode, so it is never open to others. */
	fd = monitor->listener = socket(AF_UNIX, SOCKET_TYPE, 0);
	if (fd >= 0 && !fchmod(fd, 0600) &&
	    !bind(fd, (struct sockaddr *)&address, sizeof(address)) &&
	    (monitor->path = realpath(path, NULL)) && !lstat(path, &monitor->socket_file) &&
	    !listen(fd, MAX_CLIENTS) &&
	    !epoll_ctl(monitor->epoll, EPOLL_CTL_ADD, fd,
		       &(struct epoll_event){ .events = EPOLLIN }))
		return true;
	host_refuse(error, "cannot make the socket %s: %s; give another path", path,
		    strerror(errno));
	listener_close(monitor);
	return false;
}

void listener_close(struct vpmu_monitor *monitor)
{
	struct stat file;

	/* Another VM may have been given the name since. */
	if (monitor->path && !lstat(monitor->path, &file) &&
	    file.st_dev == monitor->socket_file.st_dev &&
	    file.st_ino == monitor->socket_file.st_ino)
		unlink(monitor->path);
	free(monitor->path);
	monitor->path = NULL;
	if (monitor->listener >= 0)
		close(monitor->listener);
	monitor->listener = -1;
}
