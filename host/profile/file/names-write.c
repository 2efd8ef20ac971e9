// SPDX-License-Identifier: MIT
#include "base/compare.h"
#include "profile/file/names-section.h"

static void write_events(FILE *file, const struct profile_info *info)
{
	put_u32(file, info->architecture->id);
	put_u32(file, info->lacks_callers ? SECTION_LACKS_CALLERS : 0);
	put_u32(file, info->event_count);
	for (unsigned int i = 0; i < info->event_count; i++) {
		put_u32(file, info->events[i].fidelity);
		put_u32(file, info->events[i].has_reasons);
		put_text(file, info->events[i].name);
	}
}

static void put_line(FILE *file, struct source_line line)
{
	put_u32(file, line.file ? line.file->number : 0);
	put_u32(file, line.number);
}

static void write_frames(FILE *file, const struct frames *frames)
{
	put_u32(file, frames->files->len);
	for (guint i = 0; i < frames->files->len; i++) {
		const struct source_file *source = frames->files->pdata[i];

		put_u32(file, source->state);
		fwrite(source->digest, sizeof(source->digest), 1, file);
		put_text(file, source->path);
	}
	put_u32(file, frames->list->len);
	for (guint i = 0; i < frames->list->len; i++) {
		const struct frame *frame = frames->list->pdata[i];

		put_u32(file, frame->caller ? frame->caller->number : 0);
		put_line(file, frame->home);
		put_line(file, frame->line);
		put_u32(file, frame->text);
		put_text(file, frame->name ?: "");
	}
}

static void write_symbol(FILE *file, const struct symbol *symbol)
{
	const struct symbol_details *details = symbol->details;
	size_t size = 0;
	const void *code = details->code ? g_bytes_get_data(details->code, &size) : NULL;

	put_u64(file, symbol->end - symbol->start);
	put_u64(file, symbol->start);
	put_u64(file, details->address);
	put_line(file, details->home);
	fwrite(details->digest, sizeof(details->digest), 1, file);
	put_u64(file, details->code_start);
	put_bytes(file, code, size);
	put_text(file, symbol->name);
}

static void write_object(FILE *file, const struct object *object)
{
	GHashTableIter frames;
	gpointer offset, frame;

	put_text(file, object->name);
	put_text(file, object->path ?: "");
	put_bytes(file, object->id.bytes, object->id.size);
	for (guint i = 0; i < object->symbols.list->len; i++)
		if (symbols_at(&object->symbols, i)->details)
			write_symbol(file, symbols_at(&object->symbols, i));
	put_u64(file, 0);
	g_hash_table_iter_init(&frames, object->frames);
	while (g_hash_table_iter_next(&frames, &offset, &frame)) {
		if (!frame)
			continue;
		put_u32(file, ((const struct frame *)frame)->number);
		put_u64(file, GPOINTER_TO_SIZE(offset));
	}
	put_u32(file, 0);
}

static int by_value(gconstpointer first, gconstpointer second)
{
	const gpointer *a = first, *b = second;

	return COMPARE(*a, *b);
}

static bool has_any(gpointer *addresses, guint count, const struct symbol *symbol)
{
	guint low = 0, high = count;

	while (low < high) {
		guint middle = low + (high - low) / 2;

		if (GPOINTER_TO_SIZE(addresses[middle]) < symbol->start)
			low = middle + 1;
		else
			high = middle;
	}
	return low < count && GPOINTER_TO_SIZE(addresses[low]) < symbol->end;
}

static void write_jit_code(FILE *file, const struct code *code)
{
	guint count;
	g_autofree gpointer *used = g_hash_table_get_keys_as_array(code->jit_object->used, &count);

	qsort(used, count, sizeof(*used), by_value);
	for (guint i = 0; i < code->jit.pieces->len; i++) {
		const struct jit_piece *piece = jit_piece_at(&code->jit, i);

		if (!has_any(used, count, &piece->symbol))
			continue;
		put_u64(file, piece->symbol.end - piece->symbol.start);
		put_u64(file, piece->symbol.start);
		put_u64(file, piece->time_ns);
		put_u32(file, piece->pid);
		put_text(file, piece->symbol.name);
	}
	put_u64(file, 0);
}

void names_write(FILE *file, const struct code *code, const struct profile_info *info)
{
	write_events(file, info);
	write_frames(file, &code->frames);
	write_jit_code(file, code);
	for (guint i = 0; i < code->objects->len; i++) {
		const struct object *object = code->objects->pdata[i];

		if (g_hash_table_size(object->used) && object != code->jit_object)
			write_object(file, object);
	}
}
