// SPDX-License-Identifier: MIT
#include "measure/census.h"
#include "measure/sampling-data.h"
#include "profile/unwind.h"

void sampling_add_maps(struct sampling *sampling, uint32_t pid, GArray *maps)
{
	for (guint i = 0; i < maps->len; i++) {
		const struct map *map = &g_array_index(maps, struct map, i);

		if (!code_map(sampling->code, pid, map))
			continue;
		if (sampling->sink.map)
			sampling->sink.map(sampling->sink.opaque, pid, map);
		if (sampling->target.command)
			jit_sources_note_map(&sampling->jit, pid, map->object->name);
	}
	if (sampling->census)
		census_client_set_maps(sampling->census, pid, maps);
}

static bool take_maps(struct sampling *sampling, const struct control_maps *list, size_t size)
{
	g_autoptr(GArray) maps = g_array_new(FALSE, FALSE, sizeof(struct map));

	if (size < sizeof(*list) || (size - sizeof(*list)) % sizeof(*list->maps))
		return false;
	for (size_t i = 0; i < (size - sizeof(*list)) / sizeof(*list->maps); i++) {
		const struct code_map *raw = &list->maps[i];
		struct map map = { raw->start, raw->end,
				   raw->file == MAP_ANONYMOUS_CODE ? raw->start : raw->offset,
				   guest_files_object(&sampling->files, raw->file) };

		g_array_append_val(maps, map);
	}
	sampling_add_maps(sampling, list->pid, maps);
	return true;
}

static bool take_code_page(struct sampling *sampling, const struct control_file_page *page,
			   size_t size)
{
	if (size == sizeof(*page))
		code_add_kernel_page(sampling->code, page->offset, page->bytes);
	return size == sizeof(*page);
}

void sampling_note_losses(struct sampling *sampling, uint64_t lost)
{
	if (lost > sampling->info.lost && sampling->sink.lost)
		sampling->sink.lost(sampling->sink.opaque, lost - sampling->info.lost);
	sampling->info.lost = MAX(sampling->info.lost, lost);
}

static const struct calling_convention *convention_of(const struct sampling *sampling,
						      const struct control_sample *raw)
{
	const struct architecture *architecture = sampling->target.architecture;

	return (raw->flags & SAMPLE_32_BIT) && architecture->convention_32 ?
		       architecture->convention_32 :
		       architecture->convention;
}

static void add_chain(struct sampling *sampling, const struct control_sample *raw)
{
	struct sample *sample = sampling->sample;
	bool goes_on_in_user = raw->flags & SAMPLE_USER_REGISTERS;

	memcpy(sample->addresses, raw->frames, raw->frame_count * sizeof(*raw->frames));
	sample->depth = sample->kernel_depth = raw->frame_count;
	if (raw->flags & SAMPLE_HAS_REGISTERS)
		unwind(sampling->code, goes_on_in_user ? raw->pid : PID_OF_ALL, raw,
		       convention_of(sampling, raw), sample);
	if (!goes_on_in_user)
		sample->kernel_depth = sample->depth;
}

/* But for init and the kernel's threads, all that runs in a command's guest comes from it. */
static bool is_left_out(const struct target *target, const struct control_sample *raw)
{
	return !target->whole_vm && !target->follows_tasks &&
	       (raw->pid <= 1 || (raw->flags & SAMPLE_OF_KERNEL_THREAD));
}

static bool is_whole(const struct control_sample *raw, size_t size)
{
	size_t needed = sizeof(*raw);

	if (size < needed || raw->frame_count > MAX_KERNEL_FRAMES)
		return false;
	for (size_t i = 0; i < CONTROL_STACKS; i++)
		needed += MIN(raw->stacks[i].size, CONTROL_MAX_PAYLOAD);
	return size == needed + raw->frame_count * sizeof(*raw->frames);
}

static void pass_sample(void *opaque, void *item, const char *label)
{
	struct sampling *sampling = opaque;
	struct sample *sample = item;

	sample->task.name = label ?: sample->task.name;
	sampling->samples++;
	sampling->sink.sample(sampling->sink.opaque, sample);
}

static bool take_sample(struct sampling *sampling, const struct control_sample *raw, size_t size)
{
	struct sample *sample = sampling->sample;

	if (sampling->census || !is_whole(raw, size))
		return false;
	if (is_left_out(&sampling->target, raw))
		return true;
	*sample = (struct sample){ .time_ns = raw->time_ns,
				   .period = raw->period,
				   .cpu = raw->cpu,
				   .task = { raw->pid, raw->tid,
					     task_name_from(raw->name, sizeof(raw->name)) },
				   .culprit = { raw->culprit_ip, MIN(raw->reason, VPMU_REASONS) } };
	if (sampling->info.has_chains)
		add_chain(sampling, raw);
	if (!sample->depth) {
		sample->addresses[sample->depth++] = raw->ip;
		sample->kernel_depth = !(raw->flags & SAMPLE_IN_USER);
	}
	sampling_note_losses(sampling, raw->lost);
	scope_pass(&sampling->target.scope, raw->part, sample,
		   offsetof(struct sample, addresses[sample->depth]), pass_sample, sampling);
	return true;
}

bool sampling_take_data(void *opaque, enum control_type type, const void *payload, size_t size)
{
	struct sampling *sampling = opaque;

	switch (type) {
	case CONTROL_SAMPLE:
		return take_sample(sampling, payload, size);
	case CONTROL_MAPS:
		return take_maps(sampling, payload, size);
	case CONTROL_FILE:
	case CONTROL_FILE_PAGE:
		return guest_files_take(&sampling->files, type, payload, size);
	case CONTROL_NEW_CODE:
	case CONTROL_PART:
		return scope_take(&sampling->target.scope, type, payload, size);
	case CONTROL_CODE_PAGE:
		return take_code_page(sampling, payload, size);
	case CONTROL_TAG:
	case CONTROL_CALLS:
	case CONTROL_RUNS:
		return sampling->census &&
		       census_client_take(sampling->census, type, payload, size);
	default:
		return false;
	}
}
