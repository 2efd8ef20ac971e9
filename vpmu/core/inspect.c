// SPDX-License-Identifier: MIT
#include <vpmu/inspect.h>

#include "core/counter.h"
#include "core/register-file.h"
#include "core/sized.h"

bool vpmu_inspect_register(const struct vpmu_model *model, enum vpmu_space space, uint32_t address,
			   struct vpmu_register_facts *facts)
{
	struct reg_ref reg = model_find_reg(model, space, address);
	struct vpmu_register_facts ours = { .size = facts->size, .index = reg.index };

	if (!reg.row)
		return false;
	ours.info = &reg.row->info;
	ours.counter = reg.row->storage == STORAGE_COUNTER ? (int)reg_slot(model, reg) : -1;
	ours.clears_bits = reg.row->write == WRITE_CLEARS_BITS;
	ours.sign_extends = reg.row->write == WRITE_SIGN_EXTENDS;
	ours.probed_bits = reg.row->probed_bits;
	ours.recorded = reg.row->recorded;
	ours.valid_bits = reg_valid_bits(model, reg);
	hand_back(facts, ours.size, &ours, sizeof(ours));
	return true;
}

bool vpmu_inspect_counter(const struct vpmu *pmu, unsigned int counter,
			  struct vpmu_counter_facts *facts)
{
	struct vpmu_counter_facts ours = { .size = facts->size };
	const struct counter_setup *setup;
	struct counter now;

	if (counter >= model_counters(pmu->config.model))
		return false;
	pmu_enter(pmu);
	setup = &pmu->inputs[counter].setup;
	now = counter_peek(pmu, counter);
	ours.running = setup->enabled && !setup->held;
	ours.interrupts = setup->interrupts;
	ours.flagged = pmu->config.model->family->flagged(pmu, counter);
	ours.filter = setup->filter;
	ours.code = setup->code;
	ours.value = now.value;
	ours.overflows = now.overflows;
	ours.records = setup->records;
	pmu_leave(pmu);
	hand_back(facts, ours.size, &ours, sizeof(ours));
	return true;
}
