// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include "counted/cycles.h"
#include "counted/protocol.h"

#define TRIAL "loop"
#define TRIES 3
#define LEAST_ROUNDS 100000
#define MOST_ROUNDS 30000000
#define TIMES_THE_OVERHEAD 16

/* A busy host can only add cycles, so the fewest are the truest. */
static void keep_fewest(int64_t *fewest, struct counter *counter, uint64_t rounds)
{
	int64_t cycles = counter_measure(counter, &loop_program, rounds, 0, 0);

	if (cycles < *fewest)
		*fewest = cycles;
}

static int64_t fewest_cycles(struct counter *counter, uint64_t rounds)
{
	int64_t fewest = INT64_MAX;

	for (int i = 0; i < TRIES; i++)
		keep_fewest(&fewest, counter, rounds);
	return fewest;
}

static struct pace measure_growth(struct counter *counter)
{
	int64_t overhead = fewest_cycles(counter, 1), shorter = INT64_MAX, longer = INT64_MAX;
	uint64_t rounds = LEAST_ROUNDS;

	while (rounds < MOST_ROUNDS &&
	       fewest_cycles(counter, rounds) < TIMES_THE_OVERHEAD * overhead)
		rounds *= 2;
	/* In turns, so that a busy spell meets both. */
	for (int i = 0; i < TRIES; i++) {
		keep_fewest(&shorter, counter, rounds);
		keep_fewest(&longer, counter, GROWTH * rounds);
	}
	shorter -= overhead;
	longer -= overhead;
	if (report_multiplexed(counter, TRIAL))
		return (struct pace){ 0 };
	printf(LINE_GROWTH "\t%s\t" TRIAL "\t%" PRId64 "\t%" PRId64 "\n", counter->event->name,
	       shorter, longer);
	return (struct pace){ shorter > 0 ? counter->event : NULL, rounds, shorter };
}

struct pace try_cycles(void)
{
	/* The clock source has only the second. */
	const struct event *const events[] = { &user_cycles, &all_cycles };
	struct counter counter;
	struct pace pace = { 0 };

	for (size_t i = 0; i < 2; i++) {
		if (counter_open(&counter, events[i], 0)) {
			pace = measure_growth(&counter);
			counter_close(&counter);
			break;
		}
		report_absent(events[i], "counting", strerror(errno));
	}
	return pace;
}
