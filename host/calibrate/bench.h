/* SPDX-License-Identifier: MIT */
/* What the experiments share: the facts that the CPU states, memory and random numbers. */
#ifndef CALIBRATE_BENCH_H
#define CALIBRATE_BENCH_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)
#define SMALL_PAGE (4 * KIB)
#define HUGE_PAGE (2 * MIB)

/* Generated code, which runs its loop at least once. */
typedef void kernel_fn(uint64_t iterations, void *data);

struct stated_cache {
	size_t size; /* 0 if the CPU does not say */
	uint32_t ways;
};

struct host_cpu {
	char *description;
	const char *base; /* the nearest built-in core */
	struct stated_cache l1i, l1d, l2, l3;
	uint32_t line;
};

enum large_region {
	REGION_STREAMED,
	REGION_UNCACHED,
	LARGE_REGIONS
};

struct bench {
	struct host_cpu cpu;
	GRand *random;
	gint64 setup_deadline; /* by g_get_monotonic_time() */

	GArray *mappings;
	char *regions[LARGE_REGIONS];
	uint32_t uncached_lines_used;
};

void bench_init(struct bench *bench);
void bench_clear(struct bench *bench);

/*
 * These return memory that lasts as long as the bench, or NULL with errno set. Data is present and
 * zero, but for the last word of each small page.
 */
void *bench_map_small_pages(struct bench *bench, size_t size);
/* With huge pages, if the kernel gives them. */
void *bench_map(struct bench *bench, size_t size);
kernel_fn *bench_map_code(struct bench *bench, const void *bytes, size_t size);

/* The regions are shared, and larger than the caches. Their size is a power of two. */
char *bench_region(struct bench *bench, enum large_region region);
size_t bench_region_size(const struct bench *bench);

/* The numbers below @count, in a random order. The caller frees them. */
uint32_t *bench_shuffled(struct bench *bench, uint32_t count);

#endif
