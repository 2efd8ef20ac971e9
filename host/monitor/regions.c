// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "monitor/regions.h"

#define TOOL_BASE(first, second) ((first) << 24 | (second) << 16)

enum request {
	DUMP_STATS = TOOL_BASE('C', 'T'),
	ZERO_STATS,
	TOGGLE_COLLECT,
	DUMP_STATS_AT,
	START_CALLGRIND,
	STOP_CALLGRIND,
	START_CACHEGRIND = TOOL_BASE('C', 'G'),
	STOP_CACHEGRIND,
};

/*
 * Valgrind's options say whether counting is on at first, and here the requests must. A process
 * counts from its start in case it only dumps. Any other first request throws that away.
 */
struct callgrind {
	unsigned int threads;
	struct part *stretch; /* or NULL, after a failure */
	bool has_switched, is_stopped, uses_toggles;
};

void regions_start_process(struct thread_regions *thread, struct parts *parts)
{
	*thread = (struct thread_regions){ .process = malloc(sizeof(*thread->process)) };
	if (thread->process)
		*thread->process = (struct callgrind){ 1, .stretch = parts_new_stretch(parts) };
	else
		parts->failure = "the VM ran out of memory";
}

void regions_join_process(struct thread_regions *thread, const struct thread_regions *sibling)
{
	thread->process = sibling->process;
	if (thread->process)
		thread->process->threads++;
}

void regions_leave_process(struct thread_regions *thread, struct parts *parts)
{
	if (thread->process && !--thread->process->threads) {
		part_release(parts, thread->process->stretch);
		free(thread->process);
	}
	*thread = (struct thread_regions){ 0 };
}

struct part *regions_stretch(const struct thread_regions *thread)
{
	const struct callgrind *process = thread->process;

	if (!process || process->is_stopped || (process->uses_toggles && !thread->is_toggled_on))
		return NULL;
	return process->stretch;
}

/* Returns false if a page of it is not in memory. Cuts a long one short. */
static bool read_name(const struct view *view, uint64_t address, char name[REGION_NAME_SIZE])
{
	size_t size = view_read(view, address, name, REGION_NAME_SIZE);

	name[REGION_NAME_SIZE - 1] = '\0';
	return !is_kernel_address(address) &&
	       (size == REGION_NAME_SIZE || memchr(name, '\0', size));
}

static void begin(struct thread_regions *thread, const struct view *view, uint64_t address,
		  struct parts *parts)
{
	struct part *outer = thread->innermost;
	char name[REGION_NAME_SIZE];

	if (!read_name(view, address, name)) {
		parts->failure = "a region's name could not be read";
		return;
	}
	if (outer && !strcmp(outer->told.name, name)) {
		thread->repeats[outer->depth]++;
		return;
	}
	thread->innermost = parts_region(parts, outer, name);
	if (thread->innermost)
		thread->innermost->told.entries++;
}

/* A child process may end a region that its parent has begun. */
static void end(struct thread_regions *thread)
{
	if (!thread->innermost)
		return;
	if (thread->repeats[thread->innermost->depth])
		thread->repeats[thread->innermost->depth]--;
	else
		thread->innermost = thread->innermost->outer;
}

static void next_stretch(struct callgrind *process, enum part_kind fate, struct parts *parts)
{
	process->stretch->told.kind = fate;
	part_release(parts, process->stretch);
	process->stretch = parts_new_stretch(parts);
}

static void note_entry(struct callgrind *process)
{
	if (!process->stretch)
		return;
	process->stretch->told.kind = PART_UNDUMPED;
	process->stretch->told.entries++;
}

/* A literal that nothing else has read is only in its file. */
static void name_dump(struct control_part *dump, const struct view *view, uint64_t address,
		      struct parts *parts, struct mappings *mappings)
{
	struct code_map area;

	if (read_name(view, address, dump->name))
		return;
	dump->name[0] = '\0';
	area = linux_area_at(view, linux_current(view), address);
	if (!area.file)
		return;
	dump->name_file = mappings_announce_file(mappings, view, area.file, parts->queue);
	dump->name_offset = address - area.start + area.offset;
}

static void switch_instrumentation(struct callgrind *process, bool on, struct parts *parts)
{
	bool was_on = process->has_switched && !process->is_stopped;

	if (on && !was_on && !process->uses_toggles) {
		if (!process->has_switched || process->stretch->told.kind == PART_UNWANTED)
			next_stretch(process, PART_UNWANTED, parts);
		note_entry(process);
	}
	process->has_switched = true;
	process->is_stopped = !on;
}

static void toggle(struct thread_regions *thread, struct parts *parts)
{
	struct callgrind *process = thread->process;

	if (!process->uses_toggles)
		next_stretch(process, PART_UNWANTED, parts);
	process->uses_toggles = true;
	thread->is_toggled_on = !thread->is_toggled_on;
	if (thread->is_toggled_on)
		note_entry(process);
}

static bool serve_request(struct thread_regions *thread, const uint64_t words[2],
			  const struct view *view, struct parts *parts, struct mappings *mappings)
{
	struct callgrind *process = thread->process;

	switch (words[0]) {
	case DUMP_STATS_AT:
		name_dump(&process->stretch->told, view, words[1], parts, mappings);
		/* fall through */
	case DUMP_STATS:
		next_stretch(process, PART_DUMPED, parts);
		return true;
	case ZERO_STATS:
		next_stretch(process, PART_UNWANTED, parts);
		if (regions_stretch(thread))
			note_entry(process);
		return true;
	case TOGGLE_COLLECT:
		toggle(thread, parts);
		return true;
	case START_CALLGRIND:
	case START_CACHEGRIND:
		switch_instrumentation(process, true, parts);
		return true;
	case STOP_CALLGRIND:
	case STOP_CACHEGRIND:
		switch_instrumentation(process, false, parts);
		return true;
	default:
		return false;
	}
}

/* Gives its code and its first argument. */
static bool read_request(const struct mark *mark, const struct view *view, uint64_t address,
			 uint64_t words[2])
{
	uint8_t before[sizeof(mark->preamble)];

	return view_read(view, view->ip - mark->size - mark->preamble_size, before,
			 mark->preamble_size) == mark->preamble_size &&
	       !memcmp(before, mark->preamble, mark->preamble_size) &&
	       view_read(view, address, &words[0], mark->word_size) == mark->word_size &&
	       view_read(view, address + mark->word_size, &words[1], mark->word_size) ==
		       mark->word_size;
}

bool regions_heed(struct thread_regions *thread, const struct mark *mark, const struct view *view,
		  struct parts *parts, struct mappings *mappings)
{
	uint64_t argument = view->general[mark->argument], words[2] = { 0 };

	if (view->narrow)
		argument = (uint32_t)argument;
	if (mark->kind == MARK_BEGIN)
		begin(thread, view, argument, parts);
	else if (mark->kind == MARK_END)
		end(thread);
	else if (thread->process && thread->process->stretch &&
		 read_request(mark, view, argument, words))
		return serve_request(thread, words, view, parts, mappings);
	return false;
}
