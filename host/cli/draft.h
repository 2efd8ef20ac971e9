/* SPDX-License-Identifier: MIT */
/* A file with no name, which vanishes with vpmu unless it has taken another's place. */
#ifndef CLI_DRAFT_H
#define CLI_DRAFT_H

#include <stdbool.h>

/* These set errno if they fail. */

/* Returns one on the file system of @path, or -1. */
int draft_open(const char *path);

/*
 * Puts it at @path in one step, with the permissions of the file there, which moves to @backup
 * unless that is NULL. After a failure both are as they were. Either way @draft stays open.
 */
bool draft_install(int draft, const char *path, const char *backup);

/* Gives it a new name, beside @path or else among the temporary files. Returns that, or NULL. */
char *draft_rescue(int draft, const char *path);

#endif
