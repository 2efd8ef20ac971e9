// SPDX-License-Identifier: MIT
#include "profile/file/names-section.h"

struct reading {
	struct input *input;
	uint32_t version;
	struct code *code;
	GPtrArray *files, *frames; /* by their numbers in the file, of which 0 is NULL */
};

static bool read_event(struct reading *reading, struct profile_info *info)
{
	struct input *input = reading->input;
	uint32_t fidelity, has_reasons = 0;
	g_autofree char *name = NULL;

	if (!TAKE(input, fidelity) || fidelity > VPMU_FIDELITY_ABSENT ||
	    (reading->version > 1 && !TAKE(input, has_reasons)) ||
	    (has_reasons && profile_has_reasons(info)) || !input_take_text(input))
		return false;
	name = plain_text(input->buffer.text, "");
	info->events[info->event_count++] =
		(struct profile_event){ g_string_chunk_insert(reading->code->frames.names, name),
					fidelity, has_reasons };
	return true;
}

static bool read_events(struct reading *reading, struct profile_info *info)
{
	uint32_t architecture, flags, count;

	if (!TAKE(reading->input, architecture) || !TAKE(reading->input, flags) ||
	    !TAKE(reading->input, count) || !count ||
	    count > (info->is_exact ? MAX_PROFILE_EVENTS : 1))
		return false;
	info->architecture = architecture_with_id(architecture);
	info->lacks_callers = flags & SECTION_LACKS_CALLERS;
	while (info->event_count < count)
		if (!read_event(reading, info))
			return false;
	return true;
}

/* Reads a number, and gives the item that has it. */
static bool take_one_of(struct input *input, const GPtrArray *items, void *item)
{
	uint32_t number;

	if (!TAKE(input, number) || number >= items->len)
		return false;
	memcpy(item, &items->pdata[number], sizeof(gpointer));
	return true;
}

static bool take_line(struct reading *reading, struct source_line *line)
{
	return take_one_of(reading->input, reading->files, &line->file) &&
	       TAKE(reading->input, line->number);
}

static bool read_file(struct reading *reading)
{
	struct input *input = reading->input;
	uint8_t digest[DIGEST_SIZE];
	struct source_file *file;
	uint32_t state;

	if (!TAKE(input, state) || state >= SOURCE_STATES || !TAKE(input, digest) ||
	    !input_take_text(input))
		return false;
	file = frames_file(&reading->code->frames, input->buffer.text);
	file->state = state;
	memcpy(file->digest, digest, sizeof(digest));
	g_ptr_array_add(reading->files, file);
	return true;
}

static bool read_frame(struct reading *reading)
{
	struct input *input = reading->input;
	struct frame frame = { 0 };

	if (!take_one_of(input, reading->frames, &frame.caller) ||
	    !take_line(reading, &frame.home) || !take_line(reading, &frame.line) ||
	    !TAKE(input, frame.text) || !input_take_text(input))
		return false;
	frame.name = frame.caller ? input->buffer.text : NULL;
	g_ptr_array_add(reading->frames, (gpointer)frames_add(&reading->code->frames, frame));
	return true;
}

static bool read_list(struct reading *reading, bool (*read_item)(struct reading *))
{
	uint32_t count;

	if (!TAKE(reading->input, count))
		return false;
	while (count && read_item(reading))
		count--;
	return !count;
}

static bool read_jit_code(struct reading *reading)
{
	struct input *input = reading->input;
	uint64_t size, start, time_ns;
	uint32_t pid;

	while (TAKE(input, size)) {
		if (!size) {
			jit_code_seal(&reading->code->jit);
			return true;
		}
		if (!TAKE(input, start) || !TAKE(input, time_ns) || !TAKE(input, pid) ||
		    !input_take_text(input))
			break;
		jit_code_add(&reading->code->jit, pid, time_ns, start, size, input->buffer.text);
	}
	return false;
}

static bool read_details(struct reading *reading, struct symbol_details *details)
{
	struct input *input = reading->input;

	if (!TAKE(input, details->address) || !take_line(reading, &details->home) ||
	    !TAKE(input, details->digest) || !TAKE(input, details->code_start) ||
	    !input_take_text(input))
		return false;
	details->code = input->size ? g_bytes_new(input->buffer.text, input->size) : NULL;
	return true;
}

/* They are in order, and do not overlap. */
static bool read_symbols(struct reading *reading, struct symbols *symbols)
{
	struct input *input = reading->input;
	struct symbol symbol = { .name = input->buffer.text, .is_code = true };
	uint64_t size;

	while (TAKE(input, size)) {
		if (!size)
			return true;
		if (!TAKE(input, symbol.start) || symbol.start < symbol.end ||
		    symbol.start + size < size)
			break;
		symbol.end = symbol.start + size;
		symbol.details = g_new0(struct symbol_details, 1);
		symbol.details->address = symbol.start;
		if ((reading->version > 1 && !read_details(reading, symbol.details)) ||
		    !input_take_text(input)) {
			symbol_details_free(symbol.details);
			break;
		}
		symbols_add(symbols, symbol);
	}
	return false;
}

static bool read_identity(struct input *input, struct object *object)
{
	if (!input_take_text(input))
		return false;
	object->path = *input->buffer.text ? g_strdup(input->buffer.text) : NULL;
	if (!input_take_text(input) || input->size > BUILD_ID_SIZE)
		return false;
	object->id.size = input->size;
	memcpy(object->id.bytes, input->buffer.text, input->size);
	return true;
}

static bool read_places(struct reading *reading, struct object *object)
{
	gpointer frame;
	uint64_t offset;

	while (take_one_of(reading->input, reading->frames, &frame)) {
		if (!frame)
			return true;
		if (!TAKE(reading->input, offset))
			break;
		g_hash_table_insert(object->frames, GSIZE_TO_POINTER(offset), frame);
	}
	return false;
}

static bool read_object(struct reading *reading)
{
	struct object *object = input_take_text(reading->input) ?
					code_object(reading->code, reading->input->buffer.text) :
					NULL;

	if (!object || object->symbols_read)
		return false;
	object->symbols_read = true;
	if (reading->version == 1)
		return read_symbols(reading, &object->symbols);
	return read_identity(reading->input, object) && read_symbols(reading, &object->symbols) &&
	       read_places(reading, object);
}

bool names_read(struct input *input, uint32_t version, struct code *code, struct profile_info *info)
{
	g_autoptr(GPtrArray) files = g_ptr_array_new(), frames = g_ptr_array_new();
	struct reading reading = { input, version, code, files, frames };
	bool good;

	g_ptr_array_add(files, NULL);
	g_ptr_array_add(frames, NULL);
	if (version == 1)
		good = read_event(&reading, info);
	else
		good = version && read_events(&reading, info) && read_list(&reading, read_file) &&
		       read_list(&reading, read_frame) && read_jit_code(&reading);
	while (good && input->left)
		good = read_object(&reading);
	return good;
}
