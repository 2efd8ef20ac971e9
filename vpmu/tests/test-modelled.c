// SPDX-License-Identifier: MIT
/* What the codes in Linux's drivers for perf's generic and cache events count, by vendor. */
#define _GNU_SOURCE
#include <errno.h>
#include <fnmatch.h>
#include <kselftest_harness.h>

#include "rig.h"

/* Patterns for the names of events. */
#define LOAD_LINES "loads-from-*"
#define STORE_LINES "stores-from-*"
#define DATA_LINES "@(loads|stores)-from-*"
#define MISS_L1(who) who "-from-!(l1)"
#define MISS_L2(who) who "-from-@(l3|memory)"
#define DATA "@(loads|stores)"
#define MISPREDICTS "*-misses"
#define NOTHING ""

struct encoding {
	const char *models;
	uint64_t code;
	const char *counts;
};

#define BIG_CORES "haswell broadwell skylake icelake sapphirerapids"
#define ZEN "zen2 zen4"
#define POWER "power8 power9 power10"

static const struct encoding encodings[] = {
	{ "core2 " BIG_CORES, 0x00c5, MISPREDICTS },
	{ "core2", 0x4f2e, MISS_L1("*") },
	{ "core2", 0x412e, MISS_L2("*") },
	{ "core2", 0x0f40, LOAD_LINES },
	{ "core2", 0x0140, MISS_L1("loads") },
	{ "core2", 0x0f41, STORE_LINES },
	{ "core2", 0x0141, MISS_L1("stores") },
	{ "core2", 0x104e, NOTHING },
	{ "core2 k8 " ZEN, 0x0080, NOTHING },
	{ "core2 k8 " ZEN, 0x0081, MISS_L1("fetches") },
	{ "core2", 0x4f29, MISS_L1("loads") },
	{ "core2", 0x4129, MISS_L2("loads") },
	{ "core2", 0x4f2a, MISS_L1("stores") },
	{ "core2", 0x412a, MISS_L2("stores") },
	{ "core2", 0x0208, "load-tlb-walks" },
	{ "core2", 0x0808, "store-tlb-walks" },
	{ "core2", 0x1282, "fetch-tlb*" },

	{ BIG_CORES, 0x4f2e, MISS_L2("*") },
	{ BIG_CORES, 0x412e, "*-from-memory" },
	{ BIG_CORES, 0x0151, MISS_L1(DATA) },
	{ "haswell broadwell", 0x0280, MISS_L1("fetches") },
	{ "haswell broadwell", 0x0108, "load-tlb-walks" },
	{ "haswell broadwell", 0x0149, "store-tlb-walks" },
	{ "haswell broadwell", 0x6085, "fetch-tlb2-hits" },
	{ "haswell broadwell", 0x0185, "fetch-tlb-walks" },
	{ "skylake icelake", 0x0283, MISS_L1("fetches") },
	{ "skylake icelake", 0x0e08, "load-tlb-walks" },
	{ "skylake icelake", 0x0e49, "store-tlb-walks" },
	{ "skylake", 0x2085, "fetch-tlb2-hits" },
	{ "skylake icelake", 0x0e85, "fetch-tlb-walks" },
	{ "sapphirerapids", 0xe124, MISS_L1("loads") },
	{ "sapphirerapids", 0xe424, MISS_L1("fetches") },
	{ "sapphirerapids", 0x0e12, "load-tlb-walks" },
	{ "sapphirerapids", 0x0e13, "store-tlb-walks" },
	{ "sapphirerapids", 0x0e11, "fetch-tlb-walks" },
	{ "sapphirerapids", 0x04c5, MISPREDICTS },
	{ "sapphirerapids", 0x0e08, NOTHING },
	/* From perf's lists: a mask whose meaning moved, masks ORed, and a page size. */
	{ "haswell broadwell skylake", 0x01c5, "cond-*-misses" },
	{ "icelake sapphirerapids", 0x01c5, "cond-taken-misses" },
	{ BIG_CORES, 0xe324, MISS_L1(DATA) },
	{ BIG_CORES, 0x06d1, "loads-from-l[23]" },
	{ BIG_CORES, 0x0408, NOTHING },

	{ "k8 zen2", 0x00c3, "@(*-misses|far-branches)" },
	{ "zen4", 0x00c3, MISPREDICTS },
	{ "k8 " ZEN, 0x0040, DATA_LINES },
	{ "k8", 0x077d, MISS_L1("*") },
	{ "k8", 0x077e, MISS_L2("*") },
	{ "k8", 0x0141, MISS_L1(DATA) },
	{ "k8", 0x037d, MISS_L1("*") },
	{ "k8", 0x037e, MISS_L2("*") },
	{ "k8", 0x017f, NOTHING },
	{ "k8", 0x0746, "@(load|store)-tlb-walks" },
	{ "k8", 0x0385, "fetch-tlb-walks" },
	{ ZEN, 0xff60, MISS_L1("*") },
	{ ZEN, 0x0964, MISS_L2("*") },
	{ ZEN, 0xc860, MISS_L1(DATA) },
	{ ZEN, 0xff5a, NOTHING },
	{ ZEN, 0xff45, "@(load|store)-tlb*" },
	{ ZEN, 0xf045, "@(load|store)-tlb-walks" },
	{ ZEN, 0x0084, "fetch-tlb2-hits" },
	{ ZEN, 0xff85, "fetch-tlb-walks" },
	/* From perf's lists: sums with parts that never happen here, and such a part alone. */
	{ ZEN, 0xf664, "*-from-l2" },
	{ ZEN, 0xe860, MISS_L1(DATA) },
	{ ZEN, 0x2064, NOTHING },
	{ "zen4", 0x4844, DATA "-from-memory" },

	{ POWER, 0x400f6, MISPREDICTS },
	{ "power10", 0x3e098, MISPREDICTS },
	{ "power8", 0x100ee, LOAD_LINES },
	{ "power9 power10", 0x100fc, LOAD_LINES },
	{ POWER, 0x3e054, MISS_L1("loads") },
	{ POWER, 0x400f0, MISS_L1("loads") },
	{ "power9", 0x2c04e, MISS_L1("loads") },
	{ POWER, 0x300f0, MISS_L1("stores") },
	{ POWER, 0x04080, NOTHING },
	{ "power8 power9", 0x200fd, MISS_L1("fetches") },
	{ "power10", 0x200fc, MISS_L1("fetches") },
	{ "power8 power9", 0x4c042, "loads-from-l3" },
	{ "power10", 0x01340000001c040, "loads-from-l3" },
	{ "power10", 0x03f00000001c040, MISS_L1("fetches") },
	{ POWER, 0x300fe, "loads-from-memory" },
	{ "power8", 0x17080, MISS_L1("stores") },
	{ "power8", 0x17082, MISS_L2("stores") },
	{ "power10", 0x26880, NOTHING },
	{ POWER, 0x300fc, "@(load|store)-tlb-walks" },
	{ POWER, 0x400fc, "fetch-tlb-walks" },
	/* From perf's lists, on each PMC. */
	{ "power10", 0x000340000002c040, "loads-from-l2" },
	{ "power10", 0x094040000003c040, "loads-from-memory" },
	{ "power10", 0x000300000004c040, "fetches-from-l2" },
	{ "power10", 0x000000000001c040, NOTHING },
};

#define FIRST_EVENT VPMU_EVENT_COND_TAKEN_MISSES

/* A bit of its own in the count, which must fit POWER's 31. */
static uint64_t weight(enum vpmu_event event)
{
	return event == VPMU_EVENT_FAR_BRANCHES ? 1 :
	       event >= FIRST_EVENT		? BIT64(event - FIRST_EVENT + 1) :
						  0;
}

static void mtspr(struct rig *rig, uint32_t spr, uint64_t value)
{
	require(vpmu_guest_write(rig->pmu, VPMU_SPACE_SPR, spr, value) == VPMU_ACCESS_OK, "write",
		spr);
}

/* As Linux spreads a code over MMCR1 and MMCR3. Returns the PMC's SPR. */
static uint32_t start_on_power(struct rig *rig, const char *model, uint64_t code)
{
	unsigned int pmc = code >> 16 & 7 ? (code >> 16 & 7) - 1 : 0;
	uint64_t combine = strcmp(model, "power8") ? (code >> 10 & 3) << (38 - 2 * pmc) :
						     (code >> 11 & 1) << (35 - pmc);

	if (!strcmp(model, "power10"))
		mtspr(rig, 754, (code >> 45 & 0x7fff) << (49 - 15 * pmc));
	mtspr(rig, 798,
	      (code >> 12 & 0xf) << (60 - 4 * pmc) | combine | (code & 0xff) << (24 - 8 * pmc));
	mtspr(rig, 795, 0);
	return 787 + pmc;
}

static uint64_t count_with(struct rig *rig, const char *model, uint64_t code)
{
	uint32_t spr = 0;
	uint64_t count = 0;

	if (strstr(POWER, model))
		spr = start_on_power(rig, model, code);
	else
		wrmsr(rig, select_msr(rig), code | USR | EN);
	for (enum vpmu_event event = 0; vpmu_event_name(event); event++)
		retire(rig, USER, event, weight(event));
	if (!spr)
		return rdmsr(rig, counter_msr(rig));
	vpmu_guest_read(rig->pmu, VPMU_SPACE_SPR, spr, &count);
	return count;
}

static uint64_t weight_of(const char *pattern)
{
	uint64_t sum = 0;

	for (enum vpmu_event event = 0; vpmu_event_name(event); event++)
		sum += fnmatch(pattern, vpmu_event_name(event), FNM_EXTMATCH) ? 0 : weight(event);
	return sum;
}

TEST(each_code_counts_its_meaning_or_is_named_as_absent)
{
	for (size_t i = 0; i < ARRAY_LENGTH(encodings); i++) {
		const struct encoding *encoding = &encodings[i];
		char *models = strdupa(encoding->models), *model;

		while ((model = strsep(&models, " "))) {
			struct rig rig;

			rig_start(&rig, vpmu_model_find(model));
			EXPECT_EQ(weight_of(encoding->counts),
				  count_with(&rig, model, encoding->code))
			TH_LOG("r%lx on %s", encoding->code, model);
			EXPECT_EQ(!*encoding->counts, rig.absent_events);
			rig_stop(&rig);
		}
	}
}

TEST(every_x86_model_has_encodings_to_check)
{
	for_each_x86_model(model)
	{
		const char *name = vpmu_model_info(model)->name;
		size_t rows = 0;

		for (size_t i = 0; i < ARRAY_LENGTH(encodings); i++)
			rows += !!strstr(encodings[i].models, name);
		EXPECT_GT(rows, 0) TH_LOG("%s has none", name);
	}
}

/* The first row would hide the second. */
TEST(no_model_has_a_code_or_an_alias_twice)
{
	const struct vpmu_event_info *a, *b;
	const struct vpmu_model *model;

	for (size_t m = 0; (model = vpmu_model_at(m)); m++) {
		for (size_t i = 0; (a = vpmu_model_event(model, i)); i++) {
			for (size_t j = i + 1; (b = vpmu_model_event(model, j)); j++) {
				EXPECT_NE(a->code, b->code);
				EXPECT_FALSE(a->alias && b->alias && !strcmp(a->alias, b->alias))
				TH_LOG("%s", a->alias);
			}
		}
	}
}

static uint64_t passed_code;

static int refuse(void *source, const struct vpmu_selector *selector, vpmu_deadline_fn *due,
		  void *cookie)
{
	(void)source, (void)selector, (void)due, (void)cookie;
	return -ENOTSUP;
}

static int note_raw(void *source, uint64_t code, uint32_t filter, vpmu_deadline_fn *due,
		    void *cookie)
{
	(void)source, (void)filter, (void)due, (void)cookie;
	passed_code = code;
	return -ENOTSUP;
}

TEST(a_physical_source_is_offered_the_raw_code_of_a_miss_but_not_of_an_exact_event)
{
	static const uint64_t l1_miss = 0x08d1, instructions = 0x00c0;
	struct vpmu_source_ops ops = *vpmu_tally_ops();
	struct rig rig;
	struct vpmu_config config = rig_config(&rig, vpmu_model_find("skylake"));

	ops.open = refuse;
	ops.open_raw = note_raw;
	config.source_ops = &ops;
	rig_start_with(&rig, &config);
	wrmsr(&rig, EVTSEL0, l1_miss | USR | EN);
	EXPECT_EQ(l1_miss, passed_code);
	wrmsr(&rig, EVTSEL0, instructions | USR | EN);
	EXPECT_EQ(l1_miss, passed_code);
	rig_stop(&rig);
}

TEST_HARNESS_MAIN
