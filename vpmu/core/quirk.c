// SPDX-License-Identifier: MIT
/* Switching quirks on, and calling their hooks. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/quirk.h"

const struct vpmu_quirk_info *vpmu_quirk_at(size_t index)
{
	const struct quirk *quirk = all_quirks;

	for (; quirk->info.name && index; index--)
		quirk++;
	return quirk->info.name ? &quirk->info : NULL;
}

bool vpmu_quirk_fits(size_t index, const struct vpmu_model *model)
{
	return vpmu_quirk_at(index) && (!all_quirks[index].fits || all_quirks[index].fits(model));
}

/* Returns what follows the name in @text, or NULL if it starts with another. */
static const char *after_name(const char *text, const char *name)
{
	for (; *name && same_letter(*name, *text); name++)
		text++;
	return !*name && (!*text || *text == '=') ? text : NULL;
}

static bool parse_value(const struct vpmu_quirk_info *info, const char *rest, uint32_t *value,
			struct vpmu_error *error)
{
	bool is_number = *rest && rest[1] && !rest[1 + strspn(rest + 1, "0123456789")];
	unsigned long long number = is_number ? strtoull(rest + 1, NULL, 10) : 0;

	*value = (uint32_t)number;
	if (!info->max_value)
		return !*rest || refuse(error, "the quirk %s takes no value", info->name);
	return (is_number && number <= info->max_value) ||
	       refuse(error, "write the quirk %s as %s=N, with N from 0 to %" PRIu32, info->name,
		      info->name, info->max_value);
}

static const struct quirk *parse(const struct vpmu_model *model, const char *text, uint32_t *value,
				 struct vpmu_error *error)
{
	for (size_t i = 0; all_quirks[i].info.name; i++) {
		const struct vpmu_quirk_info *info = &all_quirks[i].info;
		const char *rest = after_name(text, info->name);

		if (!rest)
			continue;
		if (vpmu_quirk_fits(i, model))
			return parse_value(info, rest, value, error) ? &all_quirks[i] : NULL;
		refuse(error, "the quirk %s does not fit %s", info->name, model->info.name);
		return NULL;
	}
	refuse(error, "unknown quirk '%.64s'", text);
	return NULL;
}

bool vpmu_check_quirk(const struct vpmu_model *model, const char *quirk, struct vpmu_error *error)
{
	uint32_t value;

	return parse(model, quirk, &value, error);
}

bool vpmu_enable_quirk(struct vpmu *pmu, const char *quirk, struct vpmu_error *error)
{
	uint32_t value = 0;
	const struct quirk *found = parse(pmu->config.model, quirk, &value, error);

	if (!found)
		return false;
	pmu->quirks |= BIT(found - all_quirks);
	pmu->quirk_flags |= found->flags;
	if (found->info.max_value)
		pmu->skid = value;
	else if (!pmu->skid)
		pmu->skid = found->skid;
	return true;
}

static bool quirks_admit(struct vpmu *pmu, struct reg_ref reg)
{
	for_each_bit(i, pmu->quirks) {
		if (all_quirks[i].hides && all_quirks[i].hides(reg))
			return false;
	}
	for_each_bit(i, pmu->quirks) {
		if (all_quirks[i].before_access)
			all_quirks[i].before_access(pmu);
	}
	counters_report_overflows(pmu);
	return true;
}

bool quirks_read(struct vpmu *pmu, struct reg_ref reg)
{
	if (!quirks_admit(pmu, reg))
		return false;
	for_each_bit(i, pmu->quirks) {
		if (all_quirks[i].before_read)
			all_quirks[i].before_read(pmu, reg);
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
		if (all_quirks[i].before_write)
			value = all_quirks[i].before_write(pmu, reg, value);
	}
	if (reg_write(pmu, reg, value) == VPMU_ACCESS_FAULT)
		return VPMU_ACCESS_FAULT;
	for_each_bit(i, pmu->quirks) {
		if (all_quirks[i].after_write)
			all_quirks[i].after_write(pmu, reg, value, old);
	}
	counters_report_overflows(pmu);
	return VPMU_ACCESS_OK;
}

void quirks_interrupt(struct vpmu *pmu, uint32_t counters)
{
	for_each_bit(i, pmu->quirks) {
		if (all_quirks[i].on_interrupt)
			all_quirks[i].on_interrupt(pmu, counters);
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
		if (all_quirks[i].after_load)
			all_quirks[i].after_load(pmu);
	}
}
