// SPDX-License-Identifier: MIT
#include <vpmu/uarch.h>
#include "events/perf-names.h"

#define ONE(event) VPMU_EVENT_BIT(VPMU_EVENT_##event)
#define FROM_L3(use) (ONE(use##_FROM_L3) | ONE(use##_FROM_MEMORY))
#define FROM_L2(use) (ONE(use##_FROM_L2) | FROM_L3(use))
#define FROM_L1(use) (ONE(use##_FROM_L1) | FROM_L2(use))

static const struct {
	const char *name, *other;
} synonyms[] = {
	{ "cpu-cycles", "cycles" },
	{ "branch-instructions", "branches" },
	{ "branch-loads", "branches" },
	{ "branch-load-misses", "branch-misses" },
	{ "dTLB-loads", "L1-dcache-loads" },
	{ "dTLB-stores", "L1-dcache-stores" },
	/* libpfm4 has these outside a model's own table, or under a code that only Linux knows. */
	{ "LLC_REFERENCES", "cache-references" },
	{ "LLC_MISSES", "cache-misses" },
	{ "UNHALTED_REFERENCE_CYCLES", "ref-cycles" },
};

static const struct {
	const char *name;
	uint64_t events;
	uint64_t without_l3; /* more, where L2 is the last level */
} meanings[] = {
	{ "branch-misses", VPMU_PREDICTOR_EVENTS, 0 },
	{ "L1-dcache-loads", FROM_L1(LOADS), 0 },
	{ "L1-dcache-load-misses", FROM_L2(LOADS), 0 },
	{ "L1-dcache-stores", FROM_L1(STORES), 0 },
	{ "L1-dcache-store-misses", FROM_L2(STORES), 0 },
	{ "L1-icache-load-misses", FROM_L2(FETCHES), 0 },
	{ "LLC-loads", FROM_L3(LOADS), ONE(LOADS_FROM_L2) },
	{ "LLC-load-misses", ONE(LOADS_FROM_MEMORY), 0 },
	{ "LLC-stores", FROM_L3(STORES), ONE(STORES_FROM_L2) },
	{ "LLC-store-misses", ONE(STORES_FROM_MEMORY), 0 },
	{ "node-loads", ONE(LOADS_FROM_MEMORY), 0 },
	{ "node-stores", ONE(STORES_FROM_MEMORY), 0 },
	{ "dTLB-load-misses", ONE(LOAD_TLB_WALKS), 0 },
	{ "dTLB-store-misses", ONE(STORE_TLB_WALKS), 0 },
	{ "iTLB-load-misses", ONE(FETCH_TLB_WALKS), 0 },
};

/* The first two mean what each model says, and nothing counts the rest but a model's own code. */
static const char *const absent_names[] = {
	"cache-references",
	"cache-misses",
	"bus-cycles",
	"stalled-cycles-frontend",
	"stalled-cycles-backend",
	"L1-icache-loads",
	"iTLB-loads",
	"node-load-misses",
	"node-store-misses",
	"L1-dcache-prefetches",
	"L1-dcache-prefetch-misses",
	"L1-icache-prefetches",
	"LLC-prefetches",
	"LLC-prefetch-misses",
};

const char *perf_synonym(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(synonyms); i++)
		if (!g_ascii_strcasecmp(name, synonyms[i].name))
			return synonyms[i].other;
	return NULL;
}

bool perf_meaning(const struct vpmu_model *model, const char *name, uint64_t *events)
{
	bool has_l3 = vpmu_model_geometry(model).parts[VPMU_PART_L3].size;

	*events = 0;
	for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++) {
		if (!g_ascii_strcasecmp(name, meanings[i].name)) {
			*events = meanings[i].events | (has_l3 ? 0 : meanings[i].without_l3);
			return true;
		}
	}
	for (size_t i = 0; i < G_N_ELEMENTS(absent_names); i++)
		if (!g_ascii_strcasecmp(name, absent_names[i]))
			return true;
	return false;
}

void perf_add_names(GPtrArray *names)
{
	for (size_t i = 0; i < G_N_ELEMENTS(synonyms); i++)
		strings_add(names, "%s", synonyms[i].name);
	for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++)
		strings_add(names, "%s", meanings[i].name);
	for (size_t i = 0; i < G_N_ELEMENTS(absent_names); i++)
		strings_add(names, "%s", absent_names[i]);
}
