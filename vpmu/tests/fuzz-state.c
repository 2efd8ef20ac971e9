// SPDX-License-Identifier: MIT
/* Any bytes are either refused with the state untouched, or loaded so that they save again. */
#include <assert.h>

#include "blob.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void try_load(const struct vpmu_model *model, const uint8_t *data, size_t size)
{
	struct blob before, after, again;
	struct vpmu_error error = { "" };
	struct rig rig;
	bool loaded;

	rig_start(&rig, model);
	/* Where the model is not x86, this is unclaimed. */
	vpmu_guest_write(rig.pmu, VPMU_SPACE_MSR, select_msr(&rig), 0xc0 | USR | EN);
	before = save(&rig);
	loaded = vpmu_load(rig.pmu, data, size, &error);
	after = save(&rig);
	assert(loaded || (same_blob(&before, &after) && *error.message));
	assert(!rig.interrupts);

	if (loaded) {
		loaded = vpmu_load(rig.pmu, after.bytes, after.size, NULL);
		again = save(&rig);
		assert(loaded && same_blob(&after, &again));
		for (int stops = 0; stops < 4; stops++)
			retire_some(&rig, USER, VPMU_EVENT_INSTRUCTIONS, BIT64(41));
	}
	rig_stop(&rig);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct vpmu_model *named = vpmu_model_at(0);
	struct blob sealed = { .size = size };

	try_load(named, data, size);
	if (size < 44 || size > sizeof(sealed.bytes))
		return 0;

	memcpy(sealed.bytes, data, size);
	seal_with_size(&sealed);
	for (size_t i = 0; vpmu_model_at(i); i++) {
		const struct vpmu_model *model = vpmu_model_at(i);

		if (!strncmp(vpmu_model_info(model)->name, (const char *)data + 16, 16))
			named = model;
	}
	try_load(named, sealed.bytes, size);
	return 0;
}
