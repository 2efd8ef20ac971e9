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

static gboolean names_same_file(gconstpointer first, gconstpointer second)
{
	return is_same_file(first, second);
}

GPtrArray *files_at_ends_of(const char *path)
{
	GPtrArray *files = g_ptr_array_new();

	while (path) {
		const char *slash = strchr(path, '/');

		if (!file_problem(path) &&
		    !g_ptr_array_find_with_equal_func(files, path, names_same_file, NULL))
			g_ptr_array_add(files, (char *)path);
		path = slash ? slash + 1 : NULL;
	}
	return files;
}

char *tidy_path(const char *path, bool is_ours)
{
	static const char base[] = "/.../";
	g_autofree char *tidy = NULL;

	if (is_ours && g_path_is_absolute(path) && strstr(path, "/../"))
		tidy = realpath(path, NULL);
	tidy = tidy ?: g_canonicalize_filename(path, base);
	if (g_path_is_absolute(path))
		return g_steal_pointer(&tidy);
	return g_strdup(g_str_has_prefix(tidy, base) ? tidy + strlen(base) : path);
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

bool path_is_within(const char *path, const char *directory)
{
	size_t length = strlen(directory);

	return g_str_has_prefix(path, directory) &&
	       (length == 1 || !path[length] || path[length] == '/');
}
