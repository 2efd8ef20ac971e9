// SPDX-License-Identifier: MIT
/* One thread's models together, and what their misses cost. */
#include <stdlib.h>

#include "uarch/memory.h"
#include "uarch/predictor.h"

struct vpmu_uarch {
	struct memory *memory;
	struct predictor *predictor;
};

struct vpmu_uarch *vpmu_uarch_new(const struct vpmu_geometry *geometry)
{
	struct vpmu_uarch *uarch = geometry_check(geometry, NULL) ? malloc(sizeof(*uarch)) : NULL;

	if (!uarch)
		return NULL;
	*uarch = (struct vpmu_uarch){ memory_new(geometry), predictor_new(geometry) };
	if (!uarch->memory || !uarch->predictor) {
		vpmu_uarch_free(uarch);
		return NULL;
	}
	return uarch;
}

void vpmu_uarch_free(struct vpmu_uarch *uarch)
{
	if (!uarch)
		return;
	memory_free(uarch->memory);
	predictor_free(uarch->predictor);
	free(uarch);
}

void vpmu_uarch_chill(struct vpmu_uarch *uarch, uint64_t events)
{
	if (events & VPMU_CACHE_EVENTS)
		memory_chill(uarch->memory);
	if (events & VPMU_PREDICTOR_EVENTS)
		predictor_chill(uarch->predictor);
}

void vpmu_uarch_set_space(struct vpmu_uarch *uarch, uint64_t space)
{
	memory_set_space(uarch->memory, space);
}

void vpmu_uarch_refer(struct vpmu_uarch *uarch, const struct vpmu_reference *references,
		      size_t count, uint64_t counts[VPMU_ACCOUNTS][VPMU_MAX_EVENTS])
{
	memory_refer(uarch->memory, references, count, counts);
}

void vpmu_uarch_predict(struct vpmu_uarch *uarch, struct vpmu_branch *branches, size_t count,
			uint64_t counts[VPMU_ACCOUNTS][VPMU_MAX_EVENTS])
{
	predictor_run(uarch->predictor, branches, count, counts);
}

struct vpmu_outcome vpmu_uarch_latest(const struct vpmu_uarch *uarch, enum vpmu_use use)
{
	return memory_latest(uarch->memory, use);
}

/* A store waits in a buffer for its line, but not for its translation. */
uint32_t vpmu_miss_penalty(enum vpmu_event event)
{
	switch (event) {
	case VPMU_EVENT_FETCHES_FROM_L2:
	case VPMU_EVENT_LOADS_FROM_L2:
		return 10;
	case VPMU_EVENT_FETCHES_FROM_L3:
	case VPMU_EVENT_LOADS_FROM_L3:
		return 40;
	case VPMU_EVENT_FETCHES_FROM_MEMORY:
	case VPMU_EVENT_LOADS_FROM_MEMORY:
		return 200;
	case VPMU_EVENT_FETCH_TLB2_HITS:
	case VPMU_EVENT_LOAD_TLB2_HITS:
	case VPMU_EVENT_STORE_TLB2_HITS:
		return 7;
	case VPMU_EVENT_FETCH_TLB_WALKS:
	case VPMU_EVENT_LOAD_TLB_WALKS:
	case VPMU_EVENT_STORE_TLB_WALKS:
		return 30;
	default:
		return VPMU_EVENT_BIT(event) & VPMU_PREDICTOR_EVENTS ? 15 : 0;
	}
}
