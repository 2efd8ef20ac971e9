// SPDX-License-Identifier: MIT
#include "linux/bits.h"
#include "monitor/call-paths.h"
#include "monitor/protocol.h"
#include "monitor/reserve.h"

/* No walk up a path is longer, so that no guest can make each of its calls slow. */
#define MAX_WALK 4096
#define CALLS_SIZE ((CONTROL_MAX_CALLS + 1) * sizeof(struct call))

bool call_paths_init(struct call_paths *paths)
{
	paths->calls = reserve(CALLS_SIZE);
	return paths->calls;
}

void call_paths_destroy(struct call_paths *paths)
{
	unreserve(paths->calls, CALLS_SIZE);
	number_index_clear(&paths->index);
}

/* Returns the path to fold the call into, or else 0, and then says whether it is a first. */
static uint32_t find_repeat(const struct call_paths *paths, struct call *call)
{
	bool adds_address = false;
	uint32_t path = call->outer;

	for (int steps = 0; path && steps < MAX_WALK; steps++, path = paths->calls[path].outer) {
		if (paths->calls[path].address == call->address)
			return adds_address ? 0 : path;
		adds_address |= paths->calls[path].is_first;
	}
	call->is_first = true;
	return 0;
}

uint32_t call_paths_extend(struct call_paths *paths, struct call call)
{
	uint32_t hash = mix(mix(call.outer, call.address), call.origin.tag), repeat;
	struct number_slot *slot = NULL;

	if (!number_index_reserve(&paths->index)) {
		paths->overflowed = true;
		return 0;
	}
	while ((slot = number_index_next(&paths->index, hash, slot))->number) {
		const struct call *known = &paths->calls[slot->number];

		if (known->address == call.address && known->outer == call.outer &&
		    known->origin.tag == call.origin.tag)
			return slot->number;
	}
	repeat = find_repeat(paths, &call);
	if (repeat)
		return repeat;
	if (paths->index.count == CONTROL_MAX_CALLS) {
		paths->overflowed = true;
		return 0;
	}
	paths->calls[number_index_add(&paths->index, slot, hash)] = call;
	return slot->number;
}

bool call_paths_return_to(const struct call_paths *paths, uint32_t *path, uint64_t pc)
{
	uint32_t inner = *path;

	for (int steps = 0; inner && steps < MAX_WALK; steps++, inner = paths->calls[inner].outer) {
		if (paths->calls[inner].address + 1 == pc) {
			*path = paths->calls[inner].outer;
			return true;
		}
	}
	return false;
}
