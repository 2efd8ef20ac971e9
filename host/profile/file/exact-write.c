// SPDX-License-Identifier: MIT
#include "base/rows.h"
#include "profile/describer.h"
#include "profile/file/exact-records.h"
#include "profile/file/perf-format.h"

#define RECORD_BYTES 32768
#define KINDS (RECORD_RUNS - RECORD_BLOCKS + 1)

struct exact_writer {
	FILE *file;
	struct code *code;
	struct describer *describer;
	unsigned int amounts;
	GHashTable *objects; /* their numbers */
	GHashTable *tasks; /* likewise, plus 1, by text */
	struct task last_task;
	uint64_t last_task_number;

	struct rows {
		uint64_t above[MAX_COLUMNS];
		size_t size;
		uint8_t bytes[RECORD_BYTES + MAX_COLUMNS * MAX_PACKED_NUMBER];
	} rows[KINDS];
};

struct exact_writer *exact_writer_new(FILE *file, const struct profile_info *info,
				      struct code *code, struct describer *describer)
{
	struct exact_writer *writer = g_new0(struct exact_writer, 1);

	writer->file = file;
	writer->code = code;
	writer->describer = describer;
	writer->amounts = profile_amounts(info);
	writer->objects = g_hash_table_new(NULL, NULL);
	writer->tasks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return writer;
}

static void write_records(struct exact_writer *writer)
{
	for (unsigned int kind = 0; kind < KINDS; kind++) {
		struct rows *rows = &writer->rows[kind];

		if (rows->size)
			put_record(writer->file, RECORD_BLOCKS + kind, 0, rows->bytes, rows->size,
				   NULL);
		rows->size = 0;
		memset(rows->above, 0, sizeof(rows->above));
	}
}

static void add_row(struct exact_writer *writer, enum exact_record kind, const uint64_t *row,
		    size_t width)
{
	struct rows *rows = &writer->rows[kind - RECORD_BLOCKS];

	rows->size = pack_row(rows->bytes + rows->size, rows->above, row, width) - rows->bytes;
	if (rows->size >= RECORD_BYTES)
		write_records(writer);
}

static uint64_t object_number(struct exact_writer *writer, struct object *object)
{
	guint number = GPOINTER_TO_UINT(g_hash_table_lookup(writer->objects, object));

	if (number || !object)
		return number;
	put_record(writer->file, RECORD_OBJECT, 0, "", 0, object->name);
	number = g_hash_table_size(writer->objects) + 1;
	g_hash_table_insert(writer->objects, object, GUINT_TO_POINTER(number));
	return number;
}

static void expect_map(void *writer, uint32_t pid G_GNUC_UNUSED, const struct map *map)
{
	describer_expect(((struct exact_writer *)writer)->describer, map->object);
}

static void write_block(void *opaque, const struct block *block)
{
	struct exact_writer *writer = opaque;
	struct object *named = block->time_ms ? writer->code->jit_object : block->object;
	uint64_t offset = block->offset, lengths = block->lengths;

	add_row(writer, RECORD_BLOCKS,
		(const uint64_t[]){ object_number(writer, block->object), block->offset,
				    block->lengths, block->pid, block->time_ms },
		BLOCK_COLUMNS);
	do {
		describer_note(writer->describer, named, offset);
		offset += take_length(&lengths);
	} while (lengths);
}

static void write_path(void *writer, struct path path)
{
	add_row(writer, RECORD_PATHS, (const uint64_t[]){ path.outer, path.block }, PATH_COLUMNS);
}

/* The sink's user keeps a name where it is. */
static uint64_t task_number(struct exact_writer *writer, const struct task *task)
{
	g_autofree char *key = NULL;
	guint number;

	if (!memcmp(task, &writer->last_task, sizeof(*task)))
		return writer->last_task_number;
	key = g_strdup_printf("%u %u %s", task->pid, task->tid, task->name);
	number = GPOINTER_TO_UINT(g_hash_table_lookup(writer->tasks, key));
	if (!number) {
		put_record(writer->file, RECORD_TASK, 0,
			   &(struct perf_comm){ task->pid, task->tid }, sizeof(struct perf_comm),
			   task->name);
		number = g_hash_table_size(writer->tasks) + 1;
		g_hash_table_insert(writer->tasks, g_steal_pointer(&key), GUINT_TO_POINTER(number));
	}
	writer->last_task = *task;
	writer->last_task_number = number - 1;
	return writer->last_task_number;
}

static void write_run(void *opaque, const struct run *run)
{
	struct exact_writer *writer = opaque;
	uint64_t row[MAX_COLUMNS];

	row[RUN_TASK] = task_number(writer, &run->task);
	row[RUN_PATH] = run->path;
	row[RUN_BLOCK] = run->block;
	row[RUN_CALLS] = run->calls;
	memcpy(row + RUN_COLUMNS, run->amounts, writer->amounts * sizeof(*row));
	add_row(writer, RECORD_RUNS, row, RUN_COLUMNS + writer->amounts);
}

struct profile_sink exact_writer_sink(struct exact_writer *writer)
{
	return (struct profile_sink){ .map = expect_map,
				      .block = write_block,
				      .path = write_path,
				      .run = write_run,
				      .opaque = writer };
}

void exact_writer_finish(struct exact_writer *writer)
{
	write_records(writer);
	g_hash_table_unref(writer->tasks);
	g_hash_table_unref(writer->objects);
	g_free(writer);
}
