// SPDX-License-Identifier: MIT
/* Which quirks there are, and switching them on. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "models/power/quirks.h"
#include "models/x86/quirks.h"

/* clang-format off */
static const struct quirk common_quirks[] = {
	{ .info = { "skid", "Interrupts arrive N instructions after the overflow", MAX_SKID } },
	{ { "survives-reset", "A system reset leaves the PMU as it was", 0 },
	  .flags = QUIRK_SURVIVES_RESET },
	{ .info = { 0 } },
};
/* clang-format on */

static const struct quirk *const lists[] = { common_quirks, x86_quirks, power_quirks };

/* NULL past the last. */
static const struct quirk *quirk_at(size_t index)
{
	if (index >= MAX_QUIRKS)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		for (const struct quirk *quirk = lists[i]; quirk->info.name; quirk++) {
			if (index-- == 0)
				return quirk;
		}
	}
	return NULL;
}

const struct vpmu_quirk_info *vpmu_quirk_at(size_t index)
{
	const struct quirk *quirk = quirk_at(index);

	return quirk ? &quirk->info : NULL;
}

bool vpmu_quirk_fits(size_t index, const struct vpmu_model *model)
{
	const struct quirk *quirk = quirk_at(index);

	return quirk && (!quirk->fits || quirk->fits(model));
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

/* Returns the quirk's index, or -1. */
static int parse(const struct vpmu_model *model, const char *text, uint32_t *value,
		 struct vpmu_error *error)
{
	const struct vpmu_quirk_info *info;

	for (size_t i = 0; (info = vpmu_quirk_at(i)); i++) {
		const char *rest = after_name(text, info->name);

		if (!rest)
			continue;
		if (vpmu_quirk_fits(i, model))
			return parse_value(info, rest, value, error) ? (int)i : -1;
		refuse(error, "the quirk %s does not fit %s", info->name, model->info.name);
		return -1;
	}
	refuse(error, "unknown quirk '%.64s'", text);
	return -1;
}

bool vpmu_check_quirk(const struct vpmu_model *model, const char *quirk, struct vpmu_error *error)
{
	uint32_t value;

	return parse(model, quirk, &value, error) >= 0;
}

bool vpmu_enable_quirk(struct vpmu *pmu, const char *quirk, struct vpmu_error *error)
{
	uint32_t value = 0;
	int index = parse(pmu->config.model, quirk, &value, error);
	const struct quirk *found = index < 0 ? NULL : quirk_at((size_t)index);

	if (!found)
		return false;
	pmu->quirks |= BIT(index);
	pmu->quirk_at[index] = found;
	pmu->quirk_flags |= found->flags;
	if (found->flags & QUIRK_OVERCOUNTS)
		pmu->overcount = value;
	else if (found->info.max_value)
		pmu->skid = value;
	else if (!pmu->skid)
		pmu->skid = found->skid;
	return true;
}
