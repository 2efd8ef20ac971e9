/* SPDX-License-Identifier: MIT */
/* Cycles have no known count, but must grow with the work. */
#ifndef COUNTED_CYCLES_H
#define COUNTED_CYCLES_H

#include "counted/counter.h"

/* A length of the loop that dwarfs the cost of measuring it. */
struct pace {
	const struct event *event; /* NULL if no cycles count */
	uint64_t rounds, cycles;
};

struct pace try_cycles(void);

#endif
