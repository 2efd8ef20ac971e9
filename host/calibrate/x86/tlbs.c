// SPDX-License-Identifier: MIT
/*
 * The data TLBs. A chase through one line on each of many pages is compared with one through as
 * many lines side by side, which meets the same caches.
 */
#include <math.h>
#include "calibrate/x86/experiments.h"
#include "calibrate/x86/loads.h"

/* Beyond every first TLB, and within every second one. */
#define PAGES_BETWEEN 256
#define PAGES_BEYOND 10240
/* Too many for a first TLB that joins small pages in fours, while their lines fit in L1. */
#define PAGES_IN_HUGE 448
#define HUGE_PAGES 9
#define LEAST_MISS_CYCLES 2

enum {
	SPREAD,
	PACKED,
	L2_HIT,
	FEW_SPREAD,
	OVERLAPPED
};

static void add_chases(struct trial *trial, char *memory, uint32_t pages)
{
	add_chase(trial, SPREAD, memory, pages, SMALL_PAGE);
	add_chase(trial, PACKED, memory, pages, LINE);
}

static void prepare_first(struct trial *trial)
{
	char *memory = bench_map_small_pages(trial->bench, PAGES_BETWEEN * SMALL_PAGE);

	if (!trial_has_memory(trial, memory))
		return;
	/* These all fit in L1. */
	for (uint32_t pages = 16; pages <= PAGES_BETWEEN; pages = next_size(pages, 8))
		add_chase(trial, SPREAD, memory, pages, SMALL_PAGE);
	add_independent_loads(trial, OVERLAPPED, memory, PAGES_BETWEEN, SMALL_PAGE);
}

static void conclude_first(struct trial *trial)
{
	struct curve curve = trial_curve(trial, SPREAD);
	double entries =
		curve_step(&curve, (struct step_shape){ .span = 1.5, .ratio = 1.3, .share = 0.25 });

	trial_find(trial, "dtlb", FOUND_TLB, entries);
	trial_find_pair(trial, "from-tlb2", FOUND_COST,
			isnan(entries) ? NAN :
					 curve_at(&curve, PAGES_BETWEEN) - curve_at(&curve, 0),
			trial_cost(trial, OVERLAPPED));
}

static void prepare_second(struct trial *trial)
{
	char *memory = bench_map_small_pages(trial->bench, PAGES_BEYOND * SMALL_PAGE);

	if (!trial_has_memory(trial, memory))
		return;
	add_chase(trial, FEW_SPREAD, memory, 16, SMALL_PAGE);
	add_l2_chase(trial, L2_HIT, memory);
	add_independent_loads(trial, OVERLAPPED, memory, PAGES_BEYOND, SMALL_PAGE);
	for (uint32_t pages = PAGES_BETWEEN; pages <= PAGES_BEYOND; pages = next_size(pages, 4))
		add_chases(trial, memory, pages);
}

static void conclude_second(struct trial *trial)
{
	struct curve spread = trial_curve(trial, SPREAD), packed = trial_curve(trial, PACKED);
	struct curve curve = curve_without(&spread, &packed);
	double entries =
		curve_step(&curve, (struct step_shape){ .span = 2, .ratio = 1.5, .share = 0.4 });
	double from_tlb2 = curve_at(&curve, 0) - trial_cost(trial, FEW_SPREAD);
	/* By now the packed lines too miss in the first TLB, about half of the time. */
	double miss = curve_at(&curve, PAGES_BEYOND) - curve_at(&curve, 0) + from_tlb2 / 2;
	double walk = miss - trial_cost(trial, L2_HIT);

	trial_find(trial, "tlb2", FOUND_TLB, entries);
	trial_find_pair(trial, "walk", FOUND_COST, isnan(entries) ? NAN : MAX(walk, 0),
			trial_cost(trial, OVERLAPPED));
}

/* How many KiB of this process are in huge pages, or 0 if Linux does not say. */
static unsigned long in_huge_pages(void)
{
	static const char label[] = "AnonHugePages:";
	g_autofree char *text = NULL;
	const char *line;

	if (!g_file_get_contents("/proc/self/smaps_rollup", &text, NULL, NULL))
		return 0;
	line = strstr(text, label);
	return line ? strtoul(line + strlen(label), NULL, 10) : 0;
}

/* A hypervisor may back only some of them whole, so the middle one of several counts. */
static void prepare_huge(struct trial *trial)
{
	for (int i = 0; i < HUGE_PAGES && !trial->problem; i++) {
		unsigned long before = in_huge_pages();
		char *memory = bench_map(trial->bench, HUGE_PAGE);

		if (!trial_has_memory(trial, memory))
			return;
		if (in_huge_pages() > before)
			add_chases(trial, memory, PAGES_IN_HUGE);
		else
			trial_give_up(trial, "the kernel gave no huge page");
	}
}

/* Where a hypervisor backs a huge page with small ones, the TLB holds those. */
static void conclude_huge(struct trial *trial)
{
	double added = trial_median_cost(trial, SPREAD) - trial_median_cost(trial, PACKED);
	double covered = added < LEAST_MISS_CYCLES ? HUGE_PAGE : SMALL_PAGE;

	trial_find(trial, "huge-page", FOUND_POWER_OF_TWO, isnan(added) ? NAN : covered);
}

const struct experiment tlb_experiments[] = {
	{ "dtlb from-tlb2", prepare_first, conclude_first, NULL },
	{ "tlb2 walk", prepare_second, conclude_second, NULL },
	{ "huge-page", prepare_huge, conclude_huge, NULL },
	{ 0 },
};
