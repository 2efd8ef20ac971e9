/* SPDX-License-Identifier: MIT */
/* Quirks make a model misbehave as some silicon or hypervisor did. All are off in a new PMU. */
#ifndef VPMU_QUIRK_H
#define VPMU_QUIRK_H

#include <vpmu/pmu.h>

/* Constant and owned by the library. Grows only at the end. */
struct vpmu_quirk_info {
	const char *name;
	const char *description;
	uint32_t max_value; /* 0 unless the quirk is written NAME=N */
};

/* Returns NULL past the last quirk. */
const struct vpmu_quirk_info *vpmu_quirk_at(size_t index);

/* Whether the model has the part that the quirk spoils. */
bool vpmu_quirk_fits(size_t index, const struct vpmu_model *model);

/* Returns whether vpmu_enable_quirk() would take @quirk for a PMU of this model. */
bool vpmu_check_quirk(const struct vpmu_model *model, const char *quirk, struct vpmu_error *error);

/*
 * @quirk is NAME or NAME=N, in any letter case. It stays on through resets and loads, and is
 * not part of the saved state.
 */
bool vpmu_enable_quirk(struct vpmu *pmu, const char *quirk, struct vpmu_error *error);

#endif
