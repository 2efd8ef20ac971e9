// SPDX-License-Identifier: MIT
#include "profile/views/adder.h"

#define RECENT_BITS 16
#define MOST_WAITING 32
#define LEFT_OUT UINT32_MAX

struct known_block {
	struct block block;
	struct site **sites; /* of its instructions; NULL until it is used */
};

struct known_path {
	struct path path;
	uint32_t thread, node; /* in the thread that took it last; 0 if none has */
};

/* Threads are numbered from 1 here. */
struct adder {
	struct calls *calls;
	GHashTable *threads;
	uint32_t thread, thread_node; /* the latest */

	/* What an address was last found to be. Samples come back to the same few. */
	struct recent {
		uint64_t address, space;
		struct site *site;
	} recent[1 << RECENT_BITS];
	/* The latest sample's, from the outermost in. Most begin as the one before did. */
	struct {
		uint64_t address;
		uint32_t node;
	} chain[MAX_DEPTH];
	unsigned int chain_length; /* of its callers that stay what they are while the space does */
	uint64_t chain_space;
	/* Samples wait for their last step into the tree, so that their cache misses overlap. */
	struct waiting {
		const struct site *leaf;
		uint64_t period;
		uint32_t node;
	} waiting[MOST_WAITING];
	unsigned int waiting_count;

	GArray *blocks, *paths, *pending;
};

static guint hash_task(gconstpointer task)
{
	return ((const struct task *)task)->tid + g_str_hash(((const struct task *)task)->name);
}

static gboolean same_task(gconstpointer first, gconstpointer second)
{
	const struct task *a = first, *b = second;

	return a->tid == b->tid && a->pid == b->pid && g_str_equal(a->name, b->name);
}

static void clear_block(gpointer known)
{
	g_free(((struct known_block *)known)->sites);
}

struct adder *adder_new(struct calls *calls)
{
	struct adder *adder = g_new0(struct adder, 1);

	adder->calls = calls;
	adder->threads = g_hash_table_new_full(hash_task, same_task, g_free, NULL);
	adder->blocks = g_array_new(FALSE, FALSE, sizeof(struct known_block));
	g_array_set_clear_func(adder->blocks, clear_block);
	adder->paths = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(struct known_path)), 1);
	adder->pending = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	return adder;
}

void adder_free(struct adder *adder)
{
	g_array_unref(adder->pending);
	g_array_unref(adder->paths);
	g_array_unref(adder->blocks);
	g_hash_table_unref(adder->threads);
	g_free(adder);
}

static void enter_thread(struct adder *adder, const struct task *task)
{
	if (adder->thread && same_task(task, &calls_thread(adder->calls, adder->thread - 1)->task))
		return;
	adder->thread = GPOINTER_TO_UINT(g_hash_table_lookup(adder->threads, task));
	if (!adder->thread) {
		struct thread thread = { .task = *task };

		thread.task.name =
			g_string_chunk_insert_const(adder->calls->task_names, task->name);
		adder->thread = g_array_append_val(adder->calls->threads, thread)->len;
		g_hash_table_insert(adder->threads, g_memdup2(&thread.task, sizeof(thread.task)),
				    GUINT_TO_POINTER(adder->thread));
	}
	adder->thread_node = pairs_number(&adder->calls->tree, 0, adder->thread - 1);
	adder->chain_length = 0;
}

static uint32_t enter_site(struct adder *adder, uint32_t node, const struct site *site)
{
	for (unsigned int i = 0; i < site->depth; i++)
		node = pairs_number(&adder->calls->tree, node, site->spots[i]);
	return node;
}

/* Returns NULL if the filter leaves it out. */
static uint64_t *tally_of(struct adder *adder, struct site *site, const uint64_t *events)
{
	add_sums(adder->calls->unfiltered, events, adder->calls->info->event_count);
	if (!site->last_thread && adder->calls->filter &&
	    !filter_takes_site(adder->calls->filter, &adder->calls->places, site))
		site->last_thread = LEFT_OUT;
	if (site->last_thread == LEFT_OUT)
		return NULL;
	if (site->last_thread != adder->thread)
		site->last_tally =
			pairs_number(&adder->calls->tallies, adder->thread - 1, site->number);
	site->last_thread = adder->thread;
	return pairs_sums(&adder->calls->tallies, site->last_tally);
}

static struct site *site_at(struct adder *adder, const struct sample *sample, bool in_kernel,
			    uint64_t address)
{
	struct code *code = adder->calls->code;
	struct recent *recent =
		&adder->recent[address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RECENT_BITS)];
	uint64_t space = code_space(code, sample->task.pid, in_kernel);
	struct code_location location;

	if (recent->address == address && recent->space == space)
		return recent->site;
	location = sample_locate(code, sample, in_kernel, address);
	/* Most changes of mappings are of other code. */
	if (recent->address == address && recent->site && recent->site->location.symbol &&
	    recent->site->location.object == location.object &&
	    recent->site->location.offset == location.offset) {
		recent->space = space;
		return recent->site;
	}
	code_name(code, &location);
	if (location.symbol)
		code_add_details(code, location.object, location.symbol);
	/* That name may be another by the next sample. */
	else if (!in_kernel &&
		 code_name_by_jit(code, &location, sample->task.pid, address, sample->time_ns))
		return places_site(&adder->calls->places, location);
	*recent = (struct recent){ address, space, places_site(&adder->calls->places, location) };
	return recent->site;
}

/* The callers are those of the instruction after the culprit, so both must be in one function. */
static struct site *leaf_of(struct adder *adder, const struct sample *sample)
{
	struct site *next = site_at(adder, sample, sample->kernel_depth, sample->addresses[0]);
	struct site *culprit =
		sample->culprit.pc && next->location.symbol ?
			site_at(adder, sample, sample->kernel_depth, sample->culprit.pc) :
			next;

	return culprit->location.symbol == next->location.symbol ? culprit : next;
}

static uint32_t enter_callers(struct adder *adder, const struct sample *sample)
{
	uint64_t space = code_space(adder->calls->code, sample->task.pid, false);
	unsigned int known = space == adder->chain_space ? adder->chain_length : 0, i = 0;
	unsigned int frame = sample->depth - 1;
	uint32_t node;

	while (frame && i < known && adder->chain[i].address == sample->addresses[frame])
		frame--, i++;
	node = i ? adder->chain[i - 1].node : adder->thread_node;
	for (known = i; frame; frame--, i++) {
		uint64_t address = sample->addresses[frame];
		const struct site *site =
			site_at(adder, sample, frame < sample->kernel_depth, address);

		node = enter_site(adder, node, site);
		adder->chain[i].address = address;
		adder->chain[i].node = node;
		known += known == i && site->location.object != adder->calls->code->jit_object;
	}
	adder->chain_length = known;
	adder->chain_space = space;
	return node;
}

static void add_waiting(struct adder *adder)
{
	struct waiting *first = adder->waiting, *end = first + adder->waiting_count;

	for (struct waiting *sample = first; sample < end; sample++) {
		sample->node = enter_site(adder, sample->node, sample->leaf);
		__builtin_prefetch(pairs_sums(&adder->calls->tree, sample->node));
	}
	for (const struct waiting *sample = first; sample < end; sample++) {
		pairs_sums(&adder->calls->tree, sample->node)[SUM_COUNT]++;
		pairs_sums(&adder->calls->tree, sample->node)[SUM_EVENTS] += sample->period;
	}
	adder->waiting_count = 0;
}

static void add_sample(void *opaque, const struct sample *sample)
{
	struct adder *adder = opaque;
	struct site *leaf = leaf_of(adder, sample);
	const uint64_t amounts[] = { [SUM_COUNT] = 1, [SUM_EVENTS] = sample->period };
	uint64_t *tally;
	uint32_t node;

	adder->calls->unfiltered_samples++;
	enter_thread(adder, &sample->task);
	tally = tally_of(adder, leaf, &sample->period);
	if (!tally)
		return;
	add_sums(tally, amounts, G_N_ELEMENTS(amounts));
	if (adder->calls->info->events[0].has_reasons && sample->culprit.reason < VPMU_REASONS)
		tally[G_N_ELEMENTS(amounts) + sample->culprit.reason] += sample->period;
	node = enter_callers(adder, sample);
	pairs_prefetch(&adder->calls->tree, node, leaf->spots[0]);
	adder->waiting[adder->waiting_count++] = (struct waiting){ leaf, sample->period, node };
	if (adder->waiting_count == MOST_WAITING)
		add_waiting(adder);
}

static void add_block(void *adder, const struct block *block)
{
	g_array_append_vals(((struct adder *)adder)->blocks,
			    &(struct known_block){ .block = *block }, 1);
}

static void add_path(void *adder, struct path path)
{
	g_array_append_vals(((struct adder *)adder)->paths, &(struct known_path){ .path = path },
			    1);
}

/* They end with NULL. */
static struct site **sites_of(struct adder *adder, uint32_t number)
{
	struct known_block *known = &g_array_index(adder->blocks, struct known_block, number);
	struct block block = known->block;
	unsigned int count = 0;

	if (known->sites)
		return known->sites;
	known->sites = g_new0(struct site *, count_lengths(block.lengths) + 2);
	do {
		struct code_location location = { .object = block.object, .offset = block.offset };

		if (block.time_ms)
			code_name_by_jit(adder->calls->code, &location, block.pid, block.offset,
					 block.time_ms * UINT64_C(1000000));
		else
			code_name(adder->calls->code, &location);
		known->sites[count++] = places_site(&adder->calls->places, location);
		block.offset += take_length(&block.lengths);
	} while (block.lengths);
	return known->sites;
}

static uint32_t node_of_path(struct adder *adder, uint32_t number)
{
	struct known_path *paths = (struct known_path *)adder->paths->data;
	uint32_t node;

	for (; number && paths[number].thread != adder->thread; number = paths[number].path.outer)
		g_array_append_val(adder->pending, number);
	node = number ? paths[number].node : adder->thread_node;
	while (adder->pending->len) {
		struct known_path *path =
			&paths[g_array_index(adder->pending, uint32_t, --adder->pending->len)];

		node = path->node = enter_site(adder, node, *sites_of(adder, path->path.block));
		path->thread = adder->thread;
	}
	return node;
}

static void add_run(void *opaque, const struct run *run)
{
	struct adder *adder = opaque;
	struct site **sites = sites_of(adder, run->block);
	const struct site *last = NULL;
	uint32_t caller, node = 0;

	enter_thread(adder, &run->task);
	caller = node_of_path(adder, run->path);
	for (struct site **site = sites; *site; site++) {
		uint64_t *tally = tally_of(adder, *site, run->amounts);

		if (!tally)
			continue;
		add_sums(tally + SUM_EVENTS, run->amounts,
			 adder->calls->tallies.width - SUM_EVENTS);
		if (site == sites && run->calls) {
			node = pairs_number(&adder->calls->tree, caller, (*site)->spots[0]);
			pairs_sums(&adder->calls->tree, node)[SUM_COUNT] += run->calls;
		}
		if (!last || last->depth != (*site)->depth ||
		    memcmp(last->spots, (*site)->spots, last->depth * sizeof(*last->spots)) != 0)
			node = enter_site(adder, caller, *site);
		add_sums(pairs_sums(&adder->calls->tree, node) + SUM_EVENTS, run->amounts,
			 adder->calls->info->event_count);
		last = *site;
	}
}

struct profile_sink adder_sink(struct adder *adder)
{
	return (struct profile_sink){ .sample = add_sample,
				      .block = add_block,
				      .path = add_path,
				      .run = add_run,
				      .opaque = adder };
}

void adder_finish(struct adder *adder)
{
	add_waiting(adder);
	calls_sum_up(adder->calls);
}

void adder_forget(struct adder *adder)
{
	struct calls *calls = adder->calls;
	struct pairs *both[] = { &calls->tree, &calls->tallies };

	for (size_t i = 0; i < G_N_ELEMENTS(both); i++) {
		pairs_clear(both[i]);
		pairs_init(both[i], both[i]->width);
	}
	for (guint i = 0; i < calls->places.sites->len; i++)
		((struct site *)calls->places.sites->pdata[i])->last_thread = 0;
	memset(calls->unfiltered, 0, sizeof(calls->unfiltered));
	calls->unfiltered_samples = 0;
	adder->thread = adder->waiting_count = 0;
}
