/* SPDX-License-Identifier: MIT */
/*
 * Whether an event matches any of some patterns, as a reduced binary decision diagram. Thousands of
 * patterns become a few hundred tests of one bit, with no loop and no table.
 */
#ifndef VM_DECISION_H
#define VM_DECISION_H

#include <glib.h>

/* The first two of a diagram are its answers, and test nothing. */
enum {
	DECIDED_NO,
	DECIDED_YES,
	FIRST_TEST
};

/* No qualifier has this bit, so it can say that the event is a precise one. */
#define PRECISE_BIT 127

struct decision {
	unsigned int bit; /* of the code, and from 64 on of the qualifier */
	unsigned int if_clear, if_set; /* indexes in the diagram, both before this one's */
};

/* Turns struct vpmu_event_pattern into struct decision. *@start is where to begin. */
GArray *decision_diagram(const GArray *patterns, unsigned int *start);

#endif
