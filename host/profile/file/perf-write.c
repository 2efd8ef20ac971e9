// SPDX-License-Identifier: MIT
/* Records go out in order of time and carry no other stamp, so perf has nothing to sort. */
#include "profile/describer.h"
#include "profile/file/exact-records.h"
#include "profile/file/names-section.h"
#include "profile/file/perf-cache.h"
#include "profile/file/perf-file.h"
#include "profile/file/perf-format.h"

#define NO_PID UINT32_MAX
#define MISC_BUILD_ID_SIZE (1u << 15)
#define RECENT_ADDRESSES 16384
#define EVENT_ID 1

struct perf_writer {
	FILE *file;
	struct code *code;
	const struct profile_info *info;
	struct perf_event_attr event;
	uint64_t data_start;
	uint32_t cpus;
	GHashTable *task_names; /* by thread id */
	struct describer *describer;
	struct exact_writer *exact; /* or NULL */

	/* Those that the describer has heard of. Samples come back to the same few. */
	struct noted {
		uint64_t address, space;
	} noted[RECENT_ADDRESSES];
};

static void write_header(const struct perf_writer *writer, uint64_t data_size)
{
	size_t attr_size = sizeof(writer->event) + sizeof(struct perf_section);
	struct perf_section ids = { sizeof(struct perf_header) + attr_size, sizeof(uint64_t) };
	struct perf_header header = {
		.size = sizeof(header),
		.attr_size = attr_size,
		.attrs = { sizeof(header), attr_size },
		.data = { writer->data_start, data_size },
		.features = { 1u << FEATURE_BUILD_ID | 1u << FEATURE_ARCH | 1u << FEATURE_NRCPUS |
				      1u << FEATURE_EVENT_DESC,
			      [FEATURE_VPMU / 64] = UINT64_C(1) << FEATURE_VPMU % 64 },
	};

	memcpy(header.magic, writer->info->is_exact ? EXACT_MAGIC : PERF_MAGIC,
	       sizeof(header.magic));
	fwrite(&header, sizeof(header), 1, writer->file);
	fwrite(&writer->event, sizeof(writer->event), 1, writer->file);
	fwrite(&ids, sizeof(ids), 1, writer->file);
	fwrite(&(uint64_t){ EVENT_ID }, ids.size, 1, writer->file);
}

struct perf_writer *perf_writer_new(FILE *file, struct code *code, const struct profile_info *info,
				    const struct perf_event_attr *event)
{
	struct perf_writer *writer = g_new0(struct perf_writer, 1);

	writer->file = file;
	writer->code = code;
	writer->info = info;
	writer->cpus = info->cpus;
	writer->describer = describer_new(code);
	if (info->is_exact)
		writer->exact = exact_writer_new(file, info, code, writer->describer);
	writer->event = *event;
	writer->event.size = sizeof(*event);
	writer->event.sample_type |= SAMPLE_FIELDS;
	writer->event.mmap = writer->event.comm = 1;
	writer->task_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	write_header(writer, 0);
	writer->data_start = ftello(file);
	put_record(file, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL,
		   &(struct perf_mmap){
			   .pid = NO_PID, .length = UINT64_MAX, .offset = ANCHOR_ADDRESS },
		   sizeof(struct perf_mmap), KERNEL_NAME ANCHOR_NAME);
	return writer;
}

static void write_map(void *opaque, uint32_t pid, const struct map *map)
{
	struct perf_mmap record = { pid, pid, map->start, map->end - map->start, map->offset };

	put_record(((struct perf_writer *)opaque)->file, PERF_RECORD_MMAP, PERF_RECORD_MISC_USER,
		   &record, sizeof(record), map->object->name);
}

static void write_task_name(struct perf_writer *writer, const struct task *task)
{
	gpointer tid = GUINT_TO_POINTER(task->tid);

	if (!g_strcmp0(g_hash_table_lookup(writer->task_names, tid), task->name))
		return;
	g_hash_table_insert(writer->task_names, tid, g_strdup(task->name));
	put_record(writer->file, PERF_RECORD_COMM, 0, &(struct perf_comm){ task->pid, task->tid },
		   sizeof(struct perf_comm), task->name);
}

static void note_address(struct perf_writer *writer, const struct sample *sample, bool in_kernel,
			 uint64_t address)
{
	struct noted *noted = &writer->noted[address % RECENT_ADDRESSES];
	struct noted now = { address, code_space(writer->code, sample->task.pid, in_kernel) };
	struct code_location location;

	if (!memcmp(noted, &now, sizeof(now)))
		return;
	*noted = now;
	location = sample_locate(writer->code, sample, in_kernel, address);
	describer_note(writer->describer, location.object, location.offset);
	if (!in_kernel)
		g_hash_table_add(writer->code->jit_object->used, GSIZE_TO_POINTER(address));
}

static void write_sample(void *opaque, const struct sample *sample)
{
	struct perf_writer *writer = opaque;
	struct perf_culprit culprit = { sizeof(culprit) - sizeof(culprit.size),
					sample->culprit.reason, sample->culprit.pc };
	struct {
		struct perf_sample fields;
		uint64_t count, chain[MAX_DEPTH + 2];
		struct perf_culprit room;
	} record;
	size_t size = sizeof(record.fields);

	record.fields =
		(struct perf_sample){ sample->addresses[0], sample->task.pid, sample->task.tid,
				      sample->time_ns,	    sample->cpu,      0,
				      sample->period };
	record.count = 0;
	/* perf would put the samples of a CPU that was plugged in later on the first. */
	writer->cpus = MAX(writer->cpus, sample->cpu + 1);
	for (unsigned int i = 0; i < sample->depth; i++) {
		note_address(writer, sample, i < sample->kernel_depth, sample->addresses[i]);
		if (i == sample->kernel_depth)
			record.chain[record.count++] = PERF_CONTEXT_USER;
		else if (!i)
			record.chain[record.count++] = PERF_CONTEXT_KERNEL;
		/* perf would take such an address for a change of context. */
		record.chain[record.count++] = MIN(sample->addresses[i], PERF_CONTEXT_MAX - 1);
	}
	if (writer->event.sample_type & PERF_SAMPLE_CALLCHAIN)
		size += (1 + record.count) * sizeof(uint64_t);
	if (writer->event.sample_type & PERF_SAMPLE_RAW) {
		memcpy((char *)&record + size, &culprit, sizeof(culprit));
		size += sizeof(culprit);
	}
	if (culprit.ip)
		note_address(writer, sample, sample->kernel_depth, culprit.ip);
	write_task_name(writer, &sample->task);
	put_record(writer->file, PERF_RECORD_SAMPLE,
		   sample->kernel_depth ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER, &record,
		   size, NULL);
}

static void write_lost(void *opaque, uint64_t count)
{
	put_record(((struct perf_writer *)opaque)->file, PERF_RECORD_LOST_SAMPLES, 0, &count,
		   sizeof(count), NULL);
}

struct profile_sink perf_writer_sink(struct perf_writer *writer)
{
	return writer->exact ? exact_writer_sink(writer->exact) :
			       (struct profile_sink){ write_map, write_lost, write_sample,
						      .opaque = writer };
}

static void write_build_ids(const struct perf_writer *writer)
{
	for (guint i = 0; i < writer->code->objects->len; i++) {
		const struct object *object = writer->code->objects->pdata[i];
		struct {
			uint32_t pid;
			struct build_id id;
			uint8_t padding[3];
		} record = { NO_PID, object->id, { 0 } };

		if (object->id.size && (g_hash_table_size(object->used) || object->is_kernel))
			put_record(writer->file, 0,
				   MISC_BUILD_ID_SIZE |
					   (object->is_kernel ? PERF_RECORD_MISC_KERNEL :
								PERF_RECORD_MISC_USER),
				   &record, sizeof(record), object->name);
	}
}

static void write_architecture(const struct perf_writer *writer)
{
	put_text(writer->file, writer->info->architecture->machine);
}

/* Those that there are, and those that are online. */
static void write_cpus(const struct perf_writer *writer)
{
	put_u32(writer->file, writer->cpus);
	put_u32(writer->file, writer->cpus);
}

static void write_event(const struct perf_writer *writer)
{
	put_u32(writer->file, 1);
	put_u32(writer->file, sizeof(writer->event));
	fwrite(&writer->event, sizeof(writer->event), 1, writer->file);
	/* perf matches the description to the event by its first id. */
	put_u32(writer->file, 1);
	put_text(writer->file, writer->info->events[0].name);
	put_u64(writer->file, EVENT_ID);
}

static void write_own_section(const struct perf_writer *writer)
{
	put_u32(writer->file, VPMU_SECTION_VERSION);
	names_write(writer->file, writer->code, writer->info);
}

/* Stock perf has no use for an exact profile. */
static bool finish_names(struct perf_writer *writer, GError **error)
{
	if (writer->exact)
		exact_writer_finish(writer->exact);
	describer_finish(writer->describer);
	code_share_out_kernel_pages(writer->code);
	return writer->exact || perf_cache_fill(writer->code, error);
}

bool perf_writer_finish(struct perf_writer *writer, GError **error)
{
	/* In the order of their bits. */
	static void (*const features[])(const struct perf_writer *) = {
		write_build_ids, write_architecture, write_cpus, write_event, write_own_section
	};
	bool cached = finish_names(writer, error);
	struct perf_section sections[G_N_ELEMENTS(features)] = { 0 };
	FILE *file = writer->file;
	off_t data_end = ftello(file);

	fwrite(sections, sizeof(sections), 1, file);
	for (size_t i = 0; i < G_N_ELEMENTS(features); i++) {
		sections[i].offset = ftello(file);
		features[i](writer);
		sections[i].size = ftello(file) - sections[i].offset;
	}
	if (!fseeko(file, data_end, SEEK_SET))
		fwrite(sections, sizeof(sections), 1, file);
	/* Only a whole file says that it has data. */
	if (!fseeko(file, 0, SEEK_SET) && !ferror(file))
		write_header(writer, data_end - writer->data_start);
	g_hash_table_unref(writer->task_names);
	g_free(writer);
	return cached;
}
