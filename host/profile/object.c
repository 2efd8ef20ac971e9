// SPDX-License-Identifier: MIT
#include "profile/frame-rules.h"
#include "profile/object.h"

struct object *object_new(const char *plain_name)
{
	struct object *object = g_new0(struct object, 1);

	object->name = g_strdup(plain_name);
	symbols_init(&object->symbols);
	object->frames = g_hash_table_new(NULL, NULL);
	object->used = g_hash_table_new(NULL, NULL);
	return object;
}

void object_free(struct object *object)
{
	frame_rules_free(object->rules);
	debug_info_free(object->info);
	g_hash_table_unref(object->used);
	g_hash_table_unref(object->frames);
	symbols_clear(&object->symbols);
	g_free(object->path);
	g_free(object->name);
	g_free(object);
}

const char *object_label(const struct object *object)
{
	const char *slash = object ? strrchr(object->name, '/') : NULL;

	if (!object)
		return "[unknown]";
	if (object->is_kernel)
		return "[kernel]";
	return slash ? slash + 1 : object->name;
}

void object_open(struct object *object, struct frames *frames)
{
	const struct elf_file *file = g_atomic_pointer_get(&object->file);

	if (!file || object->symbols_read)
		return;
	object->symbols_read = true;
	object->path = g_strdup(file->path);
	object->info = debug_info_new(file, frames, object->has_hosts_source);
	if (object->info)
		debug_info_add_symbols(object->info, &object->symbols);
}

const struct frame *object_frame(struct object *object, uint64_t offset)
{
	gpointer key = GSIZE_TO_POINTER(offset), frame = NULL;

	if (g_hash_table_lookup_extended(object->frames, key, NULL, &frame) || !object->info)
		return frame;
	frame = (gpointer)debug_info_frame(object->info, offset);
	g_hash_table_insert(object->frames, key, frame);
	return frame;
}
