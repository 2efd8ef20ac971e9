// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "monitor/listener.h"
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

bool listener_open(struct listener *listener, const char *path, int backlog, int epoll,
		   struct vpmu_error *error)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd;

	if (listener->fd >= 0)
		return host_refuse(error, "the monitor has a socket already");
	if (!*path || strlen(path) >= sizeof(address.sun_path))
		return host_refuse(error, "a socket's path takes 1 to %zu bytes; give another",
				   sizeof(address.sun_path) - 1);
	memcpy(address.sun_path, path, strlen(path));
	remove_if_dead(&address);

	/* Linux gives the file the socket's own mode, so it is never open to others. */
	fd = listener->fd = socket(AF_UNIX, SOCKET_TYPE, 0);
	if (fd >= 0 && !fchmod(fd, 0600) &&
	    !bind(fd, (struct sockaddr *)&address, sizeof(address)) &&
	    (listener->path = realpath(path, NULL)) && !lstat(path, &listener->socket_file) &&
	    !listen(fd, backlog) &&
	    !epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){ .events = EPOLLIN }))
		return true;
	host_refuse(error, "cannot make the socket %s: %s; give another path", path,
		    strerror(errno));
	listener_close(listener);
	return false;
}

void listener_close(struct listener *listener)
{
	struct stat file;

	/* Another VM may have been given the name since. */
	if (listener->path && !lstat(listener->path, &file) &&
	    file.st_dev == listener->socket_file.st_dev &&
	    file.st_ino == listener->socket_file.st_ino)
		unlink(listener->path);
	free(listener->path);
	listener->path = NULL;
	if (listener->fd >= 0)
		close(listener->fd);
	listener->fd = -1;
}
