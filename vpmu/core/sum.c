// SPDX-License-Identifier: MIT
#include "core/sum.h"

uint32_t vpmu_sum_weight(const struct vpmu_sum *sum, enum vpmu_event event)
{
	uint32_t weight = (sum->set & bit_in_set(event)) != 0;

	vpmu_for_each_term(term, sum)
		weight += term->event == event ? term->weight : 0;
	return weight;
}

bool vpmu_sum_add(struct vpmu_sum *sum, enum vpmu_event event, uint32_t weight)
{
	uint64_t total = (uint64_t)vpmu_sum_weight(sum, event) + weight;
	struct vpmu_sum changed = { .set = sum->set & ~bit_in_set(event) };
	size_t count = 0;

	if (!vpmu_base_event(event) || total > UINT16_MAX)
		return false;
	vpmu_for_each_term(term, sum) {
		if (term->event != event)
			changed.terms[count++] = *term;
	}
	if (total == 1 && bit_in_set(event))
		changed.set |= bit_in_set(event);
	else if (total && count < VPMU_MAX_TERMS)
		changed.terms[count] = (struct vpmu_term){ (uint16_t)event, (uint16_t)total };
	else if (total)
		return false;
	*sum = changed;
	return true;
}

static bool merge_event(struct vpmu_sum *sum, const struct vpmu_sum *other, enum vpmu_event event)
{
	uint32_t ours = vpmu_sum_weight(sum, event), theirs = vpmu_sum_weight(other, event);

	return theirs <= ours || vpmu_sum_add(sum, event, theirs - ours);
}

bool sum_merge(struct vpmu_sum *sum, const struct vpmu_sum *other)
{
	uint64_t weighted = 0;

	vpmu_for_each_term(term, sum)
		weighted |= bit_in_set(term->event);
	sum->set |= other->set & ~weighted;
	vpmu_for_each_term(term, other) {
		if (!merge_event(sum, other, term->event))
			return false;
	}
	return true;
}

static bool passes(enum vpmu_event event, bool (*test)(const struct vpmu_base_event_info *row))
{
	const struct vpmu_base_event_info *row = vpmu_base_event(event);

	return row && test(row);
}

bool sum_has_event(const struct vpmu_sum *sum, bool (*test)(const struct vpmu_base_event_info *row))
{
	for_each_bit(event, sum->set) {
		if (passes(event, test))
			return true;
	}
	vpmu_for_each_term(term, sum) {
		if (passes(term->event, test))
			return true;
	}
	return false;
}

/* @first is the row of the sum's first event, or NULL if this is that one. */
static bool joins_group(const struct vpmu_sum *sum, enum vpmu_event event,
			const struct vpmu_base_event_info **first)
{
	const struct vpmu_base_event_info *row = vpmu_base_event(event);

	if (!*first)
		*first = row;
	return row && row->one_a_cycle && row->group == (*first)->group &&
	       vpmu_sum_weight(sum, event) == 1;
}

bool sum_is_one_a_cycle(const struct vpmu_sum *sum)
{
	const struct vpmu_base_event_info *first = NULL;

	for_each_bit(event, sum->set) {
		if (!joins_group(sum, event, &first))
			return false;
	}
	vpmu_for_each_term(term, sum) {
		if (!joins_group(sum, term->event, &first))
			return false;
	}
	return first;
}
