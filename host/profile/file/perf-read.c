// SPDX-License-Identifier: MIT
/* Streams a profile of vpmu's own making. The file is not trusted. */
#include <errno.h>
#include "profile/file/exact-records.h"
#include "profile/file/names-section.h"
#include "profile/file/perf-file.h"
#include "profile/file/perf-format.h"

struct perf_reader {
	struct code *code;
	struct profile_info *info;
	const struct profile_sink *sink;
	struct perf_header header;
	bool has_culprits;
	GHashTable *task_names; /* by thread id */
	struct sample *sample;
	struct input input;
};

static bool damaged(const struct perf_reader *reader, const char *part, GError **error)
{
	if (ferror(reader->input.file))
		return fail_with(error, "%s", g_strerror(errno));
	return fail_with(error, "it is %s in its %s; record it again",
			 feof(reader->input.file) ? "cut short" : "damaged", part);
}

static bool read_own_section(struct perf_reader *reader, GError **error)
{
	const struct perf_header *header = &reader->header;
	struct input *input = &reader->input;
	uint64_t before = 0;
	struct perf_section section;
	uint32_t version;

	for (size_t i = 0; i < G_N_ELEMENTS(header->features); i++)
		before += __builtin_popcountll(header->features[i]);
	if (!input_enter(input,
			 header->data.offset + header->data.size + (before - 1) * sizeof(section),
			 sizeof(section)) ||
	    !TAKE(input, section) || !input_enter(input, section.offset, section.size) ||
	    !TAKE(input, version))
		return damaged(reader, "symbols", error);
	if (version > VPMU_SECTION_VERSION)
		return fail_with(error, "it has the newer format %u; upgrade vpmu", version);
	return names_read(input, version, reader->code, reader->info) ||
	       damaged(reader, "symbols", error);
}

static bool read_header(struct perf_reader *reader, GError **error)
{
	struct perf_header *header = &reader->header;
	struct input *input = &reader->input;
	struct perf_event_attr event;

	if (!input_enter(input, 0, sizeof(*header)))
		return fail_with(error, "it is not a regular file; save it as one");
	if (!TAKE(input, *header))
		memset(header, 0, sizeof(*header));
	reader->info->is_exact = !memcmp(header->magic, EXACT_MAGIC, sizeof(header->magic));
	if (!reader->info->is_exact &&
	    memcmp(header->magic, PERF_MAGIC, sizeof(header->magic)) != 0)
		return fail_with(error, "it is not a profile; make one with 'vpmu record'");
	if (!(header->features[FEATURE_VPMU / 64] >> FEATURE_VPMU % 64))
		return fail_with(error, "perf made it, and not 'vpmu record'; use 'perf report'");
	if (!header->data.size)
		return fail_with(error, "its recording never finished; record it again");
	if (!read_own_section(reader, error))
		return false;
	if (!input_enter(input, header->attrs.offset, header->attrs.size) ||
	    !input_take(input, &event, PERF_ATTR_SIZE_VER0) ||
	    (event.sample_type & ~(PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW)) != SAMPLE_FIELDS)
		return damaged(reader, "header", error);
	reader->info->has_chains = event.sample_type & PERF_SAMPLE_CALLCHAIN;
	reader->has_culprits = event.sample_type & PERF_SAMPLE_RAW;
	return true;
}

struct perf_reader *perf_reader_new(FILE *file, struct code *code, struct profile_info *info,
				    GError **error)
{
	g_autofree struct perf_reader *reader = g_new0(struct perf_reader, 1);

	*info = (struct profile_info){ 0 };
	reader->code = code;
	reader->info = info;
	reader->input.file = file;
	return read_header(reader, error) ? g_steal_pointer(&reader) : NULL;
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

static bool read_sample(struct perf_reader *reader, uint16_t misc)
{
	const struct input *input = &reader->input;
	struct perf_culprit culprit = { .reason = VPMU_REASONS };
	size_t last = reader->has_culprits ? sizeof(culprit) : 0;
	struct sample *sample = reader->sample;
	struct perf_sample fields;
	const char *task;

	if (input->size < sizeof(fields) + last)
		return false;
	memcpy(&fields, input->buffer.words, sizeof(fields));
	memcpy(&culprit, input->buffer.text + input->size - last, last);
	task = g_hash_table_lookup(reader->task_names, GUINT_TO_POINTER(fields.tid));
	*sample = (struct sample){ .time_ns = fields.time,
				   .period = fields.period,
				   .cpu = fields.cpu,
				   .task = { fields.pid, fields.tid, task ? task : "[unknown]" },
				   .culprit = { culprit.ip, MIN(culprit.reason, VPMU_REASONS) } };
	if (!reader->info->has_chains) {
		sample->addresses[sample->depth++] = fields.ip;
		sample->kernel_depth =
			(misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
	} else if (!read_chain(sample, input->buffer.words + sizeof(fields) / 8,
			       (input->size - sizeof(fields) - last) / 8)) {
		return false;
	}
	reader->sink->sample(reader->sink->opaque, sample);
	return true;
}

static bool read_map(struct perf_reader *reader)
{
	const struct input *input = &reader->input;
	struct perf_mmap fields;

	if (input->size <= sizeof(fields))
		return false;
	memcpy(&fields, input->buffer.words, sizeof(fields));
	code_map(reader->code, fields.pid,
		 &(struct map){ fields.start, fields.start + fields.length, fields.offset,
				code_object(reader->code, input->buffer.text + sizeof(fields)) });
	return true;
}

static bool read_task_name(struct perf_reader *reader)
{
	const struct input *input = &reader->input;
	struct perf_comm fields;

	if (input->size <= sizeof(fields))
		return false;
	memcpy(&fields, input->buffer.words, sizeof(fields));
	g_hash_table_insert(reader->task_names, GUINT_TO_POINTER(fields.tid),
			    plain_text(input->buffer.text + sizeof(fields), ""));
	return true;
}

static bool read_record(struct perf_reader *reader, struct exact_reader *exact)
{
	struct input *input = &reader->input;
	struct perf_event_header header;

	if (!TAKE(input, header) || header.size <= sizeof(header) ||
	    !input_fill(input, header.size - sizeof(header)))
		return false;
	if (header.type == PERF_RECORD_MMAP)
		return read_map(reader);
	if (reader->info->is_exact)
		return exact_reader_take(exact, header.type, input, reader->sink);
	switch (header.type) {
	case PERF_RECORD_SAMPLE:
		return read_sample(reader, header.misc);
	case PERF_RECORD_COMM:
		return read_task_name(reader);
	case PERF_RECORD_LOST_SAMPLES:
		reader->info->lost += input->buffer.words[0];
		return input->size >= sizeof(uint64_t);
	default:
		return false;
	}
}

bool perf_reader_finish(struct perf_reader *reader, const struct profile_sink *sink, GError **error)
{
	g_autofree struct sample *sample = sample_new();
	g_autoptr(GHashTable) task_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	struct exact_reader *exact = exact_reader_new(reader->info, reader->code);
	bool good =
		input_enter(&reader->input, reader->header.data.offset, reader->header.data.size);

	reader->sink = sink;
	reader->sample = sample;
	reader->task_names = task_names;
	while (good && reader->input.left)
		good = read_record(reader, exact);
	if (!good)
		damaged(reader, reader->info->is_exact ? "counts" : "samples", error);
	exact_reader_free(exact);
	g_free(reader);
	return good;
}
