// SPDX-License-Identifier: MIT
/* Look-ups in the models' tables. */
#include "core/model.h"
#include "core/error.h"

const struct vpmu_model_info *vpmu_model_info(const struct vpmu_model *model)
{
	return &model->info;
}

unsigned int model_counter_width(const struct vpmu_model *model, unsigned int counter)
{
	if (model->widths)
		return model->widths[counter];
	return counter < model->info.general_counters ? model->general_width : model->fixed_width;
}

unsigned int vpmu_model_counter_width(const struct vpmu_model *model, unsigned int counter)
{
	return counter < model_counters(model) ? model_counter_width(model, counter) : 0;
}

unsigned int reg_bank_length(const struct vpmu_model *model, const struct reg *row)
{
	unsigned int length = 1;

	if (!model_has(model, row->needs) || (row->unless && model_has(model, row->unless)))
		return 0;
	if (row->bank == BANK_LISTED)
		return row->length ? row->length(model) : row->limit;
	if (row->bank == BANK_GENERAL)
		length = model->info.general_counters;
	else if (row->bank == BANK_FIXED)
		length = model->info.fixed_counters;
	return row->limit && row->limit < length ? row->limit : length;
}

const struct vpmu_register_info *vpmu_model_register(const struct vpmu_model *model, size_t index,
						     unsigned int *count)
{
	for (size_t i = 0; i < model->family->reg_count; i++) {
		const struct reg *row = &model->family->regs[i];

		*count = reg_bank_length(model, row);
		if (*count && row->info.space != SPACE_INTERNAL && index-- == 0)
			return &row->info;
	}
	return NULL;
}

struct reg_ref model_find_saved_reg(const struct vpmu_model *model, enum vpmu_space space,
				    uint32_t address)
{
	for (size_t i = 0; i < model->family->reg_count; i++) {
		const struct reg *row = &model->family->regs[i];
		uint32_t offset = address - row->info.address;
		uint32_t stride = row->info.stride ? row->info.stride : 1;

		if (row->info.space == space && offset < stride * reg_bank_length(model, row) &&
		    offset % stride == 0)
			return (struct reg_ref){ row, offset / stride };
	}
	return (struct reg_ref){ 0 };
}

struct reg_ref model_find_reg(const struct vpmu_model *model, enum vpmu_space space,
			      uint32_t address)
{
	return space == SPACE_INTERNAL ? (struct reg_ref){ 0 } :
					 model_find_saved_reg(model, space, address);
}

unsigned int reg_slot(const struct vpmu_model *model, struct reg_ref reg)
{
	if (reg.row->storage == STORAGE_COUNTER && reg.row->bank == BANK_FIXED)
		return model->info.general_counters + reg.index;
	return reg.row->slot + reg.index;
}

uint64_t reg_valid_bits(const struct vpmu_model *model, struct reg_ref reg)
{
	if (reg.row->storage == STORAGE_COUNTER)
		return LOW_BITS(vpmu_model_counter_width(model, reg_slot(model, reg)));
	return (reg.row->valid_bits ? reg.row->valid_bits(model) : reg.row->bits) &
	       ~reg.row->hidden_bits;
}

const struct vpmu_event_info *vpmu_model_event(const struct vpmu_model *model, size_t index)
{
	for_each_event(row, model) {
		if (index-- == 0)
			return &row->info;
	}
	return NULL;
}

const struct event_row *model_find_event(const struct vpmu_model *model, uint64_t code)
{
	for_each_event(row, model) {
		if (row->info.code == code)
			return row;
	}
	return NULL;
}

static struct vpmu_sum combine_unit_masks(const struct vpmu_model *model, uint64_t code)
{
	uint64_t unit_mask = model_unit_mask(model), explained = 0;
	struct vpmu_sum sum = { 0 };
	bool fits = true;

	for_each_event(row, model) {
		bool same_event = !((row->info.code ^ code) & ~unit_mask);

		if (row->combines && same_event && !(row->info.code & ~code)) {
			fits &= sum_merge(&sum, &row->info.sum);
			explained |= row->info.code;
		}
	}
	return fits && explained == code ? sum : SUM_OF_SET(0);
}

struct vpmu_sum model_decode(const struct vpmu_model *model, uint64_t code)
{
	const struct event_row *listed = model_find_event(model, code);
	uint64_t plain = code & ~model->family->modifiers;
	struct vpmu_sum sum;

	if (listed)
		return listed->info.sum;
	if (plain == code)
		return combine_unit_masks(model, code);
	listed = model_find_event(model, plain);
	sum = listed ? listed->info.sum : combine_unit_masks(model, plain);
	return model->family->modify(&sum, code);
}

uint64_t vpmu_model_decode_event(const struct vpmu_model *model, uint64_t code)
{
	struct vpmu_sum sum = model_decode(model, code);

	return vpmu_sum_as_set(&sum);
}

bool vpmu_model_decode(const struct vpmu_model *model, uint64_t code, uint64_t config1,
		       struct vpmu_sum *sum, struct vpmu_error *error)
{
	*sum = SUM_OF_SET(0);
	if (model->family->decode)
		return model->family->decode(model, code, config1, sum, error);
	if (config1)
		return refuse(error, TAKES_NO_CONFIG1);
	*sum = model_decode(model, code);
	return true;
}

const struct vpmu_format_info *vpmu_model_format(const struct vpmu_model *model)
{
	static const struct vpmu_code_field whole[] = { { "event", UINT64_MAX }, { 0 } };
	static const struct vpmu_format_info plain = { .fields = whole, .event_bits = UINT64_MAX };

	return model->family->format ? model->family->format : &plain;
}
