/* SPDX-License-Identifier: MIT */
/*
 * Pairs as a tree: each node is its parent and a label, and has the sums that are its own. Node 0
 * is the root, and a child comes later than its parent. Release the results with g_free().
 */
#ifndef PROFILE_VIEWS_TREE_H
#define PROFILE_VIEWS_TREE_H

#include <stdbool.h>
#include "profile/views/pairs.h"

static inline uint32_t tree_parent(const struct pairs *tree, uint32_t node)
{
	return tree->list[node].first;
}

static inline uint32_t tree_label(const struct pairs *tree, uint32_t node)
{
	return tree->list[node].second;
}

/* For each node, that sum of its own and of all below it. */
uint64_t *tree_totals(const struct pairs *tree, unsigned int column);

/*
 * Each node is in one of the groups below @count. This says for each whether no node above it is in
 * the same one. To add up only those counts recursion once.
 */
bool *tree_outermost(const struct pairs *tree, const uint32_t *groups, uint32_t count);

#endif
