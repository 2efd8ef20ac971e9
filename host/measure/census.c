// SPDX-License-Identifier: MIT
#include "base/rows.h"
#include "measure/census.h"

#define INSTRUCTIONS VPMU_EVENT_BIT(VPMU_EVENT_INSTRUCTIONS)
#define BRANCHES VPMU_EVENT_BIT(VPMU_EVENT_BRANCHES)
#define RECENT_BLOCKS 65536

struct tag {
	struct task task;
	uint32_t part;
	GArray *maps; /* or NULL */
};

struct numbered_block {
	struct block block;
	uint32_t number;
};

/* The profile gets it only once a run needs it. */
struct call {
	uint64_t row[CALL_FIELDS];
	uint32_t path; /* its number there, or 0 */
};

struct census_client {
	struct code *code;
	const struct control_start *start;
	const struct profile_info *info;
	const struct profile_sink *sink;
	uint32_t cycle_ticks;
	struct scope *scope;

	struct object *anonymous;
	GHashTable *maps; /* the latest of each process */
	GArray *tags;
	GHashTable *blocks;
	struct recent_block {
		uint64_t address, shape;
		uint32_t tag, number;
	} recent[RECENT_BLOCKS];
	GArray *calls, *unsent;
	uint32_t paths;

	uint64_t ticks[VPMU_REASONS]; /* that have yet to make a whole cycle */
	uint64_t totals[CONTROL_MAX_EVENTS];
};

uint32_t census_flags(const struct control_start *start, uint32_t cycle_ticks,
		      struct profile_info *info)
{
	uint32_t flags = START_CENSUS;

	for (unsigned int i = 0; i < start->event_count; i++) {
		uint64_t set = vpmu_sum_as_set(&start->events[i].sum);

		/* These two follow from the shapes of the blocks. */
		if (set != INSTRUCTIONS && set != BRANCHES)
			flags |= START_AMOUNTS;
		if (control_counts_cycles(&start->events[i]) && cycle_ticks &&
		    !(flags & START_REASONS)) {
			flags |= START_REASONS;
			info->events[i].has_reasons = true;
		}
	}
	return flags;
}

static guint hash_block(gconstpointer key)
{
	const struct block *block = key;

	return (block->offset + block->lengths * 31 + GPOINTER_TO_SIZE(block->object) +
		block->time_ms) *
		       UINT64_C(0x9e3779b97f4a7c15) >>
	       32;
}

static gboolean same_block(gconstpointer first, gconstpointer second)
{
	return !memcmp(first, second, sizeof(struct block));
}

struct census_client *census_client_new(struct code *code, const struct control_start *start,
					uint32_t cycle_ticks, struct scope *scope,
					const struct profile_info *info,
					const struct profile_sink *sink)
{
	struct census_client *census = g_new0(struct census_client, 1);

	census->code = code;
	census->start = start;
	census->scope = scope;
	census->info = info;
	census->sink = sink;
	census->cycle_ticks = cycle_ticks;
	census->anonymous = code_object(code, ANONYMOUS_NAME);
	census->maps = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	census->tags = g_array_new(FALSE, FALSE, sizeof(struct tag));
	census->calls = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(struct call)), 1);
	census->unsent = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	census->blocks = g_hash_table_new(hash_block, same_block);
	return census;
}

void census_client_set_maps(struct census_client *census, uint32_t pid, GArray *maps)
{
	g_hash_table_insert(census->maps, GUINT_TO_POINTER(pid), g_array_ref(maps));
}

static bool take_tag(struct census_client *census, const void *payload, size_t size)
{
	struct control_tag raw;
	struct tag tag;

	if (size != sizeof(raw))
		return false;
	memcpy(&raw, payload, size);
	tag.task = (struct task){ raw.pid, raw.tid, task_name_from(raw.name, sizeof(raw.name)) };
	tag.part = raw.part;
	tag.maps = g_hash_table_lookup(census->maps, GUINT_TO_POINTER(raw.pid));
	if (tag.maps)
		g_array_ref(tag.maps);
	g_array_append_val(census->tags, tag);
	return true;
}

static const struct tag *tag_of(const struct census_client *census, const uint64_t *row)
{
	return &g_array_index(census->tags, struct tag, row[FIELD_TAG] - 1);
}

static struct block locate(const struct census_client *census, const uint64_t *row,
			   uint64_t address)
{
	const struct tag *tag = tag_of(census, row);
	struct code_location location = maps_locate(tag->maps, address);

	if (!(row[FIELD_SHAPE] & VPMU_SHAPE_USER))
		return (struct block){ .object = census->code->kernel, .offset = address };
	if (location.object && location.object->file)
		return (struct block){ .object = location.object, .offset = location.offset };
	/* A process gets no new tag for a mapping that is of no file. */
	if (!location.object && tag->task.pid)
		location.object = census->anonymous;
	return (struct block){ location.object, address, 0, tag->task.pid,
			       MAX(row[FIELD_TIME_MS], 1) };
}

static uint32_t block_number(struct census_client *census, const uint64_t *row, uint64_t address,
			     uint64_t lengths)
{
	struct recent_block key = { address, lengths | (row[FIELD_SHAPE] & VPMU_SHAPE_USER),
				    row[FIELD_TAG], 0 };
	struct recent_block *recent = &census->recent[(address + lengths) % RECENT_BLOCKS];
	struct numbered_block *known;
	struct block block;

	if (!memcmp(recent, &key, offsetof(struct recent_block, number)))
		return recent->number;
	block = locate(census, row, address);
	block.lengths = lengths;
	known = g_hash_table_lookup(census->blocks, &block);
	if (!known) {
		known = g_memdup2(
			&(struct numbered_block){ block, g_hash_table_size(census->blocks) },
			sizeof(*known));
		g_hash_table_add(census->blocks, known);
		census->sink->block(census->sink->opaque, &block);
	}
	key.number = known->number;
	if (!block.time_ms)
		*recent = key;
	return known->number;
}

static uint32_t path_number(struct census_client *census, uint32_t number)
{
	struct call *calls = (struct call *)census->calls->data;
	uint32_t path;

	for (; number && !calls[number].path; number = calls[number].row[FIELD_PATH])
		g_array_append_val(census->unsent, number);
	path = calls[number].path;
	while (census->unsent->len) {
		struct call *call =
			&calls[g_array_index(census->unsent, uint32_t, --census->unsent->len)];

		census->sink->path(
			census->sink->opaque,
			(struct path){ path, block_number(census, call->row,
							  call->row[FIELD_ADDRESS], 0) });
		path = call->path = ++census->paths;
	}
	return path;
}

static bool counts_here(const struct census_client *census, unsigned int event, const uint64_t *row)
{
	return census->start->events[event].filter &
	       (row[FIELD_SHAPE] & VPMU_SHAPE_USER ? VPMU_IN_USER : VPMU_IN_KERNEL);
}

/* Leaves out a run that has nothing. */
static void add_run(struct census_client *census, const uint64_t *row, uint64_t address,
		    uint64_t lengths, uint64_t calls, const uint64_t *amounts)
{
	unsigned int insns = MAX(count_lengths(lengths), 1);
	bool is_wanted = false;

	for (unsigned int i = 0; i < census->start->event_count; i++) {
		census->totals[i] += amounts[i] * insns;
		is_wanted |= amounts[i] || (calls && counts_here(census, i, row));
	}
	if (is_wanted)
		census->sink->run(census->sink->opaque,
				  &(struct run){ tag_of(census, row)->task,
						 path_number(census, row[FIELD_PATH]),
						 block_number(census, row, address, lengths), calls,
						 amounts });
}

/*
 * Several instructions may share a cycle. To give it to the one that ends it would, in a loop, give
 * one of them all. So what is left over goes on to the next run, and no cycle is lost.
 */
static uint64_t share_out_cycles(struct census_client *census, const uint64_t *ticks,
				 uint64_t *reasons)
{
	uint64_t cycles = 0;

	for (int reason = 0; reason < VPMU_REASONS; reason++) {
		census->ticks[reason] += ticks[reason];
		reasons[reason] = census->ticks[reason] / census->cycle_ticks;
		census->ticks[reason] %= census->cycle_ticks;
		cycles += reasons[reason];
	}
	return cycles;
}

static void take_measured_run(struct census_client *census, const uint64_t *row, uint64_t calls)
{
	unsigned int events = census->start->event_count;
	uint64_t amounts[CONTROL_MAX_ROW] = { 0 };

	for (unsigned int i = 0; i < events; i++) {
		if (!counts_here(census, i, row))
			continue;
		amounts[i] = census->info->events[i].has_reasons ?
				     share_out_cycles(census, row + RUN_FIELDS + events,
						      amounts + events) :
				     row[RUN_FIELDS + i];
	}
	add_run(census, row, row[FIELD_ADDRESS], row[FIELD_SHAPE] & VPMU_SHAPE_LENGTHS, calls,
		amounts);
}

static void take_plain_run(struct census_client *census, const uint64_t *row, uint64_t calls)
{
	uint64_t lengths = row[FIELD_SHAPE] & VPMU_SHAPE_LENGTHS, last = row[FIELD_ADDRESS];
	uint64_t each[CONTROL_MAX_EVENTS], branch[CONTROL_MAX_EVENTS];

	for (unsigned int i = 0; i < census->start->event_count; i++) {
		uint64_t count = lengths && counts_here(census, i, row) ? row[FIELD_COUNT] : 0;

		each[i] = census->start->events[i].sum.set == INSTRUCTIONS ? count : 0;
		branch[i] = count - each[i];
	}
	add_run(census, row, last, lengths, calls, each);
	if (!(row[FIELD_SHAPE] & VPMU_SHAPE_BRANCHES))
		return;
	while (lengths >> VPMU_SHAPE_LENGTH_BITS)
		last += take_length(&lengths);
	add_run(census, row, last, lengths, 0, branch);
}

static void take_run(void *opaque, void *item, const char *label)
{
	struct census_client *census = opaque;
	const uint64_t *row = item;
	uint64_t calls = row[FIELD_SHAPE] & RUN_WAS_CALLED ? row[FIELD_COUNT] : 0;

	if (label)
		g_array_index(census->tags, struct tag, row[FIELD_TAG] - 1).task.name = label;
	if (census->start->flags & START_AMOUNTS)
		take_measured_run(census, row, calls);
	else
		take_plain_run(census, row, calls);
}

static void take_call(struct census_client *census, const uint64_t *row)
{
	struct call call = { 0 };

	memcpy(call.row, row, sizeof(call.row));
	g_array_append_val(census->calls, call);
}

bool census_client_take(struct census_client *census, enum control_type type, const void *payload,
			size_t size)
{
	size_t width =
		type == CONTROL_CALLS ? CALL_FIELDS : RUN_FIELDS + control_amounts(census->start);
	const uint8_t *at = payload, *end = at + size;
	uint64_t row[CONTROL_MAX_ROW] = { 0 };

	if (type == CONTROL_TAG)
		return take_tag(census, payload, size);
	while (at < end) {
		if (!unpack_row(&at, end, row, width) || row[FIELD_PATH] >= census->calls->len ||
		    row[FIELD_TAG] - 1 >= census->tags->len)
			return false;
		if (type == CONTROL_CALLS)
			take_call(census, row);
		else
			scope_pass(census->scope, tag_of(census, row)->part, row,
				   width * sizeof(*row), take_run, census);
	}
	return true;
}

uint64_t census_client_total(const struct census_client *census, unsigned int event)
{
	return census->totals[event];
}
