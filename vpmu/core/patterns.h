/* SPDX-License-Identifier: MIT */
/* What a family needs to list the codes that count. */
#ifndef VPMU_CORE_PATTERNS_H
#define VPMU_CORE_PATTERNS_H

#include <vpmu/patterns.h>

#include "core/model.h"

struct pattern_sink {
	const struct vpmu_model *model;
	vpmu_pattern_fn *visit;
	void *opaque;
};

/* Passes on the codes that match, unless their @sum is empty. */
void patterns_add(const struct pattern_sink *sink, uint64_t code, uint64_t mask,
		  struct vpmu_sum sum);

/* Calls @add with each row's code, and with each way to combine unit masks, if it counts. */
void patterns_of_rows(const struct pattern_sink *sink,
		      void (*add)(const struct pattern_sink *sink, uint64_t code,
				  struct vpmu_sum sum));

#endif
