// SPDX-License-Identifier: MIT
#include "core/quirk.h"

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

bool quirks_read(struct vpmu *pmu, struct reg_ref reg)
{
	if (!quirks_admit(pmu, reg))
		return false;
	for_each_bit(i, pmu->quirks) {
		if (pmu->quirk_at[i]->before_read)
			pmu->quirk_at[i]->before_read(pmu, reg);
	}
	return true;
}

enum vpmu_access quirks_write(struct vpmu *pmu, struct reg_ref reg, uint64_t value)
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

void quirks_interrupt(struct vpmu *pmu, uint32_t counters)
{
	for_each_bit(i, pmu->quirks) {
		if (pmu->quirk_at[i]->on_interrupt)
			pmu->quirk_at[i]->on_interrupt(pmu, counters);
	}
	if (!pmu->skid)
		pmu->interrupts_owed++;
	else if (pmu->quirk_flags & QUIRK_INTERRUPT_EACH)
		for_each_bit(counter, counters)
			late_interrupt_add(pmu, counter, pmu->skid);
	else if (!pmu->late.counters)
		late_interrupt_add(pmu, __builtin_ctz(counters), pmu->skid);
}

void quirks_after_load(struct vpmu *pmu)
{
	for_each_bit(i, pmu->quirks) {
		if (pmu->quirk_at[i]->after_load)
			pmu->quirk_at[i]->after_load(pmu);
	}
}
