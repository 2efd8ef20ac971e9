// SPDX-License-Identifier: MIT
#include "calibrate/x86/loads.h"

#define CHASE_UNROLL 16
#define LIST_UNROLL 8
#define TIMED_STEPS 4096
#define LINES_IN_PAGE (SMALL_PAGE / LINE)
#define LISTABLE_LINES (LINES_IN_PAGE / 2)

struct chase {
	void *cursor;
	char *memory;
	uint32_t *order;
	uint32_t count;
	size_t stride;
	size_t skew; /* by which each line lies further into its stride than the one before */
};

/* With a skew of a line, they take the cache's sets in turn, whatever the stride. */
static void **chase_link(const struct chase *chase, uint32_t step)
{
	size_t index = chase->order[step < chase->count ? step : 0];

	return (void **)(chase->memory + index * chase->stride +
			 (index + index / LINES_IN_PAGE) * chase->skew % chase->stride);
}

/* Chases share their memory, so each has to lay its links anew. */
static void link_chase(struct probe *probe)
{
	struct chase *chase = probe->data;

	for (uint32_t i = 0; i < chase->count; i++)
		*chase_link(chase, i) = chase_link(chase, i + 1);
	chase->cursor = chase_link(chase, 0);
	probe->kernel(2 * chase->count / CHASE_UNROLL + probe->iterations, chase);
}

static void add_skewed_chase(struct trial *trial, int series, char *memory, uint32_t count,
			     size_t stride, size_t skew)
{
	struct chase *chase = trial_keep(trial, g_new(struct chase, 1));
	struct code code = code_begin();

	*chase = (struct chase){ .memory = memory,
				 .order = trial_keep(trial, bench_shuffled(trial->bench, count)),
				 .count = count,
				 .stride = stride,
				 .skew = skew };
	emit(&code, "mov rax, [r14+%zu]", offsetof(struct chase, cursor));
	code_begin_loop(&code);
	emit(&code, "mov rax, [rax]");
	code_repeat(&code, code.loop, CHASE_UNROLL);
	code_end_loop(&code);
	emit(&code, "mov [r14+%zu], rax", offsetof(struct chase, cursor));
	code_return(&code);
	trial_add(trial, (struct probe){ .series = series,
					 .x = count,
					 .kernel = code_install(&code, trial->bench),
					 .data = chase,
					 .units = CHASE_UNROLL,
					 .iterations = TIMED_STEPS / CHASE_UNROLL,
					 .before = link_chase });
}

void add_chase(struct trial *trial, int series, char *memory, uint32_t count, size_t stride)
{
	add_skewed_chase(trial, series, memory, count, stride, LINE);
}

void add_chase_of_page_starts(struct trial *trial, int series, char *memory, uint32_t pages)
{
	add_skewed_chase(trial, series, memory, pages, SMALL_PAGE, 0);
}

static void run_twice(struct probe *probe)
{
	for (int pass = 0; pass < 2; pass++)
		probe->kernel(probe->iterations, probe->data);
}

void add_independent_loads(struct trial *trial, int series, char *memory, uint32_t count,
			   size_t stride)
{
	struct chase chase = { NULL,  memory, bench_shuffled(trial->bench, count),
			       count, stride, LINE };
	uint32_t *offsets = trial_keep(trial, chase.order);
	struct code code = code_begin();

	for (uint32_t i = 0; i < count; i++)
		offsets[i] = (uint32_t)((char *)chase_link(&chase, i) - memory);
	emit(&code, "mov rbx, %zu; mov rsi, r14", (size_t)memory);
	code_begin_loop(&code);
	emit_lanes(&code, "mov edx, [rsi+$i*4]; mov eax, [rbx+rdx]", LIST_UNROLL);
	emit(&code, "add rsi, %zu", LIST_UNROLL * sizeof(*offsets));
	trial_add(trial, (struct probe){ .series = series,
					 .kernel = code_finish(&code, trial->bench),
					 .data = offsets,
					 .units = LIST_UNROLL,
					 .iterations = count / LIST_UNROLL,
					 .before = run_twice });
}

size_t l2_working_set(const struct host_cpu *cpu)
{
	return CLAMP(4 * cpu->l1d.size, 128 * KIB, 192 * KIB);
}

void add_l2_chase(struct trial *trial, int series, char *memory)
{
	add_chase(trial, series, memory, l2_working_set(&trial->bench->cpu) / LINE, LINE);
}

static void touch(const char *address)
{
	(void)*(const volatile char *)address;
}

void sweep(const char *memory, size_t size)
{
	for (size_t offset = 0; offset < size; offset += LINE)
		touch(memory + offset);
}

struct load_list *load_list_new(struct trial *trial, enum large_region region, uint32_t count)
{
	char *memory = bench_region(trial->bench, region);
	struct load_list *list;

	if (!trial_has_memory(trial, memory))
		return NULL;
	list = trial_keep(trial, g_new(struct load_list, 1));
	*list = (struct load_list){ .memory = memory, .count = count, .bench = trial->bench };
	return list;
}

/*
 * A page's first quarter is for bringing it into the TLB, and lines are listed from its second
 * half, out of reach of what that prefetches.
 */
static void fill_tlb(const struct load_list *list)
{
	for (uint32_t i = 0; i < list->count; i++) {
		size_t page = list->offsets[i] / SMALL_PAGE;

		touch(list->memory + page * SMALL_PAGE + page * LINE % (SMALL_PAGE / 4));
	}
}

static uint32_t listed_offset(uint32_t index)
{
	return index / LISTABLE_LINES * SMALL_PAGE + SMALL_PAGE / 2 + index % LISTABLE_LINES * LINE;
}

/* A timing is so short that a few misses for its own code would show. */
static void fetch_code(const struct probe *probe)
{
	probe->kernel(1, probe->data);
}

/* The lines are spread evenly over the sets of L1, so that a short list fits there. */
void load_list_pick(struct probe *probe, size_t size)
{
	struct load_list *list = probe->data;

	fetch_code(probe);
	for (uint32_t i = 0; i < list->count; i++) {
		uint32_t page =
			g_rand_int_range(list->bench->random, 0, (gint32)(size / SMALL_PAGE));

		list->offsets[i] = listed_offset(page * LISTABLE_LINES + i % LISTABLE_LINES);
	}
	fill_tlb(list);
}

/* A permutation of the numbers up to @mask: each step can be undone. */
static uint32_t scramble(uint32_t number, uint32_t mask)
{
	for (int round = 0; round < 3; round++) {
		number = number * 0x9e3779b1u & mask;
		number ^= number >> 9;
	}
	return number;
}

/* A line's turn comes again only after all others', and never its neighbour's, fetched with it. */
void load_list_pick_uncached(struct probe *probe)
{
	struct load_list *list = probe->data;
	uint32_t mask = bench_region_size(list->bench) / LINE / 4 - 1;

	fetch_code(probe);
	for (uint32_t i = 0; i < list->count; i++)
		list->offsets[i] =
			listed_offset(2 * scramble(list->bench->uncached_lines_used++, mask));
	fill_tlb(list);
}

struct code load_list_begin(void)
{
	struct code code = code_begin();

	emit(&code, "mov rbx, [r14+%zu]; lea rsi, [r14+%zu]; xor eax, eax; xor ecx, ecx",
	     offsetof(struct load_list, memory), offsetof(struct load_list, offsets));
	code_begin_loop(&code);
	return code;
}

void load_list_emit(struct code *code, const char *chain)
{
	emit(code, "mov edx, [rsi]; add rsi, 4; add rdx, rbx; mov %s, [rdx+%s]", chain, chain);
}
