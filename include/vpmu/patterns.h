/* SPDX-License-Identifier: MIT */
/*
 * All the event codes that a model can count, for whoever must tell them from the absent ones
 * where there is no asking the model, such as inside a guest.
 */
#ifndef VPMU_PATTERNS_H
#define VPMU_PATTERNS_H

#include <vpmu/model.h>

/* Stands for each number that has @value's bits wherever @mask has a bit. */
struct vpmu_bit_pattern {
	uint64_t value;
	uint64_t mask;
};

/* Grows only at the end. */
struct vpmu_event_pattern {
	/* As in perf's raw events. Bits that only say when to count are outside the mask. */
	struct vpmu_bit_pattern code;
	struct vpmu_bit_pattern qualifier; /* an event's second register: perf's config1 */
	struct vpmu_sum sum; /* what a source must be able to count */
	bool any_thread; /* on a core of several threads, it also needs VPMU_WITH_SIBLINGS */
	bool precise; /* it counts only as an event that leaves PEBS records */
};

typedef void vpmu_pattern_fn(void *opaque, const struct vpmu_event_pattern *pattern);

/*
 * For a model that guests run on. Patterns may overlap, and a code that matches none is absent.
 * They include the model's fixed_codes, and Linux's codes for top-down metrics. Those of PEBS's
 * events take it that the PMU has a recorder.
 */
void vpmu_model_each_pattern(const struct vpmu_model *model, vpmu_pattern_fn *visit, void *opaque);

#endif
