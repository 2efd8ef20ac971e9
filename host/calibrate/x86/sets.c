// SPDX-License-Identifier: MIT
/* What it costs when lines meet in a few of a cache's sets, as those of a matrix's column do. */
#include <math.h>
#include "calibrate/x86/experiments.h"
#include "calibrate/x86/loads.h"

/* Far more than their sets have ways in L1, on no more pages than a first TLB has. */
#define COLUMN_LINES 96
#define COLUMN_SETS 2
#define ROW_SIZE (SMALL_PAGE / COLUMN_SETS)

/* A chase that is this much slower than in L2 often misses there. */
#define MISSING_L2 1.75
#define MOST_GAIN_FROM_HASHING 8
#define LEAST_GAIN_FROM_HASHING 1.5

enum {
	LOADS,
	STORES,
	SIZES
};

/* One instruction makes all of the accesses, so a prefetcher may join in. */
static void add_column(struct trial *trial, int series, char *memory, const char *access)
{
	struct code code = code_begin();
	size_t inner;

	code_begin_loop(&code);
	emit(&code, "mov rsi, r14; mov ecx, %d", COLUMN_LINES);
	code_align(&code, 64);
	inner = code_here(&code);
	emit(&code, "%s; add rsi, %zu; dec ecx", access, ROW_SIZE);
	emit_jump(&code, IF_NOT_ZERO, inner);
	trial_add(trial, (struct probe){ .series = series,
					 .kernel = code_finish(&code, trial->bench),
					 .data = memory,
					 .units = COLUMN_LINES });
}

static void prepare_columns(struct trial *trial)
{
	char *memory = bench_map_small_pages(trial->bench, COLUMN_LINES * ROW_SIZE);

	if (!trial_has_memory(trial, memory))
		return;
	add_column(trial, LOADS, memory, "mov rax, [rsi]");
	add_column(trial, STORES, memory, "mov [rsi], rax");
}

static void conclude_columns(struct trial *trial)
{
	trial_find(trial, "same-set", FOUND_NUMBER, COLUMN_SETS * trial_cost(trial, LOADS));
	trial_find(trial, "crowded-store", FOUND_NUMBER, trial_cost(trial, STORES));
}

/* An L2 that does not hash holds the first lines of only as many pages as it could hold whole. */
static uint32_t pages_in_l2(const struct trial *trial)
{
	return trial->bench->cpu.l2.size / SMALL_PAGE;
}

static void prepare_hashing(struct trial *trial)
{
	uint32_t least = pages_in_l2(trial) / 2, most = MOST_GAIN_FROM_HASHING * pages_in_l2(trial);
	char *memory;

	if (!knows_sizes(trial))
		return;
	memory = bench_map_small_pages(trial->bench, most * SMALL_PAGE);
	if (!trial_has_memory(trial, memory))
		return;
	for (uint32_t pages = least; pages <= most; pages = next_size(pages, 2))
		add_chase_of_page_starts(trial, SIZES, memory, pages);
}

static void conclude_hashing(struct trial *trial)
{
	struct curve curve = trial_curve(trial, SIZES);
	double gain = curve_crossing(&curve, MISSING_L2 * curve_at(&curve, 0)) / pages_in_l2(trial);

	trial_find(trial, "hashed-from", FOUND_POWER_OF_TWO,
		   gain < LEAST_GAIN_FROM_HASHING ? HUGE_PAGE : SMALL_PAGE / gain);
}

const struct experiment set_experiments[] = {
	{ "same-set crowded-store", prepare_columns, conclude_columns, NULL },
	{ "hashed-from", prepare_hashing, conclude_hashing, NULL },
	{ 0 },
};
