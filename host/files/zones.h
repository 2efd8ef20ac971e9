/* SPDX-License-Identifier: MIT */
/* What the guest may do where. A file is in its directory's zone, unless it is a boundary. */
#ifndef FILES_ZONES_H
#define FILES_ZONES_H

#include <glib.h>
#include <sys/stat.h>

enum zone {
	ZONE_READ_ONLY,
	ZONE_WRITABLE,
	ZONE_UNDER_OVERLAY, /* read-only too */
};

GArray *boundaries_new(void);
/* Fails with a negative errno. */
int boundary_add(GArray *boundaries, const char *path, enum zone zone);

/* Of the file that has @name in the directory. The top of a view has no name. */
enum zone zone_of(const GArray *boundaries, unsigned int view, enum zone outer, int directory,
		  const char *name, const struct statx *status);

#endif
