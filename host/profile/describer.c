// SPDX-License-Identifier: MIT
#include "profile/describer.h"

/* To wake the thread for each would cost more than most jobs do. */
#define BATCH 256

struct describer {
	struct code *code;
	GThreadPool *thread;
	GArray *batch; /* struct code_location */
};

static void describe(struct code *code, struct code_location location)
{
	code_name(code, &location);
	if (location.symbol)
		code_add_details(code, location.object, location.symbol);
}

static void describe_batch(gpointer data, gpointer code)
{
	g_autoptr(GArray) batch = data;

	for (guint i = 0; i < batch->len; i++) {
		struct code_location location = g_array_index(batch, struct code_location, i);

		if (location.offset == UINT64_MAX)
			object_open(location.object, &((struct code *)code)->frames);
		else
			describe(code, location);
	}
}

static GArray *new_batch(void)
{
	return g_array_new(FALSE, FALSE, sizeof(struct code_location));
}

struct describer *describer_new(struct code *code)
{
	struct describer describer = { code, g_thread_pool_new(describe_batch, code, 1, TRUE, NULL),
				       new_batch() };

	return g_memdup2(&describer, sizeof(describer));
}

static void add_job(struct describer *describer, struct object *object, uint64_t offset,
		    bool is_urgent)
{
	struct code_location location = { .object = object, .offset = offset };

	g_array_append_val(describer->batch, location);
	if (!is_urgent && describer->batch->len < BATCH)
		return;
	g_thread_pool_push(describer->thread, describer->batch, NULL);
	describer->batch = new_batch();
}

void describer_expect(struct describer *describer, struct object *object)
{
	if (object->file)
		add_job(describer, object, UINT64_MAX, true);
}

void describer_note(struct describer *describer, struct object *object, uint64_t offset)
{
	if (object && g_hash_table_add(object->used, GSIZE_TO_POINTER(offset)))
		add_job(describer, object, offset, g_hash_table_size(object->used) % 16 == 1);
}

void describer_finish(struct describer *describer)
{
	struct code *code = describer->code;

	g_thread_pool_free(describer->thread, FALSE, TRUE);
	g_array_unref(describer->batch);
	g_free(describer);
	/* Some files have been found only after their first use. */
	for (guint i = 0; i < code->objects->len; i++) {
		struct object *object = code->objects->pdata[i];
		GHashTableIter offsets;
		gpointer offset;

		g_hash_table_iter_init(&offsets, object->used);
		while (g_hash_table_iter_next(&offsets, &offset, NULL))
			describe(code,
				 (struct code_location){ .object = object,
							 .offset = GPOINTER_TO_SIZE(offset) });
	}
}
