/* SPDX-License-Identifier: MIT */
/* The goroutine that a thread of a Go program works for, even while it is on another stack. */
#ifndef LINUX_GOROUTINE_H
#define LINUX_GOROUTINE_H

#include "linux/view.h"

struct goroutine {
	uint64_t bottom, top; /* of its stack */
	uint64_t sp, pc; /* as it last left that */
	uint64_t id; /* no other has it while this one lives */
};

/* All zeros if the task has none, or is not Go's. */
struct goroutine linux_goroutine(const struct view *view, uint64_t task);

static inline bool goroutine_has(const struct goroutine *goroutine, uint64_t sp)
{
	return sp - goroutine->bottom < goroutine->top - goroutine->bottom;
}

#endif
