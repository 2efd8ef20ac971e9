// SPDX-License-Identifier: MIT
/* Any changes are refused with a reason and no effect, or give models that work. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vpmu/uarch.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_text(const struct vpmu_geometry *geometry)
{
	struct vpmu_geometry again = *geometry;

	for (int part = 0; part < VPMU_PARTS; part++) {
		char shape[32], change[64];
		bool changed;

		vpmu_shape_text(geometry->parts[part], shape, sizeof(shape));
		snprintf(change, sizeof(change), "%s=%s", vpmu_part_name(part), shape);
		changed = vpmu_geometry_change(&again, change, NULL);
		assert(changed && !memcmp(&again, geometry, sizeof(again)));
	}
}

/* Whatever the sizes, a cold load comes from memory, and the same again from the first level. */
static void check_models(const struct vpmu_geometry *geometry)
{
	struct vpmu_reference loads[] = { { .address = 0x12345678, .use = VPMU_USE_LOAD },
					  { .address = 0x12345678, .use = VPMU_USE_LOAD } };
	struct vpmu_branch branches[] = {
		{ .from = 0x1000, .to = 0x2000, .kind = VPMU_EVENT_INDIRECT_CALLS, .length = 2 },
		{ .from = 0x2000, .to = 0x2010, .kind = VPMU_EVENT_COND_TAKEN, .length = 2 },
		{ .from = 0x2010, .to = 0x1002, .kind = VPMU_EVENT_RETURNS, .length = 1 },
	};
	uint64_t counts[VPMU_ACCOUNTS][VPMU_MAX_EVENTS] = { 0 };
	struct vpmu_uarch *uarch = vpmu_uarch_new(geometry);

	assert(uarch);
	vpmu_uarch_refer(uarch, loads, 2, counts);
	vpmu_uarch_predict(uarch, branches, 3, counts);
	assert(counts[0][VPMU_EVENT_LOADS_FROM_MEMORY] == 1);
	assert(counts[0][VPMU_EVENT_LOADS_FROM_L1] == 1);
	assert(!counts[0][VPMU_EVENT_RETURN_MISSES]);
	vpmu_uarch_free(uarch);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct vpmu_geometry before = vpmu_model_geometry(NULL);
	struct vpmu_geometry geometry = before;
	struct vpmu_error error = { "" };
	char *changes = strndup((const char *)data, size);
	bool changed = vpmu_geometry_change(&geometry, changes, &error);

	free(changes);
	if (!memcmp(&geometry, &before, sizeof(before))) {
		assert(changed || *error.message);
		for (const char *next = error.message; *next; next++)
			assert(*next >= ' ' && *next <= '~');
		return 0;
	}
	assert(changed);
	check_text(&geometry);
	check_models(&geometry);
	return 0;
}
