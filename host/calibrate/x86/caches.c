// SPDX-License-Identifier: MIT
/* The size, latency and bandwidth of each level of memory. */
#include <math.h>
#include "calibrate/x86/experiments.h"
#include "calibrate/x86/loads.h"

#define LISTED 192
#define UNROLL 8
#define MEMORY_STREAM_SIZE MIB
/* If memory seems no slower than L3 by this factor, one was taken for the other. */
#define LEAST_MEMORY_TO_L3 1.5
#define SHORTEST_WAIT_US 125
#define LONGEST_WAIT_US 32000

enum {
	L1_HIT,
	TLB_COST,
	LATENCY,
	STREAM,
	MISS_LATENCY,
	OVERLAPPED,
	SIZES,
	WAITS
};

static void find_stated_cache(struct trial *trial, const char *key, struct stated_cache cache)
{
	trial_find_pair(trial, key, FOUND_CACHE, cache.size ? (double)cache.size : NAN, cache.ways);
}

static void conclude_stated(struct trial *trial)
{
	const struct host_cpu *cpu = &trial->bench->cpu;

	find_stated_cache(trial, "l1i", cpu->l1i);
	find_stated_cache(trial, "l1d", cpu->l1d);
	find_stated_cache(trial, "l2", cpu->l2);
	trial_find(trial, "line", FOUND_COUNT, cpu->line);
}

struct stream {
	char *start;
	size_t size;
	struct bench *bench;
};

static void add_stream(struct trial *trial, char *start, size_t size,
		       void (*before)(struct probe *probe))
{
	struct stream *stream = trial_keep(trial, g_new(struct stream, 1));
	struct code code = code_begin();
	size_t inner;

	*stream = (struct stream){ start, size, trial->bench };
	code_begin_loop(&code);
	emit(&code, "mov rsi, [r14+%zu]; mov ecx, %zu", offsetof(struct stream, start),
	     size / LINE / UNROLL);
	code_align(&code, 64);
	inner = code_here(&code);
	emit_lanes(&code, "mov rax, [rsi+$i*64]", UNROLL);
	emit(&code, "add rsi, %zu; dec ecx", UNROLL * LINE);
	emit_jump(&code, IF_NOT_ZERO, inner);
	trial_add(trial, (struct probe){ .series = STREAM,
					 .kernel = code_finish(&code, trial->bench),
					 .data = stream,
					 .units = (double)size / LINE,
					 .iterations = before ? 1 : 0,
					 .before = before });
}

static struct probe latency_probe(struct trial *trial, int series, enum large_region region,
				  size_t size, void (*before)(struct probe *probe))
{
	struct code code = load_list_begin();

	load_list_emit(&code, "rax");
	return (struct probe){ .series = series,
			       .x = (double)size,
			       .kernel = code_finish(&code, trial->bench),
			       .data = load_list_new(trial, region, LISTED),
			       .units = 1,
			       .iterations = LISTED,
			       .before = before };
}

static void add_latency(struct trial *trial, int series, enum large_region region, size_t size,
			void (*before)(struct probe *probe))
{
	trial_add(trial, latency_probe(trial, series, region, size, before));
}

/* It has few instructions to each miss, lest the window be the limit. */
static void add_independent_misses(struct trial *trial)
{
	struct code code = load_list_begin();

	emit_lanes(&code, "mov edx, [rsi+$i*4]; mov eax, [rbx+rdx]", UNROLL);
	emit(&code, "add rsi, %zu", UNROLL * sizeof(uint32_t));
	trial_add(trial, (struct probe){ .series = OVERLAPPED,
					 .kernel = code_finish(&code, trial->bench),
					 .data = load_list_new(trial, REGION_UNCACHED, MOST_LISTED),
					 .units = UNROLL,
					 .iterations = MOST_LISTED / UNROLL,
					 .before = load_list_pick_uncached });
}

static void pick_in_l1(struct probe *probe)
{
	load_list_pick(probe, (size_t)probe->x);
	probe->kernel(probe->iterations, probe->data);
	probe->kernel(probe->iterations, probe->data);
}

/* Hits in L1 on as many pages as a list has, and on a few, differ by the first TLB's misses. */
static void add_tlb_cost(struct trial *trial, enum large_region region, size_t size)
{
	add_latency(trial, L1_HIT, region, 4 * SMALL_PAGE, pick_in_l1);
	add_latency(trial, TLB_COST, region, size, pick_in_l1);
}

static double without_tlb(const struct trial *trial, int series)
{
	return trial_cost(trial, series) - trial_cost(trial, TLB_COST) + trial_cost(trial, L1_HIT);
}

bool knows_sizes(struct trial *trial)
{
	const struct host_cpu *cpu = &trial->bench->cpu;

	if (!cpu->l1d.size || !cpu->l2.size || !cpu->line)
		trial_give_up(trial, "the CPU does not state its caches");
	return !trial->problem;
}

static void prepare_stated(struct trial *trial)
{
	knows_sizes(trial);
}

static void prepare_l2(struct trial *trial)
{
	size_t size = l2_working_set(&trial->bench->cpu);
	char *memory = knows_sizes(trial) ? bench_map(trial->bench, size) : NULL;

	if (!trial_has_memory(trial, memory))
		return;
	add_l2_chase(trial, LATENCY, memory);
	add_stream(trial, memory, size, NULL);
}

static void conclude_l2(struct trial *trial)
{
	trial_find_pair(trial, "from-l2", FOUND_COST, trial_cost(trial, LATENCY),
			trial_cost(trial, STREAM));
}

static size_t l3_working_set(const struct host_cpu *cpu)
{
	return MIN(4 * cpu->l2.size, (cpu->l2.size + cpu->l3.size) / 2);
}

/* A cache that resists streams keeps only what it has seen more than once. */
static void fill_caches(const char *memory, size_t size)
{
	for (int pass = 0; pass < 3; pass++)
		sweep(memory, size);
}

/* The start of the working set has been pushed out of L2 by the rest. */
static void pick_in_l3(struct probe *probe)
{
	const struct load_list *list = probe->data;

	fill_caches(list->memory, (size_t)probe->x);
	load_list_pick(probe, (size_t)probe->x / 2);
}

static void pick_anywhere(struct probe *probe)
{
	const struct load_list *list = probe->data;

	fill_caches(list->memory, (size_t)probe->x);
	load_list_pick(probe, (size_t)probe->x);
}

static void fill_for_stream(struct probe *probe)
{
	const struct stream *stream = probe->data;

	fill_caches(stream->start, stream->size);
}

static bool has_l3(struct trial *trial)
{
	const struct host_cpu *cpu = &trial->bench->cpu;

	if (knows_sizes(trial) && cpu->l3.size < 3 * cpu->l2.size)
		trial_give_up(trial, "the CPU states no L3 that is much larger than its L2");
	else if (l3_working_set(cpu) > bench_region_size(trial->bench))
		trial_give_up(trial, "the CPU's L2 is too large");
	return !trial->problem;
}

static void prepare_l3(struct trial *trial)
{
	size_t size = l3_working_set(&trial->bench->cpu);

	if (!has_l3(trial))
		return;
	add_tlb_cost(trial, REGION_STREAMED, size / 2);
	add_latency(trial, LATENCY, REGION_STREAMED, size, pick_in_l3);
	add_latency(trial, MISS_LATENCY, REGION_UNCACHED, 0, load_list_pick_uncached);
	add_stream(trial, trial->bench->regions[REGION_STREAMED], size, fill_for_stream);
}

static bool memory_is_slower_than_l3(const struct trial *trial, int hits)
{
	return trial_cost(trial, MISS_LATENCY) > LEAST_MEMORY_TO_L3 * trial_cost(trial, hits);
}

static void conclude_l3(struct trial *trial)
{
	trial_find_pair(trial, "from-l3", FOUND_COST,
			memory_is_slower_than_l3(trial, LATENCY) ? without_tlb(trial, LATENCY) :
								   NAN,
			trial_cost(trial, STREAM));
}

static void prepare_l3_size(struct trial *trial)
{
	const struct host_cpu *cpu = &trial->bench->cpu;
	size_t least = l3_working_set(cpu);
	size_t most = MIN(3 * cpu->l3.size / 2, bench_region_size(trial->bench));

	if (!has_l3(trial))
		return;
	add_latency(trial, LATENCY, REGION_STREAMED, least, pick_in_l3);
	add_latency(trial, MISS_LATENCY, REGION_UNCACHED, 0, load_list_pick_uncached);
	for (size_t size = least; size <= most; size = next_size(size, 2))
		add_latency(trial, SIZES, REGION_STREAMED, size, pick_anywhere);
}

static void conclude_l3_size(struct trial *trial)
{
	struct stated_cache stated = trial->bench->cpu.l3;
	struct curve curve = trial_curve(trial, SIZES);
	double size = curve_most_resident(&curve, trial_cost(trial, LATENCY),
					  trial_cost(trial, MISS_LATENCY));

	/* What is resident includes L2, unless L3 holds a copy of that. */
	if (size > (double)stated.size)
		size = (double)stated.size;
	trial_find_pair(trial, "l3", FOUND_CACHE,
			memory_is_slower_than_l3(trial, LATENCY) ? round(size / MIB) * MIB : NAN,
			stated.ways);
}

static void pick_and_wait(struct probe *probe)
{
	const struct load_list *list = probe->data;
	size_t size = l3_working_set(&list->bench->cpu);
	gint64 end;

	fill_caches(list->memory, size);
	end = g_get_monotonic_time() + (gint64)probe->x;
	/* Asleep, it might wake on another core of the host. */
	while (g_get_monotonic_time() < end)
		continue;
	load_list_pick(probe, size / 2);
}

static void prepare_lifetime(struct trial *trial)
{
	if (!has_l3(trial))
		return;
	add_latency(trial, MISS_LATENCY, REGION_UNCACHED, 0, load_list_pick_uncached);
	for (size_t wait = SHORTEST_WAIT_US; wait <= LONGEST_WAIT_US; wait *= 2) {
		struct probe probe =
			latency_probe(trial, WAITS, REGION_STREAMED, wait, pick_and_wait);

		/* Here the neighbours are no disturbance, but what is measured. */
		probe.is_random = true;
		trial_add(trial, probe);
	}
}

/* The time after which half of the lines are gone. */
static void conclude_lifetime(struct trial *trial)
{
	struct curve curve = trial_curve(trial, WAITS);
	double half = (trial_cost(trial, WAITS) + trial_cost(trial, MISS_LATENCY)) / 2;
	double lifetime = NAN;

	if (memory_is_slower_than_l3(trial, WAITS))
		lifetime = curve.y[curve.count - 1] < half ? 0 : curve_crossing(&curve, half);
	trial_find(trial, "l3-lifetime", FOUND_ROUGH_COUNT, lifetime);
}

/* It skips the start of the region, which other probes leave in L3. */
static void advance_stream(struct probe *probe)
{
	struct stream *stream = probe->data;
	char *region = stream->bench->regions[REGION_STREAMED];
	size_t size = bench_region_size(stream->bench);

	stream->start += stream->size;
	if (stream->start == region + size)
		stream->start = region + size / 4;
}

static bool regions_may_fit_l3(const struct trial *trial)
{
	return bench_region_size(trial->bench) < 2 * trial->bench->cpu.l3.size;
}

static void prepare_memory(struct trial *trial)
{
	char *streamed = bench_region(trial->bench, REGION_STREAMED);

	if (!trial_has_memory(trial, streamed))
		return;
	add_tlb_cost(trial, REGION_STREAMED, bench_region_size(trial->bench));
	add_latency(trial, MISS_LATENCY, REGION_UNCACHED, 0, load_list_pick_uncached);
	if (regions_may_fit_l3(trial) && has_l3(trial))
		add_latency(trial, LATENCY, REGION_STREAMED, l3_working_set(&trial->bench->cpu),
			    pick_in_l3);
	add_independent_misses(trial);
	add_stream(trial, streamed + bench_region_size(trial->bench) / 4, MEMORY_STREAM_SIZE,
		   advance_stream);
}

static void conclude_memory(struct trial *trial)
{
	double latency = without_tlb(trial, MISS_LATENCY);

	if (regions_may_fit_l3(trial) && !memory_is_slower_than_l3(trial, LATENCY))
		latency = NAN;
	trial_find_pair(trial, "from-memory", FOUND_COST, latency, trial_cost(trial, STREAM));
	trial_find(trial, "fill-buffers", FOUND_COUNT, latency / trial_cost(trial, OVERLAPPED));
}

const struct experiment cache_experiments[] = {
	{ "l1i l1d l2 line", prepare_stated, conclude_stated, NULL },
	{ "from-l2", prepare_l2, conclude_l2, NULL },
	{ "from-l3", prepare_l3, conclude_l3, NULL },
	{ "l3", prepare_l3_size, conclude_l3_size, NULL },
	{ "l3-lifetime", prepare_lifetime, conclude_lifetime, NULL },
	{ "from-memory fill-buffers", prepare_memory, conclude_memory, NULL },
	{ 0 },
};
