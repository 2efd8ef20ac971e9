// SPDX-License-Identifier: MIT
#include "core/patterns.h"

void patterns_add(const struct pattern_sink *sink, uint64_t code, uint64_t mask,
		  struct vpmu_sum sum)
{
	if (!vpmu_sum_is_empty(&sum))
		sink->visit(sink->opaque, &(struct vpmu_event_pattern){
						  .code = { code & mask, mask }, .sum = sum });
}

/* The unit masks that combine with @row's, its own included. 0 unless it is the first of them. */
static uint64_t combining_bits(const struct vpmu_model *model, const struct event_row *row)
{
	uint64_t unit_mask = model_unit_mask(model), bits = 0;

	for_each_event(other, model) {
		if (!other->combines || ((other->info.code ^ row->info.code) & ~unit_mask))
			continue;
		if (!bits && other != row)
			return 0;
		bits |= other->info.code & unit_mask;
	}
	return bits;
}

void patterns_of_rows(const struct pattern_sink *sink,
		      void (*add)(const struct pattern_sink *sink, uint64_t code,
				  struct vpmu_sum sum))
{
	const struct vpmu_model *model = sink->model;

	for_each_event(row, model) {
		uint64_t bits = row->combines ? combining_bits(model, row) : 0;

		if (!vpmu_sum_is_empty(&row->info.sum))
			add(sink, row->info.code, row->info.sum);
		for (uint64_t subset = bits; subset; subset = (subset - 1) & bits) {
			uint64_t code = (row->info.code & ~bits) | subset;
			struct vpmu_sum sum = model_decode(model, code);

			if (!vpmu_sum_is_empty(&sum))
				add(sink, code, sum);
		}
	}
}

void vpmu_model_each_pattern(const struct vpmu_model *model, vpmu_pattern_fn *visit, void *opaque)
{
	if (model->family->list_patterns)
		model->family->list_patterns(&(struct pattern_sink){ model, visit, opaque });
}
