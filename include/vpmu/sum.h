/* SPDX-License-Identifier: MIT */
/* What a counter counts: a weighted sum of base events, such as 4 x cycles + 1 x branches. */
#ifndef VPMU_SUM_H
#define VPMU_SUM_H

#include <vpmu/event.h>

#define VPMU_MAX_TERMS 16

struct vpmu_term {
	uint16_t event; /* an enum vpmu_event */
	uint16_t weight; /* 0 ends a list that is not full */
};

/* All zeroes are the empty sum, which is absent. */
struct vpmu_sum {
	uint64_t set; /* events with a weight of 1, and any marks */
	struct vpmu_term terms[VPMU_MAX_TERMS]; /* on top of those: what a set cannot say */
};

/* Declares @term, a pointer to each of the sum's terms in turn. This leaves out its set. */
#define vpmu_for_each_term(term, sum)                       \
	for (const struct vpmu_term *(term) = (sum)->terms; \
	     (term) < (sum)->terms + VPMU_MAX_TERMS && (term)->weight; (term)++)

static inline bool vpmu_sum_is_empty(const struct vpmu_sum *sum)
{
	return !sum->set && !sum->terms[0].weight;
}

/* For whatever takes only sets. A sum with terms gives the empty set, never a part of itself. */
static inline uint64_t vpmu_sum_as_set(const struct vpmu_sum *sum)
{
	return sum->terms[0].weight ? 0 : sum->set;
}

/* 0 if the sum lacks the event. */
uint32_t vpmu_sum_weight(const struct vpmu_sum *sum, enum vpmu_event event);

/*
 * Adds to an event's weight, in the set if that can say it. Returns false, and changes nothing, if
 * there is no such event, no term is free, or the weight would pass 65535.
 */
bool vpmu_sum_add(struct vpmu_sum *sum, enum vpmu_event event, uint32_t weight);

#endif
