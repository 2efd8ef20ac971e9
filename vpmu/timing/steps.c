// SPDX-License-Identifier: MIT
#include "timing/steps.h"

struct response access_unhinted(struct vpmu_timing *t, const struct step *step,
				const uint64_t *frame, ticks dispatched, ticks start)
{
	struct request request = {
		.address = frame[step->access.word] | t->memory.space,
		.pc = frame[VPMU_FRAME_PC] + step->offset,
		.use = step->kind == STEP_STORE ? VPMU_USE_STORE : VPMU_USE_LOAD,
		.is_hint = step->kind == STEP_PREFETCH,
		.dispatched = dispatched,
		.start = start,
	};

	return memory_access(&t->memory, &request, t->counts);
}
