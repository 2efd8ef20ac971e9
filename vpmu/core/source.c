// SPDX-License-Identifier: MIT
/* Calls on a source that take account of which operations it has. */
#include <errno.h>
#include <vpmu/source.h>

#include "core/util.h"

enum vpmu_fidelity vpmu_source_fidelity(const struct vpmu_source_ops *ops, void *source,
					uint64_t events)
{
	enum vpmu_fidelity weakest = events ? VPMU_FIDELITY_EXACT : VPMU_FIDELITY_ABSENT;

	for_each_bit(event, events) {
		enum vpmu_fidelity fidelity = ops->fidelity(source, (enum vpmu_event)event);

		if (fidelity > weakest)
			weakest = fidelity;
	}
	return weakest;
}

static bool takes_terms(const struct vpmu_source_ops *ops)
{
	return ops->size > offsetof(struct vpmu_source_ops, open_sum) && ops->open_sum;
}

enum vpmu_fidelity vpmu_sum_fidelity(const struct vpmu_source_ops *ops, void *source,
				     const struct vpmu_sum *sum)
{
	enum vpmu_fidelity weakest;

	if (!sum->terms[0].weight)
		return vpmu_source_fidelity(ops, source, sum->set);
	if (!takes_terms(ops))
		return VPMU_FIDELITY_ABSENT;
	weakest = sum->set ? vpmu_source_fidelity(ops, source, sum->set) : VPMU_FIDELITY_EXACT;
	vpmu_for_each_term(term, sum) {
		enum vpmu_fidelity fidelity = vpmu_base_event(term->event) ?
						      ops->fidelity(source, term->event) :
						      VPMU_FIDELITY_ABSENT;

		if (fidelity > weakest)
			weakest = fidelity;
	}
	return weakest;
}

int vpmu_source_open(const struct vpmu_source_ops *ops, void *source, const struct vpmu_sum *sum,
		     uint32_t filter, vpmu_deadline_fn *due, void *cookie)
{
	if (sum->terms[0].weight)
		return takes_terms(ops) ? ops->open_sum(source, sum, filter, due, cookie) :
					  -ENOTSUP;
	if (!sum->set)
		return -ENOTSUP;
	return ops->open(source, &(struct vpmu_selector){ sum->set, filter }, due, cookie);
}
