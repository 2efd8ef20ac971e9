// SPDX-License-Identifier: MIT
/* Algorithms on random graphs. */
#include <string.h>

#include "tables.h"

#define SEARCHED ((size_t)16384)
#define JOINED ((size_t)16384)
#define RANKED ((size_t)524288)
#define RANKED_IN_TURN ((size_t)8192)

/* The edges of vertex v lead to targets[starts[v]] and on, up to those of the next vertex. */
static uint32_t *starts, *targets;

static void connect_randomly(size_t vertices)
{
	const size_t most_edges = 7;

	starts = allocate((vertices + 1) * sizeof(*starts));
	targets = allocate(vertices * most_edges * sizeof(*targets));
	for (size_t v = 0; v < vertices; v++) {
		starts[v + 1] = starts[v] + 1 + random_number() % most_edges;
		for (size_t edge = starts[v]; edge < starts[v + 1]; edge++)
			targets[edge] = random_number() % vertices;
	}
}

static void connect_searched(void)
{
	connect_randomly(SEARCHED);
}

/* Each turn starts elsewhere, so it meets much the same vertices in another order. */
static uint64_t breadth_first(void)
{
	static uint32_t queue[SEARCHED], depths[SEARCHED];
	size_t length = 1;

	memset(depths, 0, sizeof(depths));
	queue[0] = random_number() % SEARCHED;
	depths[queue[0]] = 1;
	for (size_t i = 0; i < length; i++) {
		uint32_t v = queue[i];

		for (size_t edge = starts[v]; edge < starts[v + 1]; edge++) {
			if (!depths[targets[edge]]) {
				depths[targets[edge]] = depths[v] + 1;
				queue[length++] = targets[edge];
			}
		}
	}
	return length + queue[length / 2] + depths[queue[length - 1]];
}

static uint32_t parents[JOINED], sizes[JOINED];

static uint32_t find_root(uint32_t v)
{
	while (parents[v] != v) {
		parents[v] = parents[parents[v]];
		v = parents[v];
	}
	return v;
}

static uint64_t union_find(void)
{
	for (size_t v = 0; v < JOINED; v++) {
		parents[v] = v;
		sizes[v] = 1;
	}
	for (int batch = 0; batch < 2; batch++) {
		const uint16_t *ends = next_window();

		for (size_t i = 0; i < WINDOW / sizeof(*ends); i += 2) {
			uint32_t a = find_root(ends[i] % JOINED),
				 b = find_root(ends[i + 1] % JOINED);
			uint32_t large = sizes[a] < sizes[b] ? b : a, small = a ^ b ^ large;

			if (a != b) {
				parents[small] = large;
				sizes[large] += sizes[small];
			}
		}
	}
	return sizes[find_root(0)] + sizes[find_root(1)];
}

static double *ranks;

static void connect_ranked(void)
{
	connect_randomly(RANKED);
	ranks = allocate(RANKED * sizeof(*ranks));
	for (size_t v = 0; v < RANKED; v++)
		ranks[v] = (double)(v % 100);
}

/* Some rows of the product of a sparse matrix and a vector that is too large for L2. */
static uint64_t page_rank(void)
{
	static size_t first;

	first = (first + RANKED_IN_TURN) % RANKED;
	for (size_t v = first; v < first + RANKED_IN_TURN; v++) {
		double sum = 0;

		for (size_t edge = starts[v]; edge < starts[v + 1]; edge++)
			sum += ranks[targets[edge]];
		ranks[v] = 0.15 + 0.85 * sum / (starts[v + 1] - starts[v]);
	}
	return bits_of(ranks[first]);
}

const struct program graph_programs[] = {
	{ "breadth-first", connect_searched, breadth_first, LEAST },
	{ "union-find", fill_pool, union_find, LEAST },
	{ "page-rank", connect_ranked, page_rank, MEDIAN },
	{ 0 },
};
