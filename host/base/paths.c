// SPDX-License-Identifier: MIT
#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include "base/error.h"
#include "base/paths.h"

/* As in Linux. */
#define MAX_LINKS 40

char *installed_path(const char *relative)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *from_self = g_build_filename("../..", relative, NULL);

	return g_canonicalize_filename(from_self, self ?: "/proc/self/exe");
}

int memory_file(const char *name, GError **error)
{
	int fd = memfd_create(name, MFD_CLOEXEC);

	call_succeeded(fd, "make a file in memory", error);
	return fd;
}

const char *file_problem(const char *path)
{
	struct stat file;

	if (stat(path, &file) || access(path, R_OK))
		return g_strerror(errno);
	return S_ISREG(file.st_mode) ? NULL : "Not a regular file";
}

bool is_same_file(const char *first, const char *second)
{
	struct stat a, b;

	return !stat(first, &a) && !stat(second, &b) && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

int descriptor_named(const char *path)
{
	g_autofree char *directory = g_path_get_dirname(path), *name = g_path_get_basename(path);
	guint64 number;

	if (!is_same_file(directory, "/proc/self/fd") ||
	    !g_ascii_string_to_unsigned(name, 10, 0, G_MAXINT, &number, NULL))
		return -1;
	return (int)number;
}

char *follow_links(const char *path)
{
	char *end = g_strdup(path);

	for (int i = 0; i < MAX_LINKS && descriptor_named(end) < 0; i++) {
		g_autofree char *directory = g_path_get_dirname(end);
		g_autofree char *text = g_file_read_link(end, NULL);

		if (!text)
			break;
		g_free(end);
		end = g_build_filename(g_path_is_absolute(text) ? "" : directory, text, NULL);
	}
	return end;
}
