// SPDX-License-Identifier: MIT
/* The file is one message of protocol buffers, in gzip. The numbers are those of its fields. */
#include <archive.h>
#include <archive_entry.h>
#include "base/rows.h"
#include "profile/views/pprof.h"

enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_DEFAULT_SAMPLE_TYPE = 14,

	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES = 2,
	SAMPLE_LABEL = 3,
	LOCATION_LINE = 4,
};

#define WIRE_NUMBER 0
#define WIRE_BYTES 2
#define FLUSH_BYTES 65536

struct export
{
	const struct calls *calls;
	struct archive *gzip;
	GByteArray *profile; /* the fields that have yet to be written */
	GHashTable *strings, *mappings; /* their numbers */
	struct pairs functions; /* pprof has one for each of ours in each file */
};

static void add_varint(GByteArray *message, uint64_t number)
{
	uint8_t bytes[MAX_PACKED_NUMBER];

	g_byte_array_append(message, bytes, pack_number(bytes, number) - bytes);
}

static void add_bytes(GByteArray *message, unsigned int field, const void *bytes, size_t size)
{
	add_varint(message, field << 3 | WIRE_BYTES);
	add_varint(message, size);
	g_byte_array_append(message, bytes, size);
}

/* Releases the inner one. */
static void add_message(GByteArray *message, unsigned int field, GByteArray *inner)
{
	add_bytes(message, field, inner->data, inner->len);
	g_byte_array_unref(inner);
}

/* Most messages have only numbers, in their fields from 1 on. */
static GByteArray *message_of(const uint64_t *numbers, size_t count)
{
	GByteArray *message = g_byte_array_new();

	for (size_t i = 0; i < count; i++) {
		add_varint(message, (i + 1) << 3 | WIRE_NUMBER);
		add_varint(message, numbers[i]);
	}
	return message;
}

#define MESSAGE(...)                                  \
	message_of((const uint64_t[]){ __VA_ARGS__ }, \
		   sizeof((uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t))

static uint64_t string(struct export *export, const char *text)
{
	gpointer number;

	if (!g_hash_table_lookup_extended(export->strings, text, NULL, &number)) {
		number = GUINT_TO_POINTER(g_hash_table_size(export->strings));
		g_hash_table_insert(export->strings, (char *)text, number);
		add_bytes(export->profile, PROFILE_STRING, text, strlen(text));
	}
	return GPOINTER_TO_UINT(number);
}

static void flush(struct export *export)
{
	archive_write_data(export->gzip, export->profile->data, export->profile->len);
	g_byte_array_set_size(export->profile, 0);
}

/* It claims to have all names, so that pprof opens no file for them. */
static uint64_t mapping(struct export *export, const struct object *object)
{
	guint id = GPOINTER_TO_UINT(g_hash_table_lookup(export->mappings, object));
	uint64_t name;

	if (id)
		return id;
	id = g_hash_table_size(export->mappings) + 1;
	g_hash_table_insert(export->mappings, (gpointer)object, GUINT_TO_POINTER(id));
	name = string(export, object ? object->name : object_label(NULL));
	add_message(export->profile, PROFILE_MAPPING,
		    MESSAGE(id, 0, 0, 0, name, 0, true, true, true, true));
	return id;
}

/* pprof names the profile after its first mapping. */
static void add_program(struct export *export)
{
	const GPtrArray *functions = export->calls->places.functions;

	for (guint i = 0; i < functions->len && !g_hash_table_size(export->mappings); i++) {
		const struct object *object =
			((const struct function *)functions->pdata[i])->object;

		if (object && *object->name == '/' && !strstr(object_label(object), ".so"))
			mapping(export, object);
	}
}

static uint64_t function_id(struct export *export, const struct spot *spot)
{
	const struct source_file *file = spot->line.file;
	uint32_t known = export->functions.count;
	uint64_t id =
		pairs_number(&export->functions, spot->function->number, file ? file->number : 0);

	if (id == known) {
		uint64_t name = string(export, spot->function->name);
		uint64_t path = string(export, file ? file->label : "");

		add_message(export->profile, PROFILE_FUNCTION,
			    MESSAGE(id, name, 0, path, spot->function->home.number));
	}
	return id;
}

static void add_location(struct export *export, uint32_t number)
{
	const struct spot *spot = places_spot(&export->calls->places, number);
	uint64_t owner = mapping(export, spot->function->object),
		 function = function_id(export, spot);
	GByteArray *location = MESSAGE(number + 1, owner);

	add_message(location, LOCATION_LINE, MESSAGE(function, spot->line.number));
	add_message(export->profile, PROFILE_LOCATION, location);
}

static void add_sample(struct export *export, uint32_t node)
{
	const struct calls *calls = export->calls;
	const uint64_t *sums = pairs_sums(&calls->tree, node);
	GByteArray *sample = g_byte_array_new(), *locations = g_byte_array_new(),
		   *values = g_byte_array_new();
	uint64_t key = string(export, "thread"), name;

	for (unsigned int i = 0; i < calls->tree.width; i++)
		add_varint(values, sums[i]);
	for (; calls_spot(calls, node); node = tree_parent(&calls->tree, node))
		add_varint(locations, tree_label(&calls->tree, node) + UINT64_C(1));
	name = string(export, calls_thread(calls, tree_label(&calls->tree, node))->task.name);
	add_message(sample, SAMPLE_LOCATIONS, locations);
	add_message(sample, SAMPLE_VALUES, values);
	add_message(sample, SAMPLE_LABEL, MESSAGE(key, name));
	add_message(export->profile, PROFILE_SAMPLE, sample);
}

static void add_all(struct export *export, unsigned int event)
{
	const struct calls *calls = export->calls;
	const struct profile_info *info = calls->info;
	uint64_t unit, chosen;

	string(export, "");
	unit = string(export, "count");
	for (unsigned int i = 0; i < calls->tree.width; i++) {
		uint64_t type = string(export, i >= SUM_EVENTS ? info->events[i - SUM_EVENTS].name :
					       info->is_exact  ? "calls" :
								 "samples");

		add_message(export->profile, PROFILE_SAMPLE_TYPE, MESSAGE(type, unit));
	}
	chosen = string(export, info->events[event].name);
	add_varint(export->profile, PROFILE_DEFAULT_SAMPLE_TYPE << 3 | WIRE_NUMBER);
	add_varint(export->profile, chosen);
	add_program(export);
	for (guint spot = 0; spot < calls->places.spots->len; spot++)
		add_location(export, spot);
	for (uint32_t node = 1; node < calls->tree.count; node++) {
		uint64_t any = 0;

		for (unsigned int i = 0; i < calls->tree.width; i++)
			any |= pairs_sums(&calls->tree, node)[i];
		if (any)
			add_sample(export, node);
		if (export->profile->len >= FLUSH_BYTES)
			flush(export);
	}
	flush(export);
}

void write_pprof(const struct calls *calls, unsigned int event, FILE *out)
{
	g_autoptr(GByteArray) profile = g_byte_array_new();
	g_autoptr(GHashTable) strings = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) mappings = g_hash_table_new(NULL, NULL);
	struct export export = { calls, archive_write_new(), profile, strings,
				 .mappings = mappings };
	struct archive_entry *entry = archive_entry_new();

	archive_write_add_filter_gzip(export.gzip);
	archive_write_set_options(export.gzip, "!timestamp");
	archive_write_set_format_raw(export.gzip);
	archive_write_set_bytes_per_block(export.gzip, 0);
	archive_write_open_FILE(export.gzip, out);
	archive_entry_set_filetype(entry, AE_IFREG);
	archive_write_header(export.gzip, entry);
	pairs_init(&export.functions, 0);
	add_all(&export, event);
	pairs_clear(&export.functions);
	archive_entry_free(entry);
	archive_write_free(export.gzip);
}
