/* SPDX-License-Identifier: MIT */
/* The records of an exact profile. Each refers only to what has come before it. */
#ifndef PROFILE_FILE_EXACT_RECORDS_H
#define PROFILE_FILE_EXACT_RECORDS_H

#include "profile/file/stream.h"
#include "profile/profile.h"

enum exact_record {
	RECORD_OBJECT = 256, /* its name. They are numbered from 1 */
	RECORD_TASK, /* a struct perf_comm and its name. From 0 */
	/* These have rows, as base/rows.h packs them. */
	RECORD_BLOCKS,
	RECORD_PATHS,
	RECORD_RUNS,
};

enum {
	BLOCK_OBJECT,
	BLOCK_OFFSET,
	BLOCK_LENGTHS,
	BLOCK_PID,
	BLOCK_TIME_MS,
	BLOCK_COLUMNS
};

enum {
	PATH_OUTER,
	PATH_BLOCK,
	PATH_COLUMNS
};

/* The amounts follow. */
enum {
	RUN_TASK,
	RUN_PATH,
	RUN_BLOCK,
	RUN_CALLS,
	RUN_COLUMNS
};

#define MAX_COLUMNS (RUN_COLUMNS + MAX_PROFILE_EVENTS + VPMU_REASONS)

struct describer;

struct exact_writer *exact_writer_new(FILE *file, const struct profile_info *info,
				      struct code *code, struct describer *describer);
struct profile_sink exact_writer_sink(struct exact_writer *writer);
/* Writes what it has held back, and frees it. */
void exact_writer_finish(struct exact_writer *writer);

struct exact_reader *exact_reader_new(const struct profile_info *info, struct code *code);
void exact_reader_free(struct exact_reader *reader);
/* For the record that is in the input's buffer. */
bool exact_reader_take(struct exact_reader *reader, uint32_t type, const struct input *input,
		       const struct profile_sink *sink);

#endif
