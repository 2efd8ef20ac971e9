/* SPDX-License-Identifier: MIT */
/* A mapped file's name, and its contents in the page cache. */
#ifndef LINUX_FILES_H
#define LINUX_FILES_H

#include "linux/view.h"

#define GUEST_MAX_PATH 4096

enum file_origin {
	FILE_OF_GUEST,
	FILE_SHARED, /* on a FUSE mount, as the host's files are */
	FILE_IN_MEMORY, /* on a tmpfs or a ramfs */
};

/*
 * From the root of all mounts, whatever a chroot shows, or else from the top of the file's own file
 * system. Returns its start within @buffer.
 */
const char *linux_file_path(const struct view *view, uint64_t file, bool crosses_mounts,
			    char buffer[GUEST_MAX_PATH]);
enum file_origin linux_file_origin(const struct view *view, uint64_t inode);
/* Reads at a multiple of GUEST_PAGE. Fails if that is not in the page cache. */
bool linux_file_page(const struct view *view, uint64_t inode, uint64_t offset,
		     uint8_t bytes[GUEST_PAGE]);

#endif
