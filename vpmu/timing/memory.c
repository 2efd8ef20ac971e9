// SPDX-License-Identifier: MIT
/*
 * The prefetchers fetch nothing. Each miss only notes which line would come next. If that line is
 * then asked for, it arrives as if it had been asked for in time. So a useless prefetch costs
 * neither the modelled core nor the host anything.
 */
#include <stdlib.h>
#include <string.h>

#include "timing/memory.h"

#define USER_ADDRESS_BITS 47
#define SPACE_BITS 16
#define HUGE_PAGE_SHIFT 21
#define PAGE_ENTRY_SHIFT 3
/* The lines of the page tables must not be taken for any others. */
#define PAGE_TABLES BIT(63)

#define MAX_STRIDE 2048
/* A stream's lead doubles with each of its lines, until it is this long. */
#define STEADY_STREAM 7
/* From here on, a stream's lines count as found in L2. */
#define CONFIRMED_STREAM 2
/* L2's prefetcher fetches every line of a stream, so the reader may pass over this many. */
#define MOST_PASSED 3

static bool init_level(struct outer_level *level, const struct settings *core, enum vpmu_part part)
{
	return outer_level_init(level, geometry_entries(&core->geometry, part),
				core->geometry.parts[part].ways);
}

static bool init_foreign_lines(struct memory *m, const struct settings *core)
{
	ticks lifetime = (ticks)core->l3_lifetime * core->megahertz * to_ticks(core, 100);

	m->foreign_pace = m->l3.ways ? lifetime / m->l3.ways : 0;
	if (!m->foreign_pace)
		return true;
	m->foreign_lines = calloc(m->l3.set_mask + 1, sizeof(*m->foreign_lines));
	return m->foreign_lines;
}

bool memory_init(struct memory *m, const struct settings *core)
{
	m->line_shift = (uint8_t)__builtin_ctz(core->geometry.parts[VPMU_PART_LINE].size);
	m->line_mask = ~LOW_BITS(m->line_shift);
	m->hashed_mask = -(uint64_t)core->hashed_from;
	m->page_shift = (uint8_t)__builtin_ctz(core->geometry.parts[VPMU_PART_PAGE].size);
	m->huge_shift = (uint8_t)later(m->page_shift, __builtin_ctz(core->huge_page));
	for (enum vpmu_found level = VPMU_FOUND_L2; level < LEVELS; level++) {
		/* The load itself adds L1's. */
		m->latency[level] =
			to_ticks(core, past(core->from[level].latency, core->load.latency));
		m->interval[level] = to_ticks(core, core->from[level].interval);
		m->buffered_pace[level] = m->latency[level] / core->fill_buffers;
	}
	/* A set takes few fills at a time, so its pace follows their latency. */
	m->same_set[VPMU_FOUND_L2] = to_ticks(core, core->same_set);
	m->same_set[VPMU_FOUND_L3] = m->same_set[VPMU_FOUND_MEMORY] =
		m->same_set[VPMU_FOUND_L2] * core->from[VPMU_FOUND_L3].latency /
		later(core->from[VPMU_FOUND_L2].latency, 100);
	m->crowded_store = to_ticks(core, core->crowded_store);
	m->from_tlb2 = to_ticks(core, core->from_tlb2.latency);
	m->tlb2_interval = to_ticks(core, core->from_tlb2.interval);
	m->walk = to_ticks(core, core->walk.latency + core->load.latency);
	for (enum vpmu_found level = VPMU_FOUND_L2; level < LEVELS; level++)
		m->walk_intervals[level] = to_ticks(core, core->walk.interval) *
					   (m->walk + m->latency[level]) /
					   later(m->walk + m->latency[VPMU_FOUND_L2], 1);
	m->fill_count = core->fill_buffers;
	return init_level(&m->l2, core, VPMU_PART_L2) && init_level(&m->l3, core, VPMU_PART_L3) &&
	       init_level(&m->tlb2, core, VPMU_PART_TLB2) && init_foreign_lines(m, core);
}

void memory_release(struct memory *m)
{
	free(m->l2.tags);
	free(m->l3.tags);
	free(m->tlb2.tags);
	free(m->foreign_lines);
}

static void reset_level(struct first_level *level, const struct settings *core, enum vpmu_part part)
{
	first_level_reset(level, geometry_entries(&core->geometry, part),
			  core->geometry.parts[part].ways);
}

/* No line's key is odd. */
static void seal_nothing(struct first_level *cache, struct first_level *tlb)
{
	for (size_t i = 0; i < (cache->set_mask + 1) * cache->ways; i++) {
		cache->entries[i].page = tlb->entries;
		cache->entries[i].sealed_key = 1;
	}
}

void memory_empty(struct memory *m, const struct settings *core)
{
	reset_level(&m->dtlb, core, VPMU_PART_DTLB);
	reset_level(&m->l1d, core, VPMU_PART_L1D);
	reset_level(&m->itlb, core, VPMU_PART_ITLB);
	reset_level(&m->l1i, core, VPMU_PART_L1I);
	seal_nothing(&m->l1d, &m->dtlb);
	seal_nothing(&m->l1i, &m->itlb);
	outer_level_empty(&m->l2);
	outer_level_empty(&m->l3);
	outer_level_empty(&m->tlb2);
	if (m->foreign_pace)
		memset(m->foreign_lines, 0, (m->l3.set_mask + 1) * sizeof(*m->foreign_lines));
	memset(m->huge_regions, 0, sizeof(m->huge_regions));
	m->space = 0;
	m->tlb2_busy_until = m->walkers_busy_until = m->stores_ready = 0;
	memset(m->busy_until, 0, sizeof(m->busy_until));
	memset(m->set_busy_until, 0, sizeof(m->set_busy_until));
	memset(m->fills, 0, sizeof(m->fills));
	memset(m->streams, 0, sizeof(m->streams));
	memset(m->strides, 0, sizeof(m->strides));
}

/* Scattered, so that no other line makes up for the change. */
static void break_seal(struct memory *m, struct entry *page)
{
	page->seal = ++m->seals * GOLDEN << m->line_shift;
}

static void break_user_seals(struct memory *m, struct first_level *tlb)
{
	for (size_t i = 0; i < (tlb->set_mask + 1) * tlb->ways; i++) {
		if (!is_kernels(tlb->entries[i].key))
			break_seal(m, &tlb->entries[i]);
	}
}

uint64_t space_bits(uint64_t number)
{
	return ((number ^ number >> SPACE_BITS) & LOW_BITS(SPACE_BITS)) << USER_ADDRESS_BITS;
}

void memory_set_space(struct memory *m, uint64_t number)
{
	if (space_bits(number) == m->space)
		return;
	m->space = space_bits(number);
	break_user_seals(m, &m->dtlb);
	break_user_seals(m, &m->itlb);
}

static uint64_t region_of(uint64_t address)
{
	return address | LOW_BITS(HUGE_PAGE_SHIFT);
}

/* The regions of one space meet only if they are far apart. */
static size_t region_index(uint64_t address)
{
	return ((address >> HUGE_PAGE_SHIFT) + scatter(address >> USER_ADDRESS_BITS, 32)) %
	       HUGE_REGIONS;
}

/* Kernels map themselves, and all of memory, with huge pages. */
bool memory_is_huge(const struct memory *m, uint64_t address)
{
	return is_kernels(address) || m->huge_regions[region_index(address)] == region_of(address);
}

void memory_map(struct memory *m, uint64_t address, bool huge)
{
	m->huge_regions[region_index(address)] = bits_if(huge, region_of(address));
}

/* Lines last for a half to one and a half of their lifetime, by their set. */
static void add_foreign_lines(struct memory *m, uint64_t index, ticks now)
{
	size_t set = index & m->l3.set_mask;
	ticks pace = m->foreign_pace / 2 + m->foreign_pace * scatter(set + 1, 8) / 256;
	uint32_t lines = (uint32_t)(now / pace);

	if (lines != m->foreign_lines[set])
		outer_level_crowd(&m->l3, index, lines - m->foreign_lines[set]);
	m->foreign_lines[set] = lines;
}

/*
 * The outer caches go by physical addresses, among which a page may lie anywhere. Some hash them,
 * which scatters smaller pieces.
 */
static enum vpmu_found find_line(struct memory *m, uint64_t line, uint64_t page_mask, ticks now)
{
	uint64_t scattered = (page_mask | m->hashed_mask) >> m->line_shift;
	uint64_t frame = (line & scattered) * GOLDEN;
	uint64_t index = line ^ (scatter(frame ^ frame >> 29, 32) & scattered);

	if (outer_level_touch(&m->l2, index, line))
		return VPMU_FOUND_L2;
	if (m->foreign_pace)
		add_foreign_lines(m, index, now);
	return outer_level_touch(&m->l3, index, line) ? VPMU_FOUND_L3 : VPMU_FOUND_MEMORY;
}

/* Returns when it ends. A walker is the longer busy, the further away the page's entry is. */
static ticks walk(struct memory *m, uint64_t page, ticks now, ticks asked, ticks start)
{
	uint64_t line = page << PAGE_ENTRY_SHIFT >> m->line_shift | PAGE_TABLES;
	enum vpmu_found level = find_line(m, line, ~LOW_BITS(m->page_shift), now);

	return later(start, take_unit(&m->walkers_busy_until, asked, m->walk_intervals[level])) +
	       m->walk + m->latency[level];
}

/* No page is smaller. */
static uint64_t page_hint(uint64_t address)
{
	return address / 4096;
}

static struct entry *take_page(struct memory *m, struct first_level *tlb,
			       const struct request *request, struct response *response)
{
	unsigned int shift = memory_is_huge(m, request->address) ? m->huge_shift : m->page_shift;
	uint64_t page = request->address >> shift;
	ticks asked = earlier(request->dispatched, request->start);
	struct entry *entry = first_level_search(tlb, page, page << shift);

	*first_level_hint(tlb, page_hint(request->address)) = entry;
	entry->mask = ~LOW_BITS(shift);
	if (entry->key == page << shift)
		return entry;
	entry->key = page << shift;
	break_seal(m, entry);
	entry->ready =
		later(request->start, take_unit(&m->tlb2_busy_until, asked, m->tlb2_interval)) +
		m->from_tlb2;
	response->translated = VPMU_TRANSLATED_TLB2;
	if (!outer_level_touch(&m->tlb2, page, entry->key)) {
		entry->ready = walk(m, page, request->dispatched, asked, entry->ready);
		response->translated = VPMU_TRANSLATED_WALK;
	}
	return entry;
}

static struct entry *translate(struct memory *m, const struct request *request,
			       struct response *response)
{
	struct first_level *tlb = request->use == VPMU_USE_FETCH ? &m->itlb : &m->dtlb;
	struct entry *page = *first_level_hint(tlb, page_hint(request->address));

	if ((request->address & page->mask) != page->key)
		page = take_page(m, tlb, request, response);
	page->used = request->dispatched;
	response->start = later(request->start, page->ready);
	return page;
}

static struct stream *stream_at(struct memory *m, uint64_t line)
{
	return &m->streams[scatter(line, STREAM_BITS)];
}

/* An instruction whose misses are evenly spaced goes on so. Any other is taken to go upwards. */
static uint64_t next_line(struct memory *m, const struct request *request, uint64_t line)
{
	struct stride *stride = &m->strides[scatter(request->pc, STRIDE_BITS)];
	int64_t step = (int64_t)(request->address - stride->address);
	uint64_t next = (request->address + (uint64_t)step) >> m->line_shift;
	bool steady = step == stride->step && step >= -MAX_STRIDE && step <= MAX_STRIDE;
	bool descends = line + 1 == stride->address >> m->line_shift;

	*stride = (struct stride){ request->address, step };
	return steady && next != line ? next : descends ? line - 1 : line + 1;
}

/*
 * When the level can deliver another line, to a request that was made @since or later. A store's
 * line must also be written back, which partly overlaps; but a string's need not be read.
 */
static ticks take_turn(struct memory *m, const struct request *request, enum vpmu_found level,
		       ticks since)
{
	bool both_ways =
		request->use == VPMU_USE_STORE && !request->streams && level != VPMU_FOUND_L2;

	return take_unit(&m->busy_until[level], since,
			 m->interval[level] + bits_if(both_ways, m->interval[level] / 2));
}

static ticks take_set(struct memory *m, const struct request *request, uint64_t line,
		      enum vpmu_found level)
{
	ticks *busy_until = &m->set_busy_until[line & m->l1d.set_mask % BUSY_SETS];

	return take_unit(busy_until, request->dispatched, m->same_set[level]);
}

/*
 * Stores ask for their lines well before they commit. A line that evicts one whose store still
 * waits has come too early, and must be fetched again. That is the likelier, the longer that wait.
 */
static ticks await_earlier_stores(struct memory *m, const struct request *request, ticks ready,
				  ticks victim_ready)
{
	ticks all = past(m->stores_ready, request->dispatched);
	ticks victim = earlier(past(victim_ready, request->dispatched), all);

	if (unlikely(victim))
		ready = later(ready, m->stores_ready + m->crowded_store * victim / all);
	m->stores_ready = later(m->stores_ready, ready);
	return ready;
}

static ticks demand_line(struct memory *m, const struct request *request,
			 const struct response *response)
{
	enum vpmu_found level = response->source;
	ticks start =
		later(response->start,
		      take_turn(m, request, level, earlier(request->dispatched, request->start)));
	ticks *fill = &m->fills[m->next_fill];

	if (request->use == VPMU_USE_FETCH)
		return start + m->latency[level];
	m->next_fill = m->next_fill + 1 < m->fill_count ? m->next_fill + 1 : 0;
	return *fill = later(start, *fill) + m->latency[level];
}

static ticks prefetched_line(struct memory *m, const struct request *request,
			     const struct response *response, const struct stream *stream)
{
	enum vpmu_found level = response->source;
	ticks latency = m->latency[level];
	/* Only L1's own prefetcher follows strides, and it has only the fill buffers. */
	ticks pace = later(latency >> (stream->length - 1),
			   bits_if(stream->skips, m->buffered_pace[level]));
	/* A reader that dawdles finds no more than one latency's worth of lines waiting. */
	ticks arrival = later(stream->arrived + pace, response->start - latency);

	return later(arrival, take_turn(m, request, level, request->dispatched - latency));
}

/* Returns the stream that this line goes on with, or one of no length. */
static struct stream find_stream(struct memory *m, uint64_t line, enum vpmu_found level)
{
	for (uint64_t passed = 0; passed <= bits_if(level != VPMU_FOUND_L2, MOST_PASSED);
	     passed++) {
		const struct stream *stream = stream_at(m, line - passed);

		if (stream->line == line - passed && !(passed && stream->skips))
			return *stream;
	}
	return (struct stream){ 0 };
}

static void expect_line(struct memory *m, struct stream stream, uint64_t line, uint64_t next)
{
	stream.line = next;
	stream.skips = next + 1 - line > 2;
	*stream_at(m, next) = stream;
}

static void fill_line(struct memory *m, const struct request *request, uint64_t line,
		      struct response *response)
{
	struct stream stream = { 0 };
	uint64_t next;

	if (request->use != VPMU_USE_FETCH)
		stream = find_stream(m, line, response->source);
	if (stream.length >= CONFIRMED_STREAM) {
		response->ready = prefetched_line(m, request, response, &stream);
		response->found = VPMU_FOUND_L2;
		if (stream.line != line)
			response->ready = later(response->ready, response->start) +
					  m->latency[VPMU_FOUND_L2] * (line - stream.line);
	} else {
		response->ready = demand_line(m, request, response);
	}
	if (request->use == VPMU_USE_FETCH)
		return;
	response->ready = later(response->ready, take_set(m, request, line, response->source));
	stream.arrived = response->ready;
	stream.length =
		request->streams ? STEADY_STREAM : stream.length + (stream.length < STEADY_STREAM);
	next = next_line(m, request, line);
	expect_line(m, stream, line, next);
	/* A short stride may have been chance. */
	if (next > line + 1 && next <= line + 1 + MOST_PASSED && response->source != VPMU_FOUND_L2)
		expect_line(m, stream, line, line + 1);
}

static void count_misses(enum vpmu_use use, const struct response *response, uint64_t *counts)
{
	static const enum vpmu_event from_l2[] = { VPMU_EVENT_FETCHES_FROM_L2,
						   VPMU_EVENT_LOADS_FROM_L2,
						   VPMU_EVENT_STORES_FROM_L2 };
	static const enum vpmu_event from_tlb2[] = { VPMU_EVENT_FETCH_TLB2_HITS,
						     VPMU_EVENT_LOAD_TLB2_HITS,
						     VPMU_EVENT_STORE_TLB2_HITS };

	if (response->found)
		counts[from_l2[use] + response->found - VPMU_FOUND_L2]++;
	if (response->translated)
		counts[from_tlb2[use] + response->translated - VPMU_TRANSLATED_TLB2]++;
}

struct response memory_access(struct memory *m, const struct request *request, uint64_t *counts)
{
	struct first_level *cache = request->use == VPMU_USE_FETCH ? &m->l1i : &m->l1d;
	uint64_t line = request->address >> m->line_shift;
	struct entry **hint = first_level_hint(cache, line_hint(request->address)), *entry = *hint;
	uint64_t key = request->address & m->line_mask;
	struct response response = { 0 };
	struct entry *page = translate(m, request, &response);

	if (entry->key != key)
		*hint = entry = first_level_search(cache, line, key);
	if (entry->key == key) {
		response.ready = entry->ready;
	} else {
		response.found = response.source =
			find_line(m, line, page->mask, request->dispatched);
		fill_line(m, request, line, &response);
		if (request->use == VPMU_USE_STORE)
			response.ready =
				await_earlier_stores(m, request, response.ready, entry->ready);
		entry->key = key;
		entry->ready = response.ready;
	}
	entry->used = request->dispatched;
	entry->page = page;
	entry->sealed_key = (is_kernels(key) ? key : key ^ m->space) + page->seal;
	if (!request->is_hint)
		count_misses(request->use, &response, counts);
	return response;
}
