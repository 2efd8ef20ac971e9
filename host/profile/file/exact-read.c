// SPDX-License-Identifier: MIT
#include "base/rows.h"
#include "profile/file/exact-records.h"
#include "profile/file/perf-format.h"

struct exact_reader {
	struct code *code;
	unsigned int amounts;
	GPtrArray *objects;
	GArray *tasks;
	GStringChunk *names;
	uint32_t blocks, paths; /* so far */
};

struct exact_reader *exact_reader_new(const struct profile_info *info, struct code *code)
{
	struct exact_reader reader = { code, profile_amounts(info), g_ptr_array_new(),
				       g_array_new(FALSE, FALSE, sizeof(struct task)),
				       .names = g_string_chunk_new(4096) };

	g_ptr_array_add(reader.objects, NULL);
	return g_memdup2(&reader, sizeof(reader));
}

void exact_reader_free(struct exact_reader *reader)
{
	g_string_chunk_free(reader->names);
	g_array_unref(reader->tasks);
	g_ptr_array_unref(reader->objects);
	g_free(reader);
}

static bool take_task(struct exact_reader *reader, const struct input *input)
{
	g_autofree char *name = NULL;
	struct perf_comm fields;
	struct task task;

	if (input->size <= sizeof(fields))
		return false;
	memcpy(&fields, input->buffer.words, sizeof(fields));
	name = plain_text(input->buffer.text + sizeof(fields), "");
	task = (struct task){ fields.pid, fields.tid, g_string_chunk_insert(reader->names, name) };
	g_array_append_val(reader->tasks, task);
	return true;
}

static bool take_row(struct exact_reader *reader, uint32_t type, const uint64_t *row,
		     const struct profile_sink *sink)
{
	if (type == RECORD_BLOCKS) {
		if (row[BLOCK_OBJECT] >= reader->objects->len || !++reader->blocks)
			return false;
		sink->block(sink->opaque,
			    &(struct block){ reader->objects->pdata[row[BLOCK_OBJECT]],
					     row[BLOCK_OFFSET], row[BLOCK_LENGTHS], row[BLOCK_PID],
					     row[BLOCK_TIME_MS] });
	} else if (type == RECORD_PATHS) {
		if (row[PATH_OUTER] > reader->paths || row[PATH_BLOCK] >= reader->blocks ||
		    !++reader->paths)
			return false;
		sink->path(sink->opaque, (struct path){ row[PATH_OUTER], row[PATH_BLOCK] });
	} else {
		if (row[RUN_TASK] >= reader->tasks->len || row[RUN_PATH] > reader->paths ||
		    row[RUN_BLOCK] >= reader->blocks)
			return false;
		sink->run(sink->opaque,
			  &(struct run){ g_array_index(reader->tasks, struct task, row[RUN_TASK]),
					 row[RUN_PATH], row[RUN_BLOCK], row[RUN_CALLS],
					 row + RUN_COLUMNS });
	}
	return true;
}

static bool take_rows(struct exact_reader *reader, uint32_t type, size_t width,
		      const struct input *input, const struct profile_sink *sink)
{
	const uint8_t *at = (const uint8_t *)input->buffer.text, *end = at + input->size;
	uint64_t row[MAX_COLUMNS] = { 0 };

	while (at < end)
		if (!unpack_row(&at, end, row, width) || !take_row(reader, type, row, sink))
			return false;
	return true;
}

bool exact_reader_take(struct exact_reader *reader, uint32_t type, const struct input *input,
		       const struct profile_sink *sink)
{
	switch (type) {
	case RECORD_OBJECT:
		g_ptr_array_add(reader->objects, code_object(reader->code, input->buffer.text));
		return true;
	case RECORD_TASK:
		return take_task(reader, input);
	case RECORD_BLOCKS:
		return take_rows(reader, type, BLOCK_COLUMNS, input, sink);
	case RECORD_PATHS:
		return take_rows(reader, type, PATH_COLUMNS, input, sink);
	case RECORD_RUNS:
		return take_rows(reader, type, RUN_COLUMNS + reader->amounts, input, sink);
	default:
		return false;
	}
}
