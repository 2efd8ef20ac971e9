// SPDX-License-Identifier: MIT
#include "profile/views/tree.h"

uint64_t *tree_totals(const struct pairs *tree, unsigned int column)
{
	uint64_t *totals = g_new0(uint64_t, tree->count);

	for (uint32_t node = tree->count - 1; node; node--) {
		totals[node] += pairs_sums(tree, node)[column];
		totals[tree_parent(tree, node)] += totals[node];
	}
	return totals;
}

bool *tree_outermost(const struct pairs *tree, const uint32_t *groups, uint32_t count)
{
	g_autofree uint32_t *children = g_new0(uint32_t, tree->count);
	g_autofree uint32_t *siblings = g_new0(uint32_t, tree->count);
	g_autofree uint32_t *above = g_new0(uint32_t, count);
	bool *outermost = g_new0(bool, tree->count);

	for (uint32_t node = tree->count - 1; node; node--) {
		siblings[node] = children[tree_parent(tree, node)];
		children[tree_parent(tree, node)] = node;
	}
	for (uint32_t node = children[0]; node;) {
		outermost[node] = !above[groups[node]]++;
		if (children[node]) {
			node = children[node];
			continue;
		}
		for (; node && !siblings[node]; node = tree_parent(tree, node))
			above[groups[node]]--;
		if (node)
			above[groups[node]]--;
		node = siblings[node];
	}
	return outermost;
}
