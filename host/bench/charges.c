// SPDX-License-Identifier: MIT
#include "base/paths.h"
#include "bench/charges.h"
#include "profile/views/short-name.h"
#include "profile/views/source-texts.h"

/* Of the total. Less is not kept. */
#define LEAST_FUNCTION_SHARE 0.0005
#define LEAST_LINE_SHARE 0.001
#define NAME_WIDTH 200

/* A line of a function. There is one for each instruction. */
struct payer {
	const char *function; /* interned */
	const struct frame *frame; /* or NULL */
	bool is_own;
};

struct charge {
	const char *label; /* of its thread or region; interned */
	const struct payer *payer;
	uint64_t weight;
};

struct charges {
	struct sampling *sampling;
	GHashTable *payers; /* for each object, by offset */
	GHashTable *all; /* of struct charge */
	GArray *blocks; /* struct block */
	GPtrArray *path_payers; /* the innermost of the project's own on each path, or NULL */
};

static bool is_projects(const struct vm_config *config, const char *path)
{
	return path_is_within(path, config->checkout) ||
	       (config->harness_directory && path_is_within(path, config->harness_directory));
}

/* A program also holds code from headers and from its runtime, whose source is elsewhere. */
static const struct frame *own_frame(const struct vm_config *config, const struct frame *frame)
{
	while (frame && !(frame->line.file && (!g_path_is_absolute(frame->line.file->path) ||
					       is_projects(config, frame->line.file->path))))
		frame = frame->caller;
	return frame;
}

static const char *function_at(struct code_location location, const struct frame *frame)
{
	g_autofree char *name = NULL, *steady = NULL, *short_name = NULL;

	if (frame && frame->name)
		name = demangle(frame->name);
	else if (location.symbol)
		name = symbol_label(location.symbol);
	else
		name = g_strconcat("code in ", object_label(location.object), NULL);
	steady = name_across_builds(name);
	short_name = shorten_name(steady, NAME_WIDTH);
	return g_intern_string(short_name);
}

static struct payer describe(const struct charges *charges, struct code_location location)
{
	const struct vm_config *config = &charges->sampling->target.config;
	struct payer payer = { .is_own = location.object &&
					 is_projects(config, location.object->name) };

	code_name(charges->sampling->code, &location);
	payer.frame = payer.is_own ? own_frame(config, location.frame) : NULL;
	payer.is_own &= payer.frame || !location.frame;
	for (payer.frame = payer.frame ?: location.frame;
	     !payer.is_own && payer.frame && payer.frame->caller;)
		payer.frame = payer.frame->caller;
	payer.function = function_at(location, payer.frame);
	return payer;
}

static const struct payer *payer_at(struct charges *charges, struct object *object, uint64_t offset)
{
	GHashTable *payers = g_hash_table_lookup(charges->payers, object);
	struct payer *payer = payers ? g_hash_table_lookup(payers, GSIZE_TO_POINTER(offset)) : NULL;

	if (payer)
		return payer;
	if (!payers) {
		payers = g_hash_table_new(NULL, NULL);
		g_hash_table_insert(charges->payers, object, payers);
	}
	payer = g_new(struct payer, 1);
	*payer = describe(charges, (struct code_location){ .object = object, .offset = offset });
	g_hash_table_insert(payers, GSIZE_TO_POINTER(offset), payer);
	return payer;
}

static guint hash_charge(gconstpointer key)
{
	return g_direct_hash(((const struct charge *)key)->payer) +
	       g_direct_hash(((const struct charge *)key)->label);
}

static gboolean same_charge(gconstpointer first, gconstpointer second)
{
	return !memcmp(first, second, offsetof(struct charge, weight));
}

static void add_charge(struct charges *charges, const struct task *task, const struct payer *payer,
		       uint64_t weight)
{
	struct charge key = { g_intern_string(task->name), payer, 0 };
	struct charge *charge = g_hash_table_lookup(charges->all, &key);

	if (!charge) {
		charge = g_memdup2(&key, sizeof(key));
		g_hash_table_add(charges->all, charge);
	}
	charge->weight += weight;
}

static const struct payer *payer_in_sample(struct charges *charges, const struct sample *sample,
					   unsigned int depth)
{
	/* A return address is past its call. */
	uint64_t address = depth	      ? sample->addresses[depth] - 1 :
			   sample->culprit.pc ?:
						sample->addresses[0];
	struct code_location location =
		sample_locate(charges->sampling->code, sample,
			      depth ? depth < sample->kernel_depth : (int64_t)address < 0, address);

	return payer_at(charges, location.object, location.offset);
}

static void take_sample(void *opaque, const struct sample *sample)
{
	const struct payer *innermost = payer_in_sample(opaque, sample, 0), *payer = innermost;

	for (unsigned int depth = 1; !payer->is_own && depth < sample->depth; depth++)
		payer = payer_in_sample(opaque, sample, depth);
	add_charge(opaque, &sample->task, payer->is_own ? payer : innermost, sample->period);
}

static void take_block(void *opaque, const struct block *block)
{
	g_array_append_vals(((struct charges *)opaque)->blocks, block, 1);
}

static void take_path(void *opaque, struct path path)
{
	struct charges *charges = opaque;
	const struct block *call = &g_array_index(charges->blocks, struct block, path.block);
	const struct payer *payer = payer_at(charges, call->object, call->offset);

	g_ptr_array_add(charges->path_payers,
			payer->is_own ? (void *)payer : charges->path_payers->pdata[path.outer]);
}

static void take_run(void *opaque, const struct run *run)
{
	struct charges *charges = opaque;
	struct block block = g_array_index(charges->blocks, struct block, run->block);
	const struct payer *caller = charges->path_payers->pdata[run->path];

	do {
		const struct payer *payer = payer_at(charges, block.object, block.offset);

		add_charge(charges, &run->task, payer->is_own || !caller ? payer : caller,
			   run->amounts[0]);
		block.offset += take_length(&block.lengths);
	} while (block.lengths);
}

struct charges *charges_new(struct sampling *sampling)
{
	struct charges *charges = g_new(struct charges, 1);

	*charges = (struct charges){ sampling, g_hash_table_new(NULL, NULL),
				     g_hash_table_new(hash_charge, same_charge),
				     g_array_new(FALSE, FALSE, sizeof(struct block)),
				     g_ptr_array_new() };
	g_ptr_array_add(charges->path_payers, NULL);
	sampling->sink = (struct profile_sink){ .sample = take_sample,
						.block = take_block,
						.path = take_path,
						.run = take_run,
						.opaque = charges };
	return charges;
}

static void add_to(json_object *object, const char *key, uint64_t weight)
{
	json_set_count(object, key, json_count(object, key) + weight);
}

/* A line is known by its text, since an edit above it changes its number. */
static void add_line(json_object *function, const struct frame *frame, uint64_t weight,
		     struct source_texts *texts)
{
	const char *file = source_file_name(frame->line.file);
	g_autofree char *label = g_strdup_printf("%s:%u", file, frame->line.number);
	g_autofree char *key =
		frame->text ? g_strdup_printf("%s %08x", file, frame->text) : g_strdup(label);
	json_object *place = json_section(json_section(function, "places"), key);
	g_autofree char *text = NULL;

	add_to(json_section(function, "lines"), key, weight);
	if (weight <= json_count(place, "weight"))
		return;
	text = g_strdup(source_texts_line(texts, frame->line) ?: "");
	json_set_count(place, "weight", weight);
	json_set_text(place, "line", label);
	json_set_text(place, "text", g_strstrip(text));
}

static int by_name(gconstpointer first, gconstpointer second)
{
	return strcmp(*(char *const *)first, *(char *const *)second);
}

/* So that a baseline changes no more than it must. */
static GPtrArray *sorted_keys(const json_object *object)
{
	GPtrArray *keys = g_ptr_array_new();

	for_each_member_of(member, object)
		g_ptr_array_add(keys, (char *)member.key);
	g_ptr_array_sort(keys, by_name);
	return keys;
}

static void keep_lines(json_object *kept, const json_object *function, double sum, double total)
{
	const json_object *lines = json_member(function, "lines");
	g_autoptr(GPtrArray) keys = sorted_keys(lines);

	for (guint i = 0; i < keys->len; i++) {
		const char *key = keys->pdata[i];
		double share = (double)json_count(lines, key) / sum;

		if (share < LEAST_LINE_SHARE)
			continue;
		json_set_count(json_section(kept, "lines"), key, (uint64_t)(share * total + 0.5));
		json_object_object_add(
			json_section(kept, "places"), key,
			json_object_get(json_member(json_member(function, "places"), key)));
	}
}

static json_object *heaviest_of(const json_object *all, double sum, double total)
{
	g_autoptr(GPtrArray) names = sorted_keys(all);
	json_object *profile = json_object_new_object();

	for (guint i = 0; i < names->len; i++) {
		const json_object *function = json_member(all, names->pdata[i]);
		double share = (double)json_count(function, "total") / sum;

		if (share < LEAST_FUNCTION_SHARE)
			continue;
		json_set_count(json_section(profile, names->pdata[i]), "total",
			       (uint64_t)(share * total + 0.5));
		keep_lines(json_member(profile, names->pdata[i]), function, sum, total);
	}
	return profile;
}

json_object *charges_profile(const struct charges *charges, const struct region *region,
			     uint64_t total)
{
	struct source_texts *texts = source_texts_new(false);
	g_autoptr(json_object) all = json_object_new_object();
	const struct charge *charge;
	GHashTableIter each;
	uint64_t sum = 0;

	g_hash_table_iter_init(&each, charges->all);
	while (g_hash_table_iter_next(&each, (gpointer *)&charge, NULL)) {
		const struct frame *frame = charge->payer->frame;
		json_object *function;

		if (region && !g_hash_table_contains(region->labels, charge->label))
			continue;
		function = json_section(all, charge->payer->function);
		sum += charge->weight;
		add_to(function, "total", charge->weight);
		if (frame && frame->line.file)
			add_line(function, frame, charge->weight, texts);
	}
	source_texts_free(texts);
	return heaviest_of(all, (double)MAX(sum, 1), (double)total);
}
