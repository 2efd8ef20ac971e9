/* SPDX-License-Identifier: MIT */
/* Which of a suite's benchmarks a job is to measure. */
#ifndef BENCH_SELECTION_H
#define BENCH_SELECTION_H

#include "base/text.h"

struct selection {
	GPtrArray *patterns; /* with wildcards; none for all */
	unsigned int shard, shards; /* the first counts from 1. Both are 0 for all */
};

static inline bool selection_is_partial(const struct selection *selection)
{
	return selection->patterns->len || selection->shards > 1;
}

/* Whether a section of that name may give any. NULL stands for a command with no file. */
bool selection_may_have(const struct selection *selection, const char *section);

/* A pattern that fits a name's start, up to a slash, picks it too. */
bool selection_matches(const struct selection *selection, const char *name);

/* By the name alone, so that a new benchmark moves no other to another job. */
bool selection_has_in_shard(const struct selection *selection, const char *name);

#endif
