// SPDX-License-Identifier: MIT
/* One thread's models together. */
#include <stdlib.h>

#include "core/sum.h"
#include "uarch/hierarchy.h"
#include "uarch/predictor.h"

#define TLB_MISSES(use) (BIT(VPMU_EVENT_##use##_TLB2_HITS) | BIT(VPMU_EVENT_##use##_TLB_WALKS))
#define TLB_EVENTS (TLB_MISSES(FETCH) | TLB_MISSES(LOAD) | TLB_MISSES(STORE))
#define HIT_EVENTS (BIT(VPMU_EVENT_LOADS_FROM_L1) | BIT(VPMU_EVENT_STORES_FROM_L1))

struct vpmu_uarch {
	struct hierarchy *caches, *tlbs;
	struct predictor *predictor;
	uint64_t wanted;
};

static const struct hierarchy_plan caches = {
	.first = { VPMU_PART_L1I, VPMU_PART_L1D },
	.outer = { VPMU_PART_L2, VPMU_PART_L3 },
	.outer_count = 2,
	.unit = VPMU_PART_LINE,
	.first_miss = { VPMU_EVENT_FETCHES_FROM_L2, VPMU_EVENT_LOADS_FROM_L2,
			VPMU_EVENT_STORES_FROM_L2 },
};

static const struct hierarchy_plan tlbs = {
	.first = { VPMU_PART_ITLB, VPMU_PART_DTLB },
	.outer = { VPMU_PART_TLB2 },
	.outer_count = 1,
	.unit = VPMU_PART_PAGE,
	.first_miss = { VPMU_EVENT_FETCH_TLB2_HITS, VPMU_EVENT_LOAD_TLB2_HITS,
			VPMU_EVENT_STORE_TLB2_HITS },
};

struct vpmu_uarch *vpmu_uarch_new(const struct vpmu_geometry *geometry)
{
	struct vpmu_uarch *uarch = geometry_check(geometry, NULL) ? malloc(sizeof(*uarch)) : NULL;

	if (!uarch)
		return NULL;
	*uarch = (struct vpmu_uarch){
		.caches = hierarchy_new(&caches, geometry),
		.tlbs = hierarchy_new(&tlbs, geometry),
		.predictor = predictor_new(geometry),
		.wanted = VPMU_CACHE_EVENTS,
	};
	if (!uarch->caches || !uarch->tlbs || !uarch->predictor) {
		vpmu_uarch_free(uarch);
		return NULL;
	}
	return uarch;
}

void vpmu_uarch_free(struct vpmu_uarch *uarch)
{
	if (!uarch)
		return;
	hierarchy_free(uarch->caches);
	hierarchy_free(uarch->tlbs);
	predictor_free(uarch->predictor);
	free(uarch);
}

void vpmu_uarch_chill(struct vpmu_uarch *uarch, uint64_t events)
{
	if (events & VPMU_CACHE_EVENTS & ~TLB_EVENTS)
		hierarchy_flush(uarch->caches);
	if (events & TLB_EVENTS)
		hierarchy_flush(uarch->tlbs);
	if (events & VPMU_PREDICTOR_EVENTS)
		predictor_flush(uarch->predictor);
}

void vpmu_uarch_want(struct vpmu_uarch *uarch, uint64_t events)
{
	uarch->wanted = events;
}

void vpmu_uarch_set_space(struct vpmu_uarch *uarch, uint64_t space)
{
	hierarchy_set_space(uarch->caches, space);
	hierarchy_set_space(uarch->tlbs, space);
}

static void count_hits(const struct vpmu_reference *r, const struct vpmu_reference *end,
		       uint64_t counts[VPMU_ACCOUNTS][VPMU_MAX_EVENTS])
{
	static const uint8_t events[VPMU_USES] = { 0, VPMU_EVENT_LOADS_FROM_L1,
						   VPMU_EVENT_STORES_FROM_L1 };

	for (; r != end; r++)
		counts[r->account][events[r->use]] += (r->use != VPMU_USE_FETCH) & !r->found;
}

void vpmu_uarch_refer(struct vpmu_uarch *uarch, struct vpmu_reference *references, size_t count,
		      uint64_t counts[VPMU_ACCOUNTS][VPMU_MAX_EVENTS])
{
	hierarchy_refer(uarch->caches, references, count, counts);
	if (uarch->wanted & TLB_EVENTS)
		hierarchy_refer(uarch->tlbs, references, count, counts);
	if (uarch->wanted & HIT_EVENTS)
		count_hits(references, references + count, counts);
}

void vpmu_uarch_predict(struct vpmu_uarch *uarch, struct vpmu_branch *branches, size_t count,
			uint64_t counts[VPMU_ACCOUNTS][VPMU_MAX_EVENTS])
{
	predictor_run(uarch->predictor, branches, count, counts);
}
