// SPDX-License-Identifier: MIT
/* PEBS, BTS and the LBR stack, where a guest cannot easily look. */
#include <kselftest_harness.h>

#include "blob.h"

#define LBR_SELECT 0x1c8
#define LBR_TOS 0x1c9
#define CAPABILITIES 0x345
#define PEBS_ENABLE 0x3f1
#define LOAD_LATENCY 0x3f6
#define DS_AREA 0x600
#define LBR_FROM0 0x680
#define LBR_TO0 0x6c0
#define LBR_INFO0 0xdc0

#define LBR_ON 0x1
#define BTS_ON 0xc0
#define BTINT 0x100
#define CALL_STACK_FILTER 0x3c4
#define COUNTER_MASK (BIT64(48) - 1)

/* Words of the rig's memory, with the area at its start. */
#define BTS 0
#define PEBS 4
#define INDEX 1
#define THRESHOLD 3
#define RELOAD0 8
#define BUFFER 16
#define ADDRESS_OF(word) (RIG_MEMORY + 8 * (uint64_t)(word))

/* Words of a PEBS record. */
#define STATUS 18
#define DATA_ADDRESS 19
#define DATA_SOURCE 20
#define LATENCY 21
#define CAUSE 22
#define TSC 24

static void give_buffer(struct rig *rig, int kind, int words)
{
	rig->memory[kind] = rig->memory[kind + INDEX] = ADDRESS_OF(BUFFER);
	rig->memory[kind + 2] = ADDRESS_OF(BUFFER + words);
	rig->memory[kind + THRESHOLD] = UINT64_MAX;
	wrmsr(rig, DS_AREA, RIG_MEMORY);
}

static uint64_t words_stored(const struct rig *rig, int kind)
{
	return (rig->memory[kind + INDEX] - ADDRESS_OF(BUFFER)) / 8;
}

static void start_precise(struct rig *rig, const char *model, uint64_t code, uint64_t period)
{
	rig_start(rig, vpmu_model_find(model));
	give_buffer(rig, PEBS, 250);
	rig->memory[RELOAD0] = -period & COUNTER_MASK;
	wrmsr(rig, PMC0, -period);
	wrmsr(rig, PEBS_ENABLE, 1);
	wrmsr(rig, EVTSEL0, code | USR | EN);
}

static bool take(struct rig *rig, enum vpmu_event kind, uint64_t from, uint64_t to)
{
	struct vpmu_branch branch = { .from = from, .to = to, .kind = kind, .length = 5 };

	return vpmu_record_branch(rig->pmu, &branch, true, true);
}

TEST(nothing_is_advertised_or_there_without_a_recorder)
{
	static const uint32_t msrs[] = { LBR_SELECT, LBR_TOS,	PEBS_ENABLE, LOAD_LATENCY,
					 DS_AREA,    LBR_FROM0, LBR_TO0,     LBR_INFO0 };
	struct vpmu_cpuid leaf = { UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX };
	struct rig rig;
	struct vpmu_config config = rig_config(&rig, vpmu_model_find("skylake"));

	config.recorder = NULL;
	rig_start_with(&rig, &config);
	vpmu_x86_amend_cpuid(rig.pmu, 1, &leaf);
	EXPECT_EQ(0, (leaf.ecx & 0x14) | (leaf.edx & BIT64(21)));
	EXPECT_EQ(0x1880, vpmu_x86_amend_misc_enable(rig.pmu, 0));
	EXPECT_EQ(0x2000, rdmsr(&rig, CAPABILITIES));
	for (size_t i = 0; i < ARRAY_LENGTH(msrs); i++)
		EXPECT_EQ(VPMU_ACCESS_FAULT, try_write(&rig, (struct write){ msrs[i], 0 }));
	EXPECT_EQ(VPMU_ACCESS_FAULT, try_write(&rig, (struct write){ DEBUGCTL, BTS_ON }));
	wrmsr(&rig, DEBUGCTL, LBR_ON);
	EXPECT_EQ(0, vpmu_recording(rig.pmu));
	rig_stop(&rig);
}

TEST(each_model_has_its_record_format)
{
	static const uint64_t by_encoding[] = {
		0, 3, 1, 2, 6, 7, 5, 4, 8, 9, 10, 11, 12, 13, 14, 15
	};

	for (int format = 2; format <= 3; format++) {
		struct rig rig;
		const uint64_t *record = &rig.memory[BUFFER];

		start_precise(&rig, format == 2 ? "haswell" : "skylake", 0xc0, 10);
		rig.moment = (struct vpmu_moment){ 0xca, 0x1b, 0xf1, .tsc = 0x75c };
		for (int i = 0; i < 16; i++)
			rig.moment.general[i] = 0x100 + i;
		vpmu_host_write(rig.pmu, VPMU_SPACE_MSR, GLOBAL_STATUS, 0x4);
		retire(&rig, USER, VPMU_EVENT_INSTRUCTIONS, 10);

		EXPECT_EQ(format == 2 ? 192 : 200, 8 * words_stored(&rig, PEBS));
		EXPECT_EQ(0xf1, record[0]);
		EXPECT_EQ(0x1b, record[1]);
		for (int i = 0; i < 16; i++)
			EXPECT_EQ(0x100 + by_encoding[i], record[2 + i]);
		EXPECT_EQ(format == 2 ? 0x5 : 0x1, record[STATUS]);
		EXPECT_EQ(0xca, record[CAUSE]);
		EXPECT_EQ(format == 2 ? 0 : 0x75c, record[TSC]);
		rig_stop(&rig);
	}
}

TEST(a_slow_instruction_leaves_a_record_for_each_period)
{
	struct rig rig;

	start_precise(&rig, "haswell", 0x108001c2, 40);
	vpmu_tally_add(rig.tally, USER, VPMU_EVENT_CYCLES, 150);
	vpmu_tally_expire(rig.tally);
	EXPECT_EQ(3 * 24, words_stored(&rig, PEBS));
	EXPECT_EQ(-10 & COUNTER_MASK, rdmsr(&rig, PMC0));
	rig_stop(&rig);
}

TEST(a_full_buffer_leaves_the_counter_to_run_on_with_its_status_bit)
{
	struct rig rig;

	start_precise(&rig, "skylake", 0xc0, 10);
	retire(&rig, USER, VPMU_EVENT_INSTRUCTIONS, 100);
	EXPECT_EQ(0, rdmsr(&rig, GLOBAL_STATUS));
	retire(&rig, USER, VPMU_EVENT_INSTRUCTIONS, 100);
	EXPECT_EQ(250, words_stored(&rig, PEBS));
	EXPECT_EQ(0, rig.memory[BUFFER + 250 + STATUS]);
	EXPECT_EQ(90, rdmsr(&rig, PMC0));
	EXPECT_EQ(1, rdmsr(&rig, GLOBAL_STATUS));
	EXPECT_EQ(0, rig.interrupts);
	rig_stop(&rig);
}

TEST(counters_that_overflow_together_have_a_record_each_and_one_interrupt)
{
	struct rig rig;

	start_precise(&rig, "haswell", 0xc0, 10);
	rig.memory[PEBS + THRESHOLD] = 0;
	wrmsr(&rig, PMC0 + 2, -10);
	wrmsr(&rig, PEBS_ENABLE, 0x5);
	wrmsr(&rig, EVTSEL0 + 2, 0xc0 | USR | EN);
	retire(&rig, USER, VPMU_EVENT_INSTRUCTIONS, 10);
	EXPECT_EQ(0x1, rig.memory[BUFFER + STATUS] & 0xf);
	EXPECT_EQ(0x4, rig.memory[BUFFER + 24 + STATUS] & 0xf);
	EXPECT_EQ(BIT64(62), rdmsr(&rig, GLOBAL_STATUS));
	EXPECT_EQ(1, rig.interrupts);
	rig_stop(&rig);
}

TEST(load_latency_counts_the_loads_that_are_slower_than_its_threshold)
{
	/* The manual's nominal latencies are 4, 14, 44 and 204 cycles. */
	static const struct {
		uint64_t threshold, count;
	} cases[] = { { 3, 1111 }, { 13, 111 }, { 14, 11 }, { 44, 1 }, { 0xffff, 0 } };

	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		struct rig rig;

		rig_start(&rig, vpmu_model_find("skylake"));
		wrmsr(&rig, EVTSEL0, 0x01cd | USR | EN);
		wrmsr(&rig, LOAD_LATENCY, cases[i].threshold);
		retire(&rig, USER, VPMU_EVENT_LOADS_FROM_L1, 1000);
		retire(&rig, USER, VPMU_EVENT_LOADS_FROM_L2, 100);
		retire(&rig, USER, VPMU_EVENT_LOADS_FROM_L3, 10);
		retire(&rig, USER, VPMU_EVENT_LOADS_FROM_MEMORY, 1);
		EXPECT_EQ(cases[i].count, rdmsr(&rig, PMC0));
		EXPECT_EQ(0, rig.absent_events);
		rig_stop(&rig);
	}
}

TEST(a_loads_record_has_its_source_and_latency)
{
	struct rig rig;

	start_precise(&rig, "skylake", 0x01cd, 1);
	wrmsr(&rig, PEBS_ENABLE, BIT64(32) | 1);
	EXPECT_EQ(VPMU_RECORDS_MOMENTS | VPMU_RECORDS_DATA, vpmu_recording(rig.pmu));
	rig.moment.load = (struct vpmu_outcome){ 0x1234, VPMU_FOUND_L3, VPMU_TRANSLATED_WALK };
	retire(&rig, USER, VPMU_EVENT_LOADS_FROM_L3, 1);
	EXPECT_EQ(0x1234, rig.memory[BUFFER + DATA_ADDRESS]);
	EXPECT_EQ(0x14, rig.memory[BUFFER + DATA_SOURCE]);
	EXPECT_EQ(44 + 30, rig.memory[BUFFER + LATENCY]);

	rig.moment.load_latency = 321;
	retire(&rig, USER, VPMU_EVENT_LOADS_FROM_L3, 1);
	EXPECT_EQ(321, rig.memory[BUFFER + 25 + LATENCY]);
	rig_stop(&rig);
}

TEST(each_model_flags_a_misprediction_in_its_own_place)
{
	struct vpmu_branch branch = { .from = 0xffffffff81000000,
				      .to = 0xffffffff82000000,
				      .kind = VPMU_EVENT_RETURNS };
	struct rig haswell, skylake;

	rig_start(&haswell, vpmu_model_find("haswell"));
	rig_start(&skylake, vpmu_model_find("skylake"));
	wrmsr(&haswell, DEBUGCTL, LBR_ON);
	wrmsr(&skylake, DEBUGCTL, LBR_ON);
	for (int i = 0; i < 18; i++) {
		branch.mispredicted = i == 17;
		vpmu_record_branch(haswell.pmu, &branch, false, false);
		vpmu_record_branch(skylake.pmu, &branch, false, false);
	}
	EXPECT_EQ(2, rdmsr(&haswell, LBR_TOS));
	EXPECT_EQ(0x1fffffff81000000, rdmsr(&haswell, LBR_FROM0 + 1));
	EXPECT_EQ(0x9fffffff81000000, rdmsr(&haswell, LBR_FROM0 + 2));
	EXPECT_EQ(18, rdmsr(&skylake, LBR_TOS));
	EXPECT_EQ(branch.from, rdmsr(&skylake, LBR_FROM0 + 18));
	EXPECT_EQ(0, rdmsr(&skylake, LBR_INFO0 + 17));
	EXPECT_EQ(BIT64(63), rdmsr(&skylake, LBR_INFO0 + 18));
	rig_stop(&haswell);
	rig_stop(&skylake);
}

TEST(a_call_stack_has_only_the_calls_that_are_open)
{
	struct rig rig;

	rig_start(&rig, vpmu_model_find("skylake"));
	wrmsr(&rig, LBR_SELECT, CALL_STACK_FILTER);
	wrmsr(&rig, DEBUGCTL, LBR_ON);
	take(&rig, VPMU_EVENT_DIRECT_CALLS, 0x100, 0x200);
	take(&rig, VPMU_EVENT_DIRECT_CALLS, 0x200, 0x205);
	take(&rig, VPMU_EVENT_COND_TAKEN, 0x210, 0x220);
	take(&rig, VPMU_EVENT_INDIRECT_CALLS, 0x220, 0x300);
	EXPECT_EQ(0x220, rdmsr(&rig, LBR_FROM0 + 2));
	take(&rig, VPMU_EVENT_RETURNS, 0x300, 0x225);
	EXPECT_EQ(1, rdmsr(&rig, LBR_TOS));
	EXPECT_EQ(0x100, rdmsr(&rig, LBR_FROM0 + 1));
	EXPECT_EQ(0, rdmsr(&rig, LBR_FROM0 + 2));
	take(&rig, VPMU_EVENT_RETURNS, 0x225, 0x105);
	take(&rig, VPMU_EVENT_RETURNS, 0x105, 0x55);
	EXPECT_EQ(31, rdmsr(&rig, LBR_TOS));
	rig_stop(&rig);
}

TEST(bts_is_a_ring_unless_it_interrupts)
{
	for (int interrupts = 0; interrupts <= 1; interrupts++) {
		struct rig rig;

		rig_start(&rig, vpmu_model_find("haswell"));
		give_buffer(&rig, BTS, 10);
		rig.memory[BTS + THRESHOLD] = ADDRESS_OF(BUFFER + 6);
		wrmsr(&rig, DEBUGCTL, BTS_ON | (interrupts ? BTINT : 0));
		for (int n = 1; n <= 4; n++)
			EXPECT_EQ(interrupts && (n == 2 || n == 3),
				  take(&rig, VPMU_EVENT_DIRECT_JUMPS, n, 0x100));
		EXPECT_EQ(interrupts ? 9 : 3, words_stored(&rig, BTS));
		EXPECT_EQ(interrupts ? 1 : 4, rig.memory[BUFFER]);
		EXPECT_EQ(0, rig.memory[BUFFER + 9]);
		rig_stop(&rig);
	}
}

TEST(any_bounds_keep_records_inside_them)
{
	uint64_t seed = 1, stored = 0;

	for (int round = 0; round < 2000; round++) {
		const uint64_t places[] = { 0, ADDRESS_OF(100), ADDRESS_OF(110), ADDRESS_OF(160),
					    -8UL };
		int kind = round % 2 ? PEBS : BTS;
		uint64_t base, maximum;
		struct rig rig;

		start_precise(&rig, "skylake", 0xc0, 1);
		rig.moment.ip = 1;
		for (int i = 0; i < 4; i++)
			rig.memory[kind + i] = places[next_random(&seed) % ARRAY_LENGTH(places)];
		base = rig.memory[kind];
		maximum = rig.memory[kind + 2];
		wrmsr(&rig, DEBUGCTL, BTS_ON | (next_random(&seed) & BTINT));
		if (kind == PEBS)
			vpmu_tally_add(rig.tally, USER, VPMU_EVENT_INSTRUCTIONS, BIT64(40));
		vpmu_tally_expire(rig.tally);
		for (int n = 0; kind == BTS && n < 30; n++)
			take(&rig, VPMU_EVENT_RETURNS, 1, 1);
		for (size_t word = BUFFER; word < ARRAY_LENGTH(rig.memory); word++) {
			stored += !!rig.memory[word];
			ASSERT_TRUE(!rig.memory[word] ||
				    (ADDRESS_OF(word) >= base && ADDRESS_OF(word) < maximum));
		}
		rig_stop(&rig);
	}
	EXPECT_GT(stored, 0);
}

TEST(a_state_that_records_loads_only_where_there_is_a_recorder)
{
	struct rig used, other, plain;
	struct vpmu_config config = rig_config(&plain, vpmu_model_find("skylake"));
	struct vpmu_error error;
	struct blob blob;

	config.recorder = NULL;
	rig_start_with(&plain, &config);
	rig_start(&other, config.model);
	blob = save(&other);
	EXPECT_TRUE(vpmu_load(plain.pmu, blob.bytes, blob.size, NULL));

	start_precise(&used, "skylake", 0xc0, 10);
	wrmsr(&used, DEBUGCTL, LBR_ON);
	take(&used, VPMU_EVENT_RETURNS, 0x100, 0x200);
	blob = save(&used);
	EXPECT_FALSE(vpmu_load(plain.pmu, blob.bytes, blob.size, &error));
	EXPECT_NE(NULL, strstr(error.message, "lacks here"));
	ASSERT_TRUE(vpmu_load(other.pmu, blob.bytes, blob.size, NULL));
	EXPECT_EQ(0x200, rdmsr(&other, LBR_TO0 + rdmsr(&other, LBR_TOS)));
	memcpy(other.memory, used.memory, sizeof(other.memory));
	retire(&other, USER, VPMU_EVENT_INSTRUCTIONS, 20);
	EXPECT_EQ(50, words_stored(&other, PEBS));
	rig_stop(&used);
	rig_stop(&other);
	rig_stop(&plain);
}

TEST_HARNESS_MAIN
