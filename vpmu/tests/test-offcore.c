// SPDX-License-Identifier: MIT
/* Off-core response events. The responses are those of Linux's driver and of perf's event lists. */
#include <kselftest_harness.h>

#include "rig.h"

#define OFFCORE_RSP0 0x1a6

/* A count's decimal digits say which of these it took in: loads lowest, and L3 below memory. */
static void refer(struct rig *rig)
{
	retire(rig, USER, VPMU_EVENT_LOADS_FROM_L3, 1);
	retire(rig, USER, VPMU_EVENT_LOADS_FROM_MEMORY, 10);
	retire(rig, USER, VPMU_EVENT_STORES_FROM_L3, 100);
	retire(rig, USER, VPMU_EVENT_STORES_FROM_MEMORY, 1000);
	retire(rig, USER, VPMU_EVENT_FETCHES_FROM_L3, 10000);
	retire(rig, USER, VPMU_EVENT_FETCHES_FROM_MEMORY, 100000);
	retire(rig, USER, VPMU_EVENT_LOADS_FROM_L2, 2);
	retire(rig, USER, VPMU_EVENT_STORES_FROM_L2, 2);
	retire(rig, USER, VPMU_EVENT_FETCHES_FROM_L2, 2);
}

static const struct {
	const char *model;
	uint64_t response, count;
} cases[] = {
	{ "haswell", 0x0000010001, 11 }, /* LLC-loads */
	{ "haswell", 0x3fb8400002, 1000 }, /* LLC-store-misses */
	{ "haswell", 0x1f80400001, 10 }, /* node-loads */
	{ "haswell", 0x1fb8000001, 0 }, /* node-load-misses: no memory is remote */
	{ "haswell", 0x01004007f7, 101010 }, /* all reads, from local memory */
	{ "haswell", 0x3f803c8fff, 0 }, /* all requests, write-backs among them */
	{ "broadwell", 0x1fbc000001, 10 }, /* LLC-load-misses */
	{ "broadwell", 0x1f84000002, 1000 }, /* node-stores */
	{ "broadwell", 0x3f803c0001, 1 }, /* loads that hit L3 */
	{ "broadwell", 0x0204000001, 0 }, /* memory, after a snoop that missed */
	{ "broadwell", 0x1f80400001, 0 }, /* Haswell's bit for local memory */
	{ "skylake", 0x3fc0010001, 11 }, /* LLC-loads */
	{ "skylake", 0x3ffc020001, 10 }, /* LLC-load-misses */
	{ "skylake", 0x3fc0010002, 1100 }, /* LLC-stores */
	{ "skylake", 0x1fc4000002, 1000 }, /* node-stores */
	{ "skylake", 0x1ff8000002, 0 }, /* node-store-misses */
	{ "skylake", 0x3fc01c0004, 10000 }, /* fetches that hit L3 */
	{ "skylake", 0x3fc0080001, 0 }, /* hits on exclusive lines */
	{ "skylake", 0x3fc4080001, 0 }, /* those, and memory */
	{ "skylake", 0x10001c0001, 0 }, /* hits that another core had modified */
	{ "skylake", 0x0204000001, 0 }, /* memory, after a snoop that missed */
	{ "skylake", 0x0000010010, 0 }, /* prefetches alone */
	{ "icelake", 0x3ffc020001, 10 }, /* LLC-load-misses */
	{ "icelake", 0x3f003c0477, 10101 }, /* reads that hit L3 */
	{ "icelake", 0x0104000001, 10 }, /* local memory */
	{ "icelake", 0x0100400001, 0 }, /* persistent memory, by Haswell's bit for local memory */
	{ "sapphirerapids", 0x3fbfc00001, 10 }, /* LLC-load-misses */
	{ "sapphirerapids", 0x3f3ffc0002, 1100 }, /* LLC-stores */
	{ "sapphirerapids", 0x010c000001, 10 }, /* node-loads */
	{ "sapphirerapids", 0x3fb3000001, 0 }, /* node-load-misses */
};

TEST(a_response_counts_in_full_or_is_named_as_absent)
{
	for (size_t i = 0; i < 2 * ARRAY_LENGTH(cases); i++) {
		uint64_t response = cases[i / 2].response, count = cases[i / 2].count;
		bool is_new = !strcmp(cases[i / 2].model, "sapphirerapids");
		const uint64_t codes[] = { is_new ? 0x012a : 0x01b7, is_new ? 0x012b : 0x01bb };
		struct rig rig;
		char name[40];

		rig_start(&rig, vpmu_model_find(cases[i / 2].model));
		wrmsr(&rig, OFFCORE_RSP0 + i % 2, response);
		wrmsr(&rig, OFFCORE_RSP0 + !(i % 2), 0x10007);
		wrmsr(&rig, EVTSEL0, codes[i % 2] | USR | EN);
		refer(&rig);
		snprintf(name, sizeof(name), "config1=%#lx", response);
		EXPECT_EQ(count, rdmsr(&rig, PMC0)) TH_LOG("%s", name);
		EXPECT_EQ(!count, strstr(rig.last_absent, name) != NULL) TH_LOG("%s", name);
		rig_stop(&rig);
	}
}

TEST(a_running_counter_follows_its_register)
{
	struct rig rig;

	rig_start(&rig, vpmu_model_find("skylake"));
	wrmsr(&rig, OFFCORE_RSP0, 0x10001);
	wrmsr(&rig, EVTSEL0, 0x01b7 | USR | EN);
	refer(&rig);
	wrmsr(&rig, OFFCORE_RSP0, 0x10002);
	refer(&rig);
	wrmsr(&rig, OFFCORE_RSP0, 0x10008);
	wrmsr(&rig, OFFCORE_RSP0, 0x18000);
	refer(&rig);
	EXPECT_EQ(1111, rdmsr(&rig, PMC0));
	EXPECT_EQ(2, rig.absent_events);
	rig_stop(&rig);
}

TEST_HARNESS_MAIN
