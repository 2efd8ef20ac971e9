/* SPDX-License-Identifier: MIT */
/* Where vpmu's own files are, and what a path leads to. */
#ifndef BASE_PATHS_H
#define BASE_PATHS_H

#include <glib.h>
#include <stdbool.h>

/* A file of vpmu's own, such as "share/vpmu/init", found from the executable's place. */
char *installed_path(const char *relative);

/* Returns a new file that has no path and lives in memory, or -1. */
int memory_file(const char *name, GError **error);

/* Returns why a path is not a readable regular file, or NULL if it is one. */
const char *file_problem(const char *path);
bool is_same_file(const char *first, const char *second);
/* For absolute paths, by their text alone. A directory is within itself. */
bool path_is_within(const char *path, const char *directory);
/* The files at a path and at its ever shorter ends, as in a project that has moved here. */
GPtrArray *files_at_ends_of(const char *path);
/* Without "." and "..". Those are taken at their word, unless it @is_ours and is there. */
char *tidy_path(const char *path, bool is_ours);
/* The number of our descriptor that a path such as /dev/fd/1 stands for, or -1. */
int descriptor_named(const char *path);
/* Where a symbolic link leads, whether or not anything is there. Stops at a descriptor's name. */
char *follow_links(const char *path);

#endif
