/* SPDX-License-Identifier: MIT */
/*
 * The calls that have not returned, by the stack pointer that they will return with. That finds a
 * call again after any switch of stacks, with no need to know whose stack it is.
 */
#ifndef MONITOR_OPEN_CALLS_H
#define MONITOR_OPEN_CALLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Where a thread is among its calls. */
struct position {
	uint64_t sp; /* of the innermost open call; 0 if that is not known */
	uint32_t path;
};

struct open_call {
	uint64_t sp; /* 0 in a free slot */
	uint64_t outer_sp;
	uint32_t pid;
	uint32_t outer_path, path;
	bool is_open; /* a slot is kept for the next call with its stack pointer */
};

struct open_calls {
	struct open_call *slots;
	size_t mask, used;
};

/* Give it zeroed memory. Release it with free(calls->slots). */
bool open_calls_init(struct open_calls *calls);

/* Makes room, if need be by forgetting all. */
void open_calls_rebuild(struct open_calls *calls);

/* The slot that has this key, or else a free one. */
static inline struct open_call *open_calls_slot(const struct open_calls *calls, uint32_t pid,
						uint64_t sp)
{
	size_t at = (sp + ((uint64_t)pid << 40)) * UINT64_C(0x9e3779b97f4a7c15) >> 40;

	for (;; at++) {
		struct open_call *call = &calls->slots[at & calls->mask];

		if ((call->sp == sp && call->pid == pid) || !call->sp)
			return call;
	}
}

static inline void open_calls_add(struct open_calls *calls, uint32_t pid, struct position inner,
				  struct position outer)
{
	struct open_call *call = open_calls_slot(calls, pid, inner.sp);

	if (!inner.sp)
		return;
	calls->used += !call->sp;
	*call = (struct open_call){ inner.sp, outer.sp, pid, outer.path, inner.path, true };
	if (calls->used > calls->mask / 2)
		open_calls_rebuild(calls);
}

/* Returns NULL unless such a call is open. It lasts until the next addition. */
static inline struct open_call *open_calls_find(const struct open_calls *calls, uint32_t pid,
						uint64_t sp)
{
	struct open_call *call = open_calls_slot(calls, pid, sp);

	return call->is_open ? call : NULL;
}

#endif
