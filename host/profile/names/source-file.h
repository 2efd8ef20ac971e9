/* SPDX-License-Identifier: MIT */
/* A file of source code. A profile keeps no source, but only enough to know it again. */
#ifndef PROFILE_NAMES_SOURCE_FILE_H
#define PROFILE_NAMES_SOURCE_FILE_H

#include <stdint.h>
#include <time.h>
#include "base/error.h"

#define DIGEST_SIZE 16

/* When the profile was recorded. Profiles store these numbers. */
enum source_state {
	SOURCE_UNSEEN,
	SOURCE_SEEN,
	SOURCE_NEWER, /* than a program that was built from it */
	SOURCE_STATES
};

struct source_file {
	char *path; /* as the compiler had it */
	char *label; /* the same, plain */
	uint32_t number;
	enum source_state state;
	uint8_t digest[DIGEST_SIZE];

	/* While recording. */
	bool examined;
	struct timespec modified;
	GArray *line_hashes;
};

struct source_file *source_file_new(const char *path, uint32_t number);
void source_file_free(struct source_file *file);

/* The last part of its label. */
const char *source_file_name(const struct source_file *file);

/* While recording: takes note of it as it is now, for a program that was built at that time. */
void source_file_examine(struct source_file *file, struct timespec built);
/* After that: tells a line by its text, whatever its number and indentation. 0 if there is none. */
uint32_t source_file_line_hash(const struct source_file *file, uint32_t line);

/*
 * Its lines, plain, if it is still as it was recorded. A project that has moved is also looked for
 * under the working directory. With @trusts_newer, the time of the build does not matter.
 */
GPtrArray *source_file_lines(const struct source_file *file, bool trusts_newer, GError **error);

void digest_of(const void *bytes, size_t size, uint8_t digest[DIGEST_SIZE]);

#endif
