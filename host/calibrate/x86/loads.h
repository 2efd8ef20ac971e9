/* SPDX-License-Identifier: MIT */
/* Loads that no prefetcher can foresee, and streams that any can. */
#ifndef CALIBRATE_X86_LOADS_H
#define CALIBRATE_X86_LOADS_H

#include "calibrate/experiment.h"
#include "calibrate/x86/code.h"

#define LINE ((size_t)64)

/* Times a chase through @count lines in a random cycle, one in each @stride bytes of @memory. */
void add_chase(struct trial *trial, int series, char *memory, uint32_t count, size_t stride);
/* The same lines, with no load waiting for another. */
void add_independent_loads(struct trial *trial, int series, char *memory, uint32_t count,
			   size_t stride);
/* A chase through the first line of each small page. */
void add_chase_of_page_starts(struct trial *trial, int series, char *memory, uint32_t pages);

/* Bytes that overflow L1, and fit with ease in L2 and in the first TLB. */
size_t l2_working_set(const struct host_cpu *cpu);
/* @memory has that many bytes. */
void add_l2_chase(struct trial *trial, int series, char *memory);

/* Reads a word of each line. */
void sweep(const char *memory, size_t size);

/* The pages of this many lines fit in any second-level TLB. */
#define MOST_LISTED 768

/*
 * Lines to load once each, whose first words are 0. Their pages are put in the TLB beforehand,
 * since huge pages are no cure: a hypervisor may back them with small ones.
 */
struct load_list {
	char *memory;
	uint32_t offsets[MOST_LISTED]; /* not pointers, which some prefetchers follow */
	uint32_t count;
	struct bench *bench;
};

/* Gives up and returns NULL if there is no memory. */
struct load_list *load_list_new(struct trial *trial, enum large_region region, uint32_t count);
/* For the before() of a probe whose data is a list: picks lines among the first @size bytes. */
void load_list_pick(struct probe *probe, size_t size);
/* A probe's before(), for a list in REGION_UNCACHED: picks lines that no cache holds. */
void load_list_pick_uncached(struct probe *probe);

/*
 * Begins a kernel whose data is a list, up to the top of its loop. rbx points to the memory and rsi
 * to the next offset, and rax and rcx are 0.
 */
struct code load_list_begin(void);
/* Loads the next line into the register @chain, once the last load into that is done. Uses rdx. */
void load_list_emit(struct code *code, const char *chain);

#endif
