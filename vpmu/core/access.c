// SPDX-License-Identifier: MIT
/* Register reads and writes, driven by the model's table. */
#include "core/counter.h"
#include "core/quirk.h"
#include "core/register-file.h"

static struct reg_ref find_reg(const struct vpmu *pmu, enum vpmu_space space, uint32_t address)
{
	struct reg_ref reg = model_find_reg(pmu->config.model, space, address);

	return reg.row && pmu_has_reg(pmu, reg) ? reg : (struct reg_ref){ 0 };
}

/* A driver uses the same few registers over and over. */
static struct reg_ref find_recent_reg(struct vpmu *pmu, enum vpmu_space space, uint32_t address)
{
	struct recent_reg *recent = &pmu->recent[address % ARRAY_SIZE(pmu->recent)];

	if (!recent->reg.row || recent->address != address || recent->reg.row->info.space != space)
		*recent = (struct recent_reg){ address, find_reg(pmu, space, address) };
	return recent->reg;
}

static enum vpmu_access no_such_register(const struct vpmu *pmu, enum vpmu_space space,
					 uint32_t address)
{
	return pmu->config.model->family->reserves(space, address) ? VPMU_ACCESS_FAULT :
								     VPMU_ACCESS_UNCLAIMED;
}

bool vpmu_claims(const struct vpmu *pmu, enum vpmu_space space, uint32_t address)
{
	return find_reg(pmu, space, address).row ||
	       no_such_register(pmu, space, address) == VPMU_ACCESS_FAULT;
}

static uint64_t load(struct vpmu *pmu, struct reg_ref reg)
{
	unsigned int slot = reg_slot(pmu->config.model, reg);

	if (reg.row->storage == STORAGE_COMPUTED)
		return reg.row->compute(pmu, reg.index);
	if (reg.row->read == READ_SIGN_EXTENDS)
		return counter_read(pmu, slot) |
		       bits_if(counter_is_negative(pmu, slot), ~counter_highest(pmu, slot));
	if (reg.row->storage == STORAGE_COUNTER)
		return counter_read(pmu, slot);
	return bits_if(reg_holds_value(reg.row), pmu->controls[slot] & ~reg.row->hidden_bits);
}

static void store(struct vpmu *pmu, struct reg_ref reg, uint64_t value, bool by_guest)
{
	unsigned int slot = reg_slot(pmu->config.model, reg);

	if (reg.row->store) {
		reg.row->store(pmu, reg, value, by_guest);
		counters_follow_controls(pmu);
	} else if (reg.row->storage == STORAGE_COUNTER) {
		counter_write(pmu, slot, value);
	} else {
		pmu->controls[slot] = (pmu->controls[slot] & reg.row->hidden_bits) | value;
		counters_follow_controls(pmu);
	}
}

static bool quirks_admit(struct vpmu *pmu, struct reg_ref reg)
{
	for_each_bit(i, pmu->quirks) {
		if (pmu->quirk_at[i]->hides && pmu->quirk_at[i]->hides(reg))
			return false;
	}
	for_each_bit(i, pmu->quirks) {
		if (pmu->quirk_at[i]->before_access)
			pmu->quirk_at[i]->before_access(pmu);
	}
	counters_report_overflows(pmu);
	return true;
}

/* Returns false if the read faults. */
static bool quirks_read(struct vpmu *pmu, struct reg_ref reg)
{
	if (!quirks_admit(pmu, reg))
		return false;
	for_each_bit(i, pmu->quirks) {
		if (pmu->quirk_at[i]->before_read)
			pmu->quirk_at[i]->before_read(pmu, reg);
	}
	return true;
}

static enum vpmu_access guest_read(struct vpmu *pmu, struct reg_ref reg, uint64_t *value)
{
	if (access_concerns_sibling(pmu, reg, NULL))
		return VPMU_ACCESS_NEEDS_MEETING;
	if (pmu->quirks && !quirks_read(pmu, reg))
		return VPMU_ACCESS_FAULT;
	*value = bits_if(!reg.row->info.write_only, load(pmu, reg));
	if (reg.row->read == READ_CLEARS)
		pmu->controls[reg_slot(pmu->config.model, reg)] = 0;
	counters_report_overflows(pmu);
	return VPMU_ACCESS_OK;
}

enum vpmu_access vpmu_guest_read(struct vpmu *pmu, enum vpmu_space space, uint32_t address,
				 uint64_t *value)
{
	struct reg_ref reg = find_recent_reg(pmu, space, address);
	enum vpmu_access result;

	if (!reg.row)
		return no_such_register(pmu, space, address);
	pmu_enter(pmu);
	result = guest_read(pmu, reg, value);
	pmu_leave(pmu);
	return result;
}

/* A guest's write, by the architecture's rules. */
static enum vpmu_access reg_write(struct vpmu *pmu, struct reg_ref reg, uint64_t value)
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
	if (!reg_accepts(pmu, reg.row, value))
		return VPMU_ACCESS_FAULT;

	if (reg.row->write == WRITE_CLEARS_BITS)
		value = pmu->controls[reg_slot(model, reg)] & ~value;
	else if (reg.row->write == WRITE_SETS_BITS)
		value |= pmu->controls[reg_slot(model, reg)];
	store(pmu, reg, value, true);
	counters_find_negative(pmu);
	counters_report_overflows(pmu);
	return VPMU_ACCESS_OK;
}

static enum vpmu_access quirks_write(struct vpmu *pmu, struct reg_ref reg, uint64_t value)
{
	uint64_t old = 0;

	if (!quirks_admit(pmu, reg))
		return VPMU_ACCESS_FAULT;
	if (reg.row->storage == STORAGE_COUNTER)
		old = counter_peek(pmu, reg_slot(pmu->config.model, reg)).value;
	for_each_bit(i, pmu->quirks) {
		if (pmu->quirk_at[i]->before_write)
			value = pmu->quirk_at[i]->before_write(pmu, reg, value);
	}
	if (reg_write(pmu, reg, value) == VPMU_ACCESS_FAULT)
		return VPMU_ACCESS_FAULT;
	for_each_bit(i, pmu->quirks) {
		if (pmu->quirk_at[i]->after_write)
			pmu->quirk_at[i]->after_write(pmu, reg, value, old);
	}
	counters_report_overflows(pmu);
	return VPMU_ACCESS_OK;
}

static enum vpmu_access host_write(struct vpmu *pmu, struct reg_ref reg, uint64_t value)
{
	uint64_t valid;

	if (!reg_holds_value(reg.row))
		return value == load(pmu, reg) ? VPMU_ACCESS_OK : VPMU_ACCESS_FAULT;
	valid = reg_valid_bits(pmu->config.model, reg);
	if ((value & ~valid) !=
	    bits_if(reg.row->read == READ_SIGN_EXTENDS && (value & valid) > valid / 2, ~valid))
		return VPMU_ACCESS_FAULT;
	if (!reg_accepts(pmu, reg.row, value & valid))
		return VPMU_ACCESS_FAULT;
	store(pmu, reg, value & valid, false);
	counters_report_overflows(pmu);
	return VPMU_ACCESS_OK;
}

typedef enum vpmu_access write_fn(struct vpmu *pmu, struct reg_ref reg, uint64_t value);

static enum vpmu_access write_with(write_fn *write, struct vpmu *pmu, enum vpmu_space space,
				   uint32_t address, uint64_t value)
{
	struct reg_ref reg = find_recent_reg(pmu, space, address);
	enum vpmu_access result = VPMU_ACCESS_NEEDS_MEETING;

	if (!reg.row)
		return no_such_register(pmu, space, address);
	pmu_enter(pmu);
	if (!access_concerns_sibling(pmu, reg, &value))
		result = write(pmu, reg, value);
	pmu_leave(pmu);
	return result;
}

enum vpmu_access vpmu_guest_write(struct vpmu *pmu, enum vpmu_space space, uint32_t address,
				  uint64_t value)
{
	return write_with(pmu->quirks ? quirks_write : reg_write, pmu, space, address, value);
}

enum vpmu_access vpmu_host_write(struct vpmu *pmu, enum vpmu_space space, uint32_t address,
				 uint64_t value)
{
	return write_with(host_write, pmu, space, address, value);
}
