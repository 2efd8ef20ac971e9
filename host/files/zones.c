// SPDX-License-Identifier: MIT
#include <unistd.h>
#include "files/host-file.h"
#include "files/protocol.h"
#include "files/zones.h"

/* It is both that directory, wherever it is moved, and any that takes its place. */
struct boundary {
	enum zone zone;
	int fd; /* keeps its inode number from passing to another directory */
	struct statx status;
	char *parent, *name;
};

static void clear_boundary(void *data)
{
	struct boundary *boundary = data;

	close(boundary->fd);
	g_free(boundary->parent);
	g_free(boundary->name);
}

GArray *boundaries_new(void)
{
	GArray *boundaries = g_array_new(FALSE, FALSE, sizeof(struct boundary));

	g_array_set_clear_func(boundaries, clear_boundary);
	return boundaries;
}

int boundary_add(GArray *boundaries, const char *path, enum zone zone)
{
	struct boundary boundary = { .zone = zone };

	boundary.fd = open_with_status(AT_FDCWD, path, O_DIRECTORY, &boundary.status);
	if (boundary.fd < 0)
		return boundary.fd;
	boundary.parent = g_path_get_dirname(path);
	boundary.name = g_path_get_basename(path);
	g_array_append_val(boundaries, boundary);
	return 0;
}

static bool is_boundary(const struct boundary *boundary, int directory, const char *name,
			const struct statx *status)
{
	g_autofree char *parent = NULL;

	if (device_of(status) == device_of(&boundary->status) &&
	    status->stx_ino == boundary->status.stx_ino)
		return true;
	if (g_strcmp0(name, boundary->name) == 0)
		parent = g_file_read_link(fd_path(directory).text, NULL);
	return !g_strcmp0(parent, boundary->parent);
}

enum zone zone_of(const GArray *boundaries, unsigned int view, enum zone outer, int directory,
		  const char *name, const struct statx *status)
{
	for (guint i = 0; S_ISDIR(status->stx_mode) && i < boundaries->len; i++) {
		const struct boundary *boundary = &g_array_index(boundaries, struct boundary, i);

		if (!is_boundary(boundary, directory, name, status))
			continue;
		if (view == READ_ONLY_VIEW)
			return boundary->zone == ZONE_WRITABLE ? outer : boundary->zone;
		/* A checkout's own view is the lower layer of its overlay. */
		if (!name)
			return boundary->zone;
		/* Linux drops the overlay that hides it, if the host replaces the directory. */
		return boundary->zone == ZONE_WRITABLE ? ZONE_WRITABLE : ZONE_READ_ONLY;
	}
	return outer;
}
