// SPDX-License-Identifier: MIT
/* Any file is refused with a reason, or gives a core that can be written out and that works. */
#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "timing-rig.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_text(const struct vpmu_core *core)
{
	static char file[VPMU_MAX_CORE_FILE_SIZE];
	size_t size = (size_t)snprintf(file, sizeof(file), "format = 1\n");
	char value[VPMU_CORE_VALUE_SIZE];
	struct vpmu_core *again;

	for (size_t i = 0; vpmu_core_key(i); i++) {
		vpmu_core_value(core, i, value);
		size += (size_t)snprintf(file + size, sizeof(file) - size, "%s = %s\n",
					 vpmu_core_key(i), value);
	}
	again = vpmu_core_new(file, size, NULL);
	assert(again);
	for (size_t i = 0; vpmu_core_key(i); i++) {
		vpmu_core_value(again, i, file);
		vpmu_core_value(core, i, value);
		assert(!strcmp(file, value));
	}
	vpmu_core_free(again);
}

/* Whatever the settings, time goes forwards, and no faster than the width allows. */
static void check_model(const struct vpmu_core *core)
{
	struct vpmu_timing *timing = vpmu_timing_new(core, 1);
	struct execution run = { .pc = CODE };
	uint64_t slots = 0, cycles;

	assert(timing);
	execute_at_random(&run, 200, 1);
	time_execution(timing, core, &run, NULL);
	vpmu_timing_interrupt(timing, 0);
	cycles = total_of(timing, VPMU_EVENT_CYCLES);
	for (int event = VPMU_EVENT_LIGHT_SLOTS; event <= VPMU_EVENT_CORE_BOUND_SLOTS; event++)
		slots += total_of(timing, event);
	assert(cycles >= 100 / 15 && cycles < UINT32_MAX);
	assert(slots <= cycles && slots + 8UL * VPMU_ACCOUNTS > cycles);
	vpmu_timing_free(timing);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct vpmu_error error = { "" };
	struct vpmu_core *core = vpmu_core_new((const char *)data, size, &error);

	assert(!core == !!*error.message);
	for (const char *next = error.message; *next; next++)
		assert(*next >= ' ' && *next <= '~');
	if (core) {
		check_text(core);
		check_model(core);
	}
	vpmu_core_free(core);
	return 0;
}
