// SPDX-License-Identifier: MIT
#include "profile/calls.h"

#define UNKNOWN "[unknown]"
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

struct calls *calls_new(struct code *code, bool with_paths)
{
	struct calls *calls = g_new0(struct calls, 1);

	calls->code = code;
	calls->functions = g_array_new(FALSE, FALSE, sizeof(struct function));
	calls->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	if (with_paths)
		calls->nodes = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(struct node)), 1);
	return calls;
}

void calls_free(struct calls *calls)
{
	for (guint i = 0; i < calls->functions->len; i++)
		g_free(calls_function(calls, i)->name);
	g_array_unref(calls->functions);
	g_hash_table_unref(calls->by_name);
	if (calls->nodes)
		g_array_unref(calls->nodes);
	g_free(calls->slots);
	g_free(calls);
}

/* Takes over the name. Returns the function's number plus 1. */
static uint32_t add_function(struct calls *calls, char *name, const struct object *object,
			     bool is_task)
{
	struct function function = { .name = name, .object = object, .is_task = is_task };

	g_array_append_val(calls->functions, function);
	return calls->functions->len;
}

static uint32_t task_function(struct calls *calls, const char *name)
{
	uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(calls->by_name, name));

	if (!number) {
		number = add_function(calls, g_strdup(name), NULL, true);
		g_hash_table_insert(calls->by_name, g_strdup(name), GUINT_TO_POINTER(number));
	}
	return number - 1;
}

static char *nameless_code_in(const struct object *object)
{
	const char *name =
		object ? function_object(&(struct function){ .object = object }) : UNKNOWN;

	return *name == '[' ? g_strdup(name) : g_strdup_printf("[%s]", name);
}

static uint32_t look_up_function(struct calls *calls, const struct sample *sample,
				 unsigned int frame)
{
	struct code_location location = code_resolve(calls->code, sample, frame);
	uint32_t *number = location.symbol ? &location.symbol->function :
			   location.object ? &location.object->function :
					     &calls->unknown_function;

	if (!*number)
		*number = add_function(calls,
				       location.symbol ? symbol_label(location.symbol) :
							 nameless_code_in(location.object),
				       location.object, false);
	return *number;
}

static uint32_t frame_function(struct calls *calls, const struct sample *sample, unsigned int frame)
{
	uint64_t address = sample->addresses[frame];
	uint64_t space = frame < sample->kernel_depth ?
				 UINT64_MAX :
				 (uint64_t)calls->code->changes << 32 | sample->pid;
	struct recent *recent = &calls->recent[address * GOLDEN_RATIO >> (64 - RECENT_BITS)];

	if (!recent->function || recent->address != address || recent->space != space)
		*recent = (struct recent){ address, space, look_up_function(calls, sample, frame) };
	return recent->function - 1;
}

static uint32_t *slot_for(const struct calls *calls, uint32_t parent, uint32_t function)
{
	uint32_t at = (((uint64_t)parent << 32 | function) * GOLDEN_RATIO) >> 32;

	for (;; at++) {
		uint32_t *slot = &calls->slots[at & calls->slot_mask];
		const struct node *node = calls_node(calls, *slot);

		if (!*slot || (node->parent == parent && node->function == function))
			return slot;
	}
}

static void grow_slots(struct calls *calls)
{
	calls->slot_mask = 2 * calls->slot_mask + 1;
	g_free(calls->slots);
	calls->slots = g_new0(uint32_t, (size_t)calls->slot_mask + 1);
	for (uint32_t i = 1; i < calls->nodes->len; i++)
		*slot_for(calls, calls_node(calls, i)->parent, calls_node(calls, i)->function) = i;
}

static uint32_t child_of(struct calls *calls, uint32_t parent, uint32_t function)
{
	struct node node = { parent, function, 0 };
	uint32_t *slot;

	while (calls->nodes->len > calls->slot_mask / 2)
		grow_slots(calls);
	slot = slot_for(calls, parent, function);
	if (!*slot) {
		*slot = calls->nodes->len;
		g_array_append_val(calls->nodes, node);
	}
	return *slot;
}

void calls_add(void *opaque, const struct sample *sample)
{
	struct calls *calls = opaque;
	uint32_t node = calls->nodes ? child_of(calls, 0, task_function(calls, sample->task)) : 0;

	calls->samples++;
	calls->weight += sample->period;
	for (unsigned int frame = sample->depth; frame--;) {
		uint32_t number = frame_function(calls, sample, frame);
		struct function *function = calls_function(calls, number);

		if (function->last_sample != calls->samples)
			function->total += sample->period;
		function->last_sample = calls->samples;
		if (!frame) {
			function->self += sample->period;
			function->samples++;
		}
		if (calls->nodes)
			node = child_of(calls, node, number);
	}
	if (calls->nodes)
		calls_node(calls, node)->self += sample->period;
}

void calls_forget(struct calls *calls)
{
	for (guint i = 0; i < calls->functions->len; i++) {
		struct function *function = calls_function(calls, i);

		function->samples = function->self = function->total = function->last_sample = 0;
	}
	calls->samples = calls->weight = 0;
}

static int by_weight(gconstpointer first, gconstpointer second)
{
	const struct function *a = *(struct function *const *)first;
	const struct function *b = *(struct function *const *)second;

	if (a->self != b->self)
		return a->self > b->self ? -1 : 1;
	if (a->total != b->total)
		return a->total > b->total ? -1 : 1;
	return strcmp(a->name, b->name);
}

GPtrArray *calls_ranking(const struct calls *calls)
{
	GPtrArray *ranking = g_ptr_array_new();

	for (guint i = 0; i < calls->functions->len; i++)
		if (calls_function(calls, i)->total)
			g_ptr_array_add(ranking, calls_function(calls, i));
	g_ptr_array_sort(ranking, by_weight);
	return ranking;
}

const char *function_object(const struct function *function)
{
	const char *slash = function->object ? strrchr(function->object->name, '/') : NULL;

	if (!function->object)
		return UNKNOWN;
	if (function->object->is_kernel)
		return "[kernel]";
	return slash ? slash + 1 : function->object->name;
}
