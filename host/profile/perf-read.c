// SPDX-License-Identifier: MIT
/* Streams a profile of vpmu's own making. The file is not trusted. */
#include <errno.h>
#include "profile/perf-file.h"
#include "profile/perf-format.h"

#define MAX_TEXT 65536

struct reader {
	FILE *file;
	uint64_t left; /* of the section */
	struct code *code;
	struct profile_info *info;
	const struct profile_sink *sink;
	GHashTable *task_names; /* by thread id */
	struct sample *sample;
	union {
		uint64_t words[MAX_TEXT / 8];
		char text[MAX_TEXT + 1];
	} buffer;
};

static bool enter(struct reader *reader, uint64_t offset, uint64_t size)
{
	reader->left = size;
	return offset <= INT64_MAX && !fseeko(reader->file, (off_t)offset, SEEK_SET);
}

static bool take(struct reader *reader, void *data, size_t size)
{
	if (size > reader->left)
		return false;
	reader->left -= size;
	return fread_unlocked(data, 1, size, reader->file) == size;
}

#define TAKE(reader, variable) take(reader, &(variable), sizeof(variable))

/* Into the buffer. */
static bool take_text(struct reader *reader)
{
	uint32_t size;

	if (!TAKE(reader, size) || size > MAX_TEXT || !take(reader, reader->buffer.text, size))
		return false;
	reader->buffer.text[size] = '\0';
	return true;
}

static bool read_symbols(struct reader *reader, struct object *object)
{
	struct symbol symbol = { .name = reader->buffer.text, .is_code = true };
	uint64_t size;

	if (object->symbols_read)
		return false;
	object->symbols_read = true;
	while (TAKE(reader, size)) {
		if (!size) {
			symbols_seal(&object->symbols);
			return true;
		}
		if (!TAKE(reader, symbol.start) || !take_text(reader))
			break;
		symbol.end = symbol.start + size;
		symbols_add(&object->symbols, symbol);
	}
	return false;
}

static bool damaged(const struct reader *reader, const char *part, GError **error)
{
	if (ferror(reader->file))
		return fail_with(error, "%s", g_strerror(errno));
	return fail_with(error, "it is %s in its %s; record it again",
			 feof(reader->file) ? "cut short" : "damaged", part);
}

static bool read_own_section(struct reader *reader, const struct perf_header *header,
			     GError **error)
{
	uint64_t before = 0;
	struct perf_section section;
	uint32_t version, fidelity;

	for (size_t i = 0; i < G_N_ELEMENTS(header->features); i++)
		before += __builtin_popcountll(header->features[i]);
	if (!enter(reader, header->data.offset + header->data.size + (before - 1) * sizeof(section),
		   sizeof(section)) ||
	    !TAKE(reader, section) || !enter(reader, section.offset, section.size) ||
	    !TAKE(reader, version))
		return damaged(reader, "symbols", error);
	if (version > VPMU_SECTION_VERSION)
		return fail_with(error, "it has the newer format %u; upgrade vpmu", version);
	if (!TAKE(reader, fidelity) || fidelity > VPMU_FIDELITY_ABSENT || !take_text(reader))
		return damaged(reader, "symbols", error);
	reader->info->fidelity = fidelity;
	reader->info->event = plain_text(reader->buffer.text, "");
	while (reader->left)
		if (!take_text(reader) ||
		    !read_symbols(reader, code_object(reader->code, reader->buffer.text)))
			return damaged(reader, "symbols", error);
	return true;
}

static bool read_chain(struct sample *sample, const uint64_t *words, size_t count)
{
	bool in_kernel = false;

	if (!count || words[0] != count - 1)
		return false;
	for (size_t i = 1; i < count; i++) {
		if (words[i] >= PERF_CONTEXT_MAX) {
			in_kernel = words[i] == PERF_CONTEXT_KERNEL && !sample->depth;
		} else if (sample->depth < MAX_DEPTH) {
			sample->addresses[sample->depth++] = words[i];
			sample->kernel_depth += in_kernel;
		}
	}
	return sample->depth;
}

static bool read_sample(struct reader *reader, uint16_t misc, size_t size)
{
	size_t fixed = sizeof(struct perf_sample) / 8;
	struct sample *sample = reader->sample;
	struct perf_sample fields;
	const char *task;

	if (size < sizeof(fields))
		return false;
	memcpy(&fields, reader->buffer.words, sizeof(fields));
	task = g_hash_table_lookup(reader->task_names, GUINT_TO_POINTER(fields.tid));
	*sample = (struct sample){ fields.time, fields.period,
				   fields.cpu,	fields.pid,
				   fields.tid,	task ? task : "[unknown]",
				   0,		0 };
	if (!reader->info->has_chains) {
		sample->addresses[sample->depth++] = fields.ip;
		sample->kernel_depth =
			(misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
	} else if (!read_chain(sample, reader->buffer.words + fixed, size / 8 - fixed)) {
		return false;
	}
	reader->sink->sample(reader->sink->opaque, sample);
	return true;
}

static bool read_map(struct reader *reader, size_t size)
{
	struct perf_mmap fields;

	if (size <= sizeof(fields))
		return false;
	memcpy(&fields, reader->buffer.words, sizeof(fields));
	code_map(reader->code, fields.pid,
		 &(struct map){ fields.start, fields.start + fields.length, fields.offset,
				code_object(reader->code, reader->buffer.text + sizeof(fields)) });
	return true;
}

static bool read_task_name(struct reader *reader, size_t size)
{
	struct perf_comm fields;

	if (size <= sizeof(fields))
		return false;
	memcpy(&fields, reader->buffer.words, sizeof(fields));
	g_hash_table_insert(reader->task_names, GUINT_TO_POINTER(fields.tid),
			    plain_text(reader->buffer.text + sizeof(fields), ""));
	return true;
}

static bool read_record(struct reader *reader)
{
	struct perf_event_header header;
	size_t size;

	if (!TAKE(reader, header) || header.size < sizeof(header) + sizeof(uint64_t))
		return false;
	size = header.size - sizeof(header);
	if (!take(reader, reader->buffer.words, size))
		return false;
	reader->buffer.text[size] = '\0';
	switch (header.type) {
	case PERF_RECORD_SAMPLE:
		return read_sample(reader, header.misc, size);
	case PERF_RECORD_MMAP:
		return read_map(reader, size);
	case PERF_RECORD_COMM:
		return read_task_name(reader, size);
	case PERF_RECORD_LOST_SAMPLES:
		reader->info->lost += reader->buffer.words[0];
		return true;
	default:
		return false;
	}
}

static bool read_all(struct reader *reader, GError **error)
{
	struct perf_header header = { 0 };
	struct perf_event_attr event;

	if (!enter(reader, 0, sizeof(header)))
		return fail_with(error, "it is not a regular file; save it as one");
	if (!TAKE(reader, header) || memcmp(header.magic, PERF_MAGIC, sizeof(header.magic)) != 0)
		return fail_with(error, "it is not a profile; make one with 'vpmu record'");
	if (!(header.features[FEATURE_VPMU / 64] >> FEATURE_VPMU % 64))
		return fail_with(error, "perf made it, and not 'vpmu record'; use 'perf report'");
	if (!header.data.size)
		return fail_with(error, "its recording never finished; record it again");
	if (!enter(reader, header.attrs.offset, header.attrs.size) ||
	    !take(reader, &event, PERF_ATTR_SIZE_VER0) ||
	    (event.sample_type & ~PERF_SAMPLE_CALLCHAIN) != SAMPLE_FIELDS)
		return damaged(reader, "header", error);
	reader->info->has_chains = event.sample_type & PERF_SAMPLE_CALLCHAIN;
	if (!read_own_section(reader, &header, error))
		return false;
	if (!enter(reader, header.data.offset, header.data.size))
		return damaged(reader, "header", error);
	while (reader->left)
		if (!read_record(reader))
			return damaged(reader, "samples", error);
	return true;
}

bool perf_read(FILE *file, struct code *code, struct profile_info *info,
	       const struct profile_sink *sink, GError **error)
{
	g_autofree struct sample *sample = sample_new();
	g_autoptr(GHashTable) task_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	struct reader reader = { .file = file,
				 .code = code,
				 .info = info,
				 .sink = sink,
				 .task_names = task_names,
				 .sample = sample };

	*info = (struct profile_info){ 0 };
	return read_all(&reader, error);
}
