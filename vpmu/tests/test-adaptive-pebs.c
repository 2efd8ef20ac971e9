// SPDX-License-Identifier: MIT
/* PEBS format 4. The layouts are those of Linux's struct pebs_basic and its groups. */
#include <kselftest_harness.h>

#include "rig.h"

#define LBR_TOS 0x1c9
#define CAPABILITIES 0x345
#define PEBS_ENABLE 0x3f1
#define DATA_CFG 0x3f2
#define DS_AREA 0x600

#define ADAPTIVE BIT64(34)
#define MEMORY 0x1
#define GPRS 0x2
#define XMMS 0x4
#define LBRS(count) (0x8 | ((uint64_t)(count)-1) << 24)
#define SIZE(bytes) ((uint64_t)(bytes) << 48)
#define COUNTER_MASK (BIT64(48) - 1)

/* Words of the rig's memory, with the area at its start. */
#define BASE 4
#define INDEX 5
#define MAXIMUM 6
#define THRESHOLD 7
#define RELOAD0 8
#define FIXED_RELOAD0 16
#define BUFFER 32
#define ADDRESS_OF(word) (RIG_MEMORY + 8 * (uint64_t)(word))

static void start(struct rig *rig, const char *model, uint64_t groups)
{
	rig_start(rig, vpmu_model_find(model));
	rig->memory[BASE] = rig->memory[INDEX] = ADDRESS_OF(BUFFER);
	rig->memory[MAXIMUM] = ADDRESS_OF(ARRAY_LENGTH(rig->memory));
	rig->memory[THRESHOLD] = UINT64_MAX;
	rig->moment = (struct vpmu_moment){ 0xca, 0x1b, 0xf1, .tsc = 0x75c };
	wrmsr(rig, DS_AREA, RIG_MEMORY);
	wrmsr(rig, DATA_CFG, groups);
}

/* On the last general counter, which earlier formats could not use. */
static void sample_each(struct rig *rig, uint64_t select)
{
	rig->memory[RELOAD0 + 7] = COUNTER_MASK;
	wrmsr(rig, PMC0 + 7, -1);
	wrmsr(rig, PEBS_ENABLE, BIT64(7));
	wrmsr(rig, EVTSEL0 + 7, select | USR | EN);
}

static uint64_t bytes_stored(const struct rig *rig)
{
	return rig->memory[INDEX] - ADDRESS_OF(BUFFER);
}

TEST(the_capabilities_name_the_baseline_and_only_icelake_has_lbrs)
{
	struct rig icelake, rapids;

	rig_start(&icelake, vpmu_model_find("icelake"));
	rig_start(&rapids, vpmu_model_find("sapphirerapids"));
	EXPECT_EQ(0xe4c5, rdmsr(&icelake, CAPABILITIES));
	EXPECT_EQ(0xe4c0, rdmsr(&rapids, CAPABILITIES));
	EXPECT_EQ(VPMU_ACCESS_FAULT, try_write(&icelake, (struct write){ DATA_CFG, 0x10 }));
	EXPECT_EQ(VPMU_ACCESS_FAULT, try_write(&icelake, (struct write){ PEBS_ENABLE, BIT64(63) }));
	EXPECT_EQ(VPMU_ACCESS_FAULT, try_write(&rapids, (struct write){ DATA_CFG, LBRS(1) }));
	EXPECT_EQ(VPMU_ACCESS_FAULT, try_write(&rapids, (struct write){ LBR_TOS, 0 }));
	wrmsr(&rapids, DEBUGCTL, 1);
	EXPECT_EQ(0, vpmu_recording(rapids.pmu));
	/* Addresses have 57 bits. */
	wrmsr(&rapids, DS_AREA, 0xff00000000000000);
	EXPECT_EQ(VPMU_ACCESS_FAULT, try_write(&rapids, (struct write){ DS_AREA, BIT64(56) }));
	rig_stop(&icelake);
	rig_stop(&rapids);
}

TEST(nothing_is_adaptive_without_a_recorder_or_before_icelake)
{
	static const struct write writes[] = { { DATA_CFG, 0 },
					       { EVTSEL0, ADAPTIVE },
					       { FIXED_CTRL, BIT64(32) } };
	struct rig plain, skylake;
	struct vpmu_config config = rig_config(&plain, vpmu_model_find("icelake"));

	config.recorder = NULL;
	rig_start_with(&plain, &config);
	rig_start(&skylake, vpmu_model_find("skylake"));
	EXPECT_EQ(0xa000, rdmsr(&plain, CAPABILITIES));
	for (size_t i = 0; i < ARRAY_LENGTH(writes); i++) {
		EXPECT_EQ(VPMU_ACCESS_FAULT, try_write(&plain, writes[i]));
		EXPECT_EQ(VPMU_ACCESS_FAULT, try_write(&skylake, writes[i]));
	}
	rig_stop(&plain);
	rig_stop(&skylake);
}

TEST(a_counter_that_is_not_adaptive_leaves_only_the_basic_group)
{
	struct rig rig;
	const uint64_t *record = &rig.memory[BUFFER];

	start(&rig, "icelake", MEMORY | GPRS | XMMS);
	sample_each(&rig, 0x81d0);
	EXPECT_EQ(VPMU_RECORDS_MOMENTS, vpmu_recording(rig.pmu));
	retire(&rig, USER, VPMU_EVENT_LOADS, 1);
	EXPECT_EQ(32, bytes_stored(&rig));
	EXPECT_EQ(SIZE(32), record[0]);
	EXPECT_EQ(0xca, record[1]);
	EXPECT_EQ(BIT64(7), record[2]);
	EXPECT_EQ(0x75c, record[3]);
	rig_stop(&rig);
}

TEST(each_choice_of_groups_follows_in_order)
{
	for (uint64_t groups = 0; groups < 8; groups++) {
		struct rig rig;
		const uint64_t *next = &rig.memory[BUFFER + 4];

		start(&rig, "sapphirerapids", groups);
		rig.moment.load.address = 0x1234;
		for (int i = 0; i < 32; i++) {
			rig.moment.general[i / 2] = 0x100 + i / 2;
			rig.moment.vectors[i] = 0x200 + i;
		}
		sample_each(&rig, 0x81d0 | ADAPTIVE);
		EXPECT_EQ(VPMU_RECORDS_MOMENTS | (groups & MEMORY ? VPMU_RECORDS_DATA : 0) |
				  (groups & XMMS ? VPMU_RECORDS_VECTORS : 0),
			  vpmu_recording(rig.pmu));
		retire(&rig, USER, VPMU_EVENT_LOADS, 1);
		if (groups & MEMORY) {
			EXPECT_EQ(0x1234, next[0]);
			next += 4;
		}
		if (groups & GPRS) {
			EXPECT_EQ(0xf1, next[0]);
			EXPECT_EQ(0x1b, next[1]);
			EXPECT_EQ(0, memcmp(next + 2, rig.moment.general, 128));
			next += 18;
		}
		if (groups & XMMS) {
			EXPECT_EQ(0, memcmp(next, rig.moment.vectors, 256));
			next += 32;
		}
		EXPECT_EQ(8 * (next - &rig.memory[BUFFER]), bytes_stored(&rig));
		EXPECT_EQ(SIZE(bytes_stored(&rig)) | groups, rig.memory[BUFFER]);
		rig_stop(&rig);
	}
}

TEST(a_record_has_the_newest_branches_and_no_more_than_the_stack)
{
	static const uint64_t asked[] = { 2, 32, 256 }, given[] = { 2, 32, 32 };

	for (size_t i = 0; i < ARRAY_LENGTH(asked); i++) {
		struct rig rig;
		const uint64_t *entries = &rig.memory[BUFFER + 58];

		start(&rig, "icelake", MEMORY | GPRS | XMMS | LBRS(asked[i]));
		wrmsr(&rig, DEBUGCTL, 1);
		for (uint64_t n = 1; n <= 40; n++) {
			struct vpmu_branch branch = { .from = n,
						      .to = 0x100 + n,
						      .kind = VPMU_EVENT_RETURNS,
						      .mispredicted = n == 39 };

			vpmu_record_branch(rig.pmu, &branch, true, true);
		}
		sample_each(&rig, 0xc0 | ADAPTIVE);
		retire(&rig, USER, VPMU_EVENT_INSTRUCTIONS, 1);
		EXPECT_EQ(SIZE(464 + 24 * given[i]) | 0x7 | LBRS(given[i]), rig.memory[BUFFER]);
		for (uint64_t age = 0; age < given[i]; age++) {
			EXPECT_EQ(40 - age, entries[3 * age]);
			EXPECT_EQ(0x100 + 40 - age, entries[3 * age + 1]);
			EXPECT_EQ(age == 1 ? BIT64(63) : 0, entries[3 * age + 2]);
		}
		rig_stop(&rig);
	}
}

TEST(each_fixed_counter_records_and_has_its_own_reload_value)
{
	static const enum vpmu_event events[] = { VPMU_EVENT_INSTRUCTIONS, VPMU_EVENT_CYCLES,
						  VPMU_EVENT_REF_CYCLES, VPMU_EVENT_LIGHT_SLOTS };

	for (unsigned int i = 0; i < ARRAY_LENGTH(events); i++) {
		struct rig rig;

		start(&rig, "icelake", GPRS);
		rig.memory[FIXED_RELOAD0 + i] = -100 & COUNTER_MASK;
		rig.memory[THRESHOLD] = ADDRESS_OF(BUFFER) + 3 * UINT64_C(176);
		wrmsr(&rig, FIXED_CTR0 + i, -10 & COUNTER_MASK);
		wrmsr(&rig, PEBS_ENABLE, BIT64(32 + i));
		wrmsr(&rig, FIXED_CTRL, (BIT64(32) | 0x2) << 4 * i);
		wrmsr(&rig, GLOBAL_CTRL, BIT64(32 + i));
		retire(&rig, USER, events[i], 209);
		EXPECT_EQ(2 * 176, bytes_stored(&rig));
		EXPECT_EQ(BIT64(32 + i), rig.memory[BUFFER + 2]);
		EXPECT_EQ(0, rdmsr(&rig, GLOBAL_STATUS) + rig.interrupts);
		retire(&rig, USER, events[i], 1);
		EXPECT_EQ(BIT64(62), rdmsr(&rig, GLOBAL_STATUS));
		EXPECT_EQ(1, rig.interrupts);
		rig_stop(&rig);
	}
}

TEST(sapphirerapids_has_two_latencies_of_16_bits)
{
	static const struct {
		const char *model;
		uint32_t timed;
		uint64_t latency;
	} cases[] = { { "icelake", 300, 300 },
		      { "icelake", 0, 204 },
		      { "sapphirerapids", 300, 0x12c0000012c },
		      { "sapphirerapids", 70000, 0xffff0000ffff } };

	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		struct rig rig;

		start(&rig, cases[i].model, MEMORY);
		rig.moment.load = (struct vpmu_outcome){ 0x1234, .found = VPMU_FOUND_MEMORY };
		rig.moment.load_latency = cases[i].timed;
		sample_each(&rig, 0x01cd | ADAPTIVE);
		retire(&rig, USER, VPMU_EVENT_LOADS_FROM_MEMORY, 1);
		EXPECT_EQ(0xa, rig.memory[BUFFER + 5]);
		EXPECT_EQ(cases[i].latency, rig.memory[BUFFER + 6]);
		rig_stop(&rig);
	}
}

TEST(only_a_store_sample_says_where_a_store_found_its_line)
{
	for (int is_sample = 0; is_sample <= 1; is_sample++) {
		struct rig rig;

		start(&rig, "sapphirerapids", MEMORY);
		rig.moment.store =
			(struct vpmu_outcome){ 0x1234, VPMU_FOUND_L2, VPMU_TRANSLATED_WALK };
		sample_each(&rig, (is_sample ? 0x02cd : 0x82d0) | ADAPTIVE);
		retire(&rig, USER, VPMU_EVENT_STORES, 1);
		EXPECT_EQ(0x1234, rig.memory[BUFFER + 4]);
		EXPECT_EQ(is_sample ? 0x13 : 0, rig.memory[BUFFER + 5]);
		rig_stop(&rig);
	}
}

TEST(the_auxiliary_event_is_absent_unless_it_is_adaptive)
{
	struct rig rig;

	start(&rig, "sapphirerapids", MEMORY);
	wrmsr(&rig, EVTSEL0, 0x8203 | ADAPTIVE | USR | EN);
	EXPECT_EQ(0, rig.absent_events);
	wrmsr(&rig, EVTSEL0, 0x8203 | USR | EN);
	EXPECT_EQ(1, rig.absent_events);
	rig_stop(&rig);
}

TEST_HARNESS_MAIN
