// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "counted/protocol.h"
#include "counted/samples.h"

#define TRIAL "samples"
#define SAMPLES 25
/* Odd, to overflow at each instruction of the loop; and long, so that no host throttles it. */
#define INSTRUCTION_PERIOD 1000003
/* Some milliseconds, as a timer may stand in for the overflow. */
#define LEAST_CYCLE_PERIOD 20000000

static int compare(const void *a, const void *b)
{
	int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;

	return (first > second) - (first < second);
}

/* Each sample has the count at its interrupt. Returns how many there are. */
static size_t find_skids(const struct counter *counter, int64_t period, int64_t *skids)
{
	const char *data = (const char *)counter->page + counter->page->data_offset;
	const char *end = data + counter->page->data_head;
	int64_t due = period;
	size_t taken = 0;

	while (data < end) {
		const struct sample *sample = (const struct sample *)data;

		if (sample->header.type == PERF_RECORD_SAMPLE) {
			int64_t skid = skids[taken++] = (int64_t)sample->count - due;

			/* Linux keeps to the beat, unless it has missed a whole period. */
			due += skid < period ? period : skid + period;
		}
		data += sample->header.size;
	}
	return taken;
}

static void report_samples(const struct counter *counter, const char *line, int64_t period,
			   int64_t events)
{
	int64_t skids[counter->page->data_size / sizeof(struct sample)];
	size_t taken = find_skids(counter, period, skids);

	printf("%s\t%s\t" TRIAL "\t%" PRId64 "\t%zu\n", line, counter->event->name, events / period,
	       taken);
	qsort(skids, taken, sizeof(*skids), compare);
	if (taken)
		printf(LINE_SKID "\t%s\tskid\t%" PRId64 "\t%" PRId64 "\t%" PRId64 "\n",
		       counter->event->name, skids[0], skids[taken / 2], skids[taken - 1]);
}

/* The loop goes on for half a period after the last overflow, for its interrupt to arrive. */
static bool sample_loop(const struct event *event, uint64_t period, uint64_t rounds_in_period)
{
	uint64_t rounds = SAMPLES * rounds_in_period + rounds_in_period / 2;
	bool is_known = event == &user_instructions;
	struct counter counter;
	int64_t count;

	if (!counter_open(&counter, event, period)) {
		report_absent(event, TRIAL, strerror(errno));
		return false;
	}
	count = counter_measure(&counter, &loop_program, rounds, 0, 0);
	if (!report_multiplexed(&counter, TRIAL))
		report_samples(&counter, is_known ? LINE_SAMPLES : LINE_CYCLE_SAMPLES,
			       (int64_t)period,
			       is_known ? (int64_t)(rounds * loop_program.instructions) : count);
	counter_close(&counter);
	return true;
}

void try_samples(struct pace pace)
{
	uint64_t paces;

	if (sample_loop(&user_instructions, INSTRUCTION_PERIOD,
			INSTRUCTION_PERIOD / loop_program.instructions) ||
	    !pace.event)
		return;
	paces = 2 + LEAST_CYCLE_PERIOD / pace.cycles;
	sample_loop(pace.event, paces * pace.cycles, paces * pace.rounds);
}
