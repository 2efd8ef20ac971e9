// SPDX-License-Identifier: MIT
/* Register reads and writes, driven by the model's table. */
#include "core/quirk.h"

static enum vpmu_access no_such_register(const struct vpmu *pmu, enum vpmu_space space,
					 uint32_t address)
{
	return pmu->config.model->family->reserves(space, address) ? VPMU_ACCESS_FAULT :
								     VPMU_ACCESS_UNCLAIMED;
}

bool vpmu_claims(const struct vpmu *pmu, enum vpmu_space space, uint32_t address)
{
	return model_find_reg(pmu->config.model, space, address).row ||
	       no_such_register(pmu, space, address) == VPMU_ACCESS_FAULT;
}

static uint64_t load(struct vpmu *pmu, struct reg_ref reg)
{
	unsigned int slot = reg_slot(pmu->config.model, reg);

	if (reg.row->storage == STORAGE_COMPUTED)
		return reg.row->compute(pmu);
	if (reg.row->storage == STORAGE_COUNTER)
		return counter_read(pmu, slot);
	return bits_if(reg_holds_value(reg.row), pmu->controls[slot] & ~reg.row->hidden_bits);
}

static void store(struct vpmu *pmu, struct reg_ref reg, uint64_t value)
{
	unsigned int slot = reg_slot(pmu->config.model, reg);

	if (reg.row->storage == STORAGE_COUNTER) {
		counter_write(pmu, slot, value);
	} else {
		pmu->controls[slot] = (pmu->controls[slot] & reg.row->hidden_bits) | value;
		counters_follow_controls(pmu);
	}
}

enum vpmu_access vpmu_guest_read(struct vpmu *pmu, enum vpmu_space space, uint32_t address,
				 uint64_t *value)
{
	struct reg_ref reg = model_find_reg(pmu->config.model, space, address);

	if (!reg.row)
		return no_such_register(pmu, space, address);
	if (pmu->quirks && !quirks_admit(pmu, reg))
		return VPMU_ACCESS_FAULT;
	*value = load(pmu, reg);
	counters_report_overflows(pmu);
	return VPMU_ACCESS_OK;
}

enum vpmu_access reg_write(struct vpmu *pmu, struct reg_ref reg, uint64_t value)
{
	const struct vpmu_model *model = pmu->config.model;
	uint64_t valid;

	if (reg.row->write == WRITE_FAULTS)
		return VPMU_ACCESS_FAULT;
	if (reg.row->write == WRITE_IGNORED)
		return VPMU_ACCESS_OK;

	valid = reg_valid_bits(model, reg);
	if (reg.row->write == WRITE_SIGN_EXTENDS)
		value = (uint64_t)(int64_t)(int32_t)value;
	else if ((value & ~valid) && !model->family->drops_reserved_bits)
		return VPMU_ACCESS_FAULT;
	value &= valid;

	if (reg.row->write == WRITE_CLEARS_BITS)
		value = pmu->controls[reg_slot(model, reg)] & ~value;
	else if (reg.row->write == WRITE_SETS_BITS)
		value |= pmu->controls[reg_slot(model, reg)];
	store(pmu, reg, value);
	counters_find_negative(pmu);
	counters_report_overflows(pmu);
	return VPMU_ACCESS_OK;
}

enum vpmu_access vpmu_guest_write(struct vpmu *pmu, enum vpmu_space space, uint32_t address,
				  uint64_t value)
{
	struct reg_ref reg = model_find_reg(pmu->config.model, space, address);

	if (!reg.row)
		return no_such_register(pmu, space, address);
	return pmu->quirks ? quirks_write(pmu, reg, value) : reg_write(pmu, reg, value);
}

enum vpmu_access vpmu_host_write(struct vpmu *pmu, enum vpmu_space space, uint32_t address,
				 uint64_t value)
{
	struct reg_ref reg = model_find_reg(pmu->config.model, space, address);

	if (!reg.row)
		return no_such_register(pmu, space, address);
	if (!reg_holds_value(reg.row))
		return value == load(pmu, reg) ? VPMU_ACCESS_OK : VPMU_ACCESS_FAULT;
	if (value & ~reg_valid_bits(pmu->config.model, reg))
		return VPMU_ACCESS_FAULT;
	store(pmu, reg, value);
	counters_report_overflows(pmu);
	return VPMU_ACCESS_OK;
}
