// SPDX-License-Identifier: MIT
#include "profile/names/frames.h"

static guint hash_frame(gconstpointer key)
{
	const struct frame *frame = key;

	return (g_direct_hash(frame->name) * 31 + g_direct_hash(frame->caller)) * 31 +
	       g_direct_hash(frame->line.file) + frame->line.number * 2654435761u;
}

static gboolean same_frame(gconstpointer first, gconstpointer second)
{
	const struct frame *a = first, *b = second;

	return a->name == b->name && a->caller == b->caller && same_line(a->home, b->home) &&
	       same_line(a->line, b->line);
}

void frames_init(struct frames *frames)
{
	frames->list = g_ptr_array_new_with_free_func(g_free);
	frames->files = g_ptr_array_new_with_free_func((GDestroyNotify)source_file_free);
	frames->set = g_hash_table_new(hash_frame, same_frame);
	frames->by_path = g_hash_table_new(g_str_hash, g_str_equal);
	frames->names = g_string_chunk_new(4096);
}

void frames_clear(struct frames *frames)
{
	g_hash_table_unref(frames->set);
	g_hash_table_unref(frames->by_path);
	g_ptr_array_unref(frames->list);
	g_ptr_array_unref(frames->files);
	g_string_chunk_free(frames->names);
}

const struct frame *frames_add(struct frames *frames, struct frame frame)
{
	struct frame *known;

	frame.depth = frame.caller ? frame.caller->depth + 1 : 0;
	if (frame.depth > MAX_INLINED)
		return frame.caller;
	if (frame.name)
		frame.name = g_string_chunk_insert_const(frames->names, frame.name);
	known = g_hash_table_lookup(frames->set, &frame);
	if (known)
		return known;
	frame.number = frames->list->len + 1;
	known = g_memdup2(&frame, sizeof(frame));
	g_ptr_array_add(frames->list, known);
	g_hash_table_add(frames->set, known);
	return known;
}

struct source_file *frames_file(struct frames *frames, const char *path)
{
	struct source_file *file = g_hash_table_lookup(frames->by_path, path);

	if (file)
		return file;
	file = source_file_new(path, frames->files->len + 1);
	g_ptr_array_add(frames->files, file);
	g_hash_table_insert(frames->by_path, file->path, file);
	return file;
}
