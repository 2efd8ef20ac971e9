// SPDX-License-Identifier: MIT
#include <vpmu/patterns.h>
#include "vm/decision.h"

__extension__ typedef unsigned __int128 event_bits;

struct pattern {
	event_bits value, mask;
};

struct builder {
	GArray *diagram;
	GHashTable *indexes; /* of the decisions so far, so that like ones are shared */
};

static unsigned int lowest_bit(event_bits bits)
{
	return (uint64_t)bits ? __builtin_ctzll((uint64_t)bits) :
				64 + __builtin_ctzll((uint64_t)(bits >> 64));
}

static unsigned int place_of(const struct builder *builder, struct decision decision)
{
	g_autoptr(GBytes) key = g_bytes_new(&decision, sizeof(decision));
	unsigned int index = GPOINTER_TO_UINT(g_hash_table_lookup(builder->indexes, key));

	if (index)
		return index;
	index = builder->diagram->len;
	g_array_append_val(builder->diagram, decision);
	g_hash_table_insert(builder->indexes, g_steal_pointer(&key), GUINT_TO_POINTER(index));
	return index;
}

/* What is left to test of the patterns, once @bit is known to be @value. */
static GArray *given(const GArray *patterns, event_bits bit, event_bits value)
{
	GArray *left = g_array_new(FALSE, FALSE, sizeof(struct pattern));

	for (guint i = 0; i < patterns->len; i++) {
		struct pattern pattern = g_array_index(patterns, struct pattern, i);

		if ((pattern.value ^ value) & pattern.mask & bit)
			continue;
		pattern.mask &= ~bit;
		g_array_append_val(left, pattern);
	}
	return left;
}

/* NOLINTNEXTLINE(misc-no-recursion): each level takes away one of 128 bits */
static unsigned int decide(const struct builder *builder, const GArray *patterns)
{
	g_autoptr(GArray) if_clear = NULL, if_set = NULL;
	struct decision decision;
	event_bits untested = 0;

	for (guint i = 0; i < patterns->len; i++) {
		if (!g_array_index(patterns, struct pattern, i).mask)
			return DECIDED_YES;
		untested |= g_array_index(patterns, struct pattern, i).mask;
	}
	if (!untested)
		return DECIDED_NO;
	decision.bit = lowest_bit(untested);
	if_clear = given(patterns, (event_bits)1 << decision.bit, 0);
	if_set = given(patterns, (event_bits)1 << decision.bit, ~(event_bits)0);
	decision.if_clear = decide(builder, if_clear);
	decision.if_set = decide(builder, if_set);
	return decision.if_clear == decision.if_set ? decision.if_set : place_of(builder, decision);
}

GArray *decision_diagram(const GArray *patterns, unsigned int *start)
{
	g_autoptr(GArray) joined = g_array_new(FALSE, FALSE, sizeof(struct pattern));
	g_autoptr(GHashTable) indexes = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
							      (GDestroyNotify)g_bytes_unref, NULL);
	struct builder builder = { g_array_new(FALSE, TRUE, sizeof(struct decision)), indexes };

	for (guint i = 0; i < patterns->len; i++) {
		const struct vpmu_event_pattern *event =
			&g_array_index(patterns, struct vpmu_event_pattern, i);
		struct pattern pattern = {
			(event_bits)event->qualifier.value << 64 | event->code.value,
			(event_bits)event->qualifier.mask << 64 | event->code.mask,
		};

		pattern.value |= (event_bits)event->precise << PRECISE_BIT;
		pattern.mask |= (event_bits)event->precise << PRECISE_BIT;
		g_array_append_val(joined, pattern);
	}
	g_array_set_size(builder.diagram, FIRST_TEST);
	*start = decide(&builder, joined);
	return builder.diagram;
}
