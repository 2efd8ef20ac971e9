/* SPDX-License-Identifier: MIT */
/* Writing and reading profiles, in perf's format. */
#ifndef PROFILE_PERF_FILE_H
#define PROFILE_PERF_FILE_H

#include <stdio.h>
#include <vpmu/event.h>
#include "profile/code.h"

struct profile_info {
	char *event; /* plain */
	enum vpmu_fidelity fidelity;
	bool has_chains;
	uint64_t lost;
	const char *machine; /* as uname gives it; only for writing */
};

/* Where a profile goes, as it is taken or read. Only @sample is required. */
struct profile_sink {
	void (*map)(void *opaque, uint32_t pid, const struct map *map);
	void (*sample)(void *opaque, const struct sample *sample);
	void (*lost)(void *opaque, uint64_t count);
	void *opaque;
};

struct perf_event_attr;
struct perf_writer;

/* Errors show in ferror(@file), which must be seekable. */
struct perf_writer *perf_writer_new(FILE *file, struct code *code,
				    const struct perf_event_attr *event);
struct profile_sink perf_writer_sink(struct perf_writer *writer);
/* Completes the file and frees the writer. Fails only if perf's cache could not be filled. */
bool perf_writer_finish(struct perf_writer *writer, const struct profile_info *info,
			GError **error);

/* Fills in @info and the code's symbols, and then gives the sink each sample. Free info->event. */
bool perf_read(FILE *file, struct code *code, struct profile_info *info,
	       const struct profile_sink *sink, GError **error);

#endif
