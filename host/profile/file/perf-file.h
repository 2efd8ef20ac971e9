/* SPDX-License-Identifier: MIT */
/* Writing and reading profiles, in perf's format. */
#ifndef PROFILE_FILE_PERF_FILE_H
#define PROFILE_FILE_PERF_FILE_H

#include <stdio.h>
#include "profile/profile.h"

struct perf_event_attr;
struct perf_reader;
struct perf_writer;

/* Errors show in ferror(@file), which must be seekable. @info must last, and may gain losses. */
struct perf_writer *perf_writer_new(FILE *file, struct code *code, const struct profile_info *info,
				    const struct perf_event_attr *event);
struct profile_sink perf_writer_sink(struct perf_writer *writer);
/* Completes the file and frees the writer. Fails only if perf's cache could not be filled. */
bool perf_writer_finish(struct perf_writer *writer, GError **error);

/* Fills in @info, but for its losses, and all the names of the code. Returns NULL on failure. */
struct perf_reader *perf_reader_new(FILE *file, struct code *code, struct profile_info *info,
				    GError **error);
/* Gives the sink all the rest, and frees the reader. */
bool perf_reader_finish(struct perf_reader *reader, const struct profile_sink *sink,
			GError **error);

#endif
