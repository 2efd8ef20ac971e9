/* SPDX-License-Identifier: MIT */
/*
 * Files that the user asked for. An older result stays until the new one is whole, and then goes
 * in one step. Devices, pipes and open descriptors are written in place. These exit if they fail,
 * but for the two that may be called while a guest runs.
 */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

struct output {
	const char *path; /* as given */
	bool keeps_old; /* the older result becomes PATH.old */
	bool is_stream; /* people follow it, so it takes its name with its first bytes */

	FILE *file;
	char *target; /* the name that the draft is to take; NULL to write in place */
	int fd; /* the draft, or one to write in place; -1 if that is yet to be opened */
	int error; /* of a stream's first failed write */
	bool installed;
	int displaced; /* the file that a stream has replaced, or -1 */
};

/* Before a long job, with the first three fields set. See claims.h for @option and @role. */
void output_prepare(struct output *output, const char *option, const char *role);
/* Returns the same file each time. */
FILE *output_open(struct output *output, GError **error);
/* The same, but it exits if it fails. */
FILE *output_file(struct output *output);
/* Whether all so far has been written. */
bool output_flush(struct output *output, GError **error);
/* Whether a commit would displace a file. */
bool output_would_replace(const struct output *output);

/* The result is whole. */
void output_commit(struct output *output);
/* There is no result after all. Exiting does as much, but for a stream that has taken its name. */
void output_discard(struct output *output);

#endif
