// SPDX-License-Identifier: MIT
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>
#include "calibrate/bench.h"

#define LEAST_REGION (128 * MIB)
#define MOST_REGION (512 * MIB)

struct mapping {
	void *start;
	size_t size;
};

static void unmap(void *element)
{
	const struct mapping *mapping = element;

	munmap(mapping->start, mapping->size);
}

void bench_init(struct bench *bench)
{
	/* A fixed seed gives each run the same patterns. */
	*bench = (struct bench){ .random = g_rand_new_with_seed(1),
				 .mappings = g_array_new(FALSE, FALSE, sizeof(struct mapping)) };
	g_array_set_clear_func(bench->mappings, unmap);
}

void bench_clear(struct bench *bench)
{
	g_array_unref(bench->mappings);
	g_rand_free(bench->random);
	g_free(bench->cpu.description);
}

static bool is_late(const struct bench *bench)
{
	if (g_get_monotonic_time() < bench->setup_deadline)
		return false;
	errno = ETIME;
	return true;
}

static char *map(struct bench *bench, size_t size)
{
	struct mapping mapping = { .size = size };

	if (is_late(bench))
		return NULL;
	mapping.start =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (mapping.start == MAP_FAILED)
		return NULL;
	g_array_append_val(bench->mappings, mapping);
	return mapping.start;
}

/*
 * Each page gets its own content, or a hypervisor might merge them. The order is random so that
 * small pages are not neighbours in physical memory, which lets some TLBs hold several as one.
 */
static void *populate(struct bench *bench, char *start, size_t size)
{
	uint32_t pages = (size + SMALL_PAGE - 1) / SMALL_PAGE;
	g_autofree uint32_t *order = bench_shuffled(bench, pages);

	for (uint32_t i = 0; i < pages; i++) {
		char **end = (char **)(start + (order[i] + 1) * SMALL_PAGE);

		if (is_late(bench))
			return NULL;
		end[-1] = (char *)end;
	}
	return start;
}

void *bench_map_small_pages(struct bench *bench, size_t size)
{
	char *start = map(bench, size);

	if (!start)
		return NULL;
	/* It fails only where there are no huge pages. */
	madvise(start, size, MADV_NOHUGEPAGE);
	return populate(bench, start, size);
}

void *bench_map(struct bench *bench, size_t size)
{
	char *start = map(bench, size + 2 * HUGE_PAGE);

	if (!start)
		return NULL;
	madvise(start, size + 2 * HUGE_PAGE, MADV_HUGEPAGE);
	return populate(bench, start + -(uintptr_t)start % HUGE_PAGE, size);
}

kernel_fn *bench_map_code(struct bench *bench, const void *bytes, size_t size)
{
	void *start = map(bench, size);

	if (!start)
		return NULL;
	memcpy(start, bytes, size);
	return mprotect(start, size, PROT_READ | PROT_EXEC) ? NULL : (kernel_fn *)start;
}

size_t bench_region_size(const struct bench *bench)
{
	size_t memory = (size_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
	size_t size = LEAST_REGION;

	while (size < 4 * bench->cpu.l3.size && size < MOST_REGION && 2 * size <= memory / 6)
		size *= 2;
	return size;
}

char *bench_region(struct bench *bench, enum large_region region)
{
	if (!bench->regions[region])
		bench->regions[region] = bench_map(bench, bench_region_size(bench));
	return bench->regions[region];
}

uint32_t *bench_shuffled(struct bench *bench, uint32_t count)
{
	uint32_t *order = g_new0(uint32_t, count);

	for (uint32_t i = 1; i < count; i++) {
		uint32_t other = g_rand_int_range(bench->random, 0, (gint32)i + 1);

		order[i] = order[other];
		order[other] = i;
	}
	return order;
}
