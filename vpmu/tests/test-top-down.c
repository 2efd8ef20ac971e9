// SPDX-License-Identifier: MIT
/* Slots, stalls and IA32_PERF_METRICS. The codes and formulas are those of Linux and perf. */
#include <kselftest_harness.h>

#include "blob.h"

#define SLOTS (FIXED_CTR0 + 3)
#define METRICS 0x329
#define CAPABILITIES 0x345
#define STATUS_SET 0x391
#define PEBS_ENABLE 0x3f1
#define RDPMC_METRICS 0x20000000
#define RDPMC_SLOTS 0x40000003

#define SLOTS_IN_USER 0x2000
#define SLOTS_PMI 0x8000
#define RUN_SLOTS BIT64(35)
#define RUN_METRICS BIT64(48)

/* In the order of their events. */
struct slots {
	uint64_t light, heavy, wrong_path, recovery, latency, bandwidth, memory, core;
};

static void spend(struct rig *rig, uint32_t place, struct slots slots)
{
	const uint64_t counts[] = { slots.light,    slots.heavy,   slots.wrong_path,
				    slots.recovery, slots.latency, slots.bandwidth,
				    slots.memory,   slots.core };

	for (size_t i = 0; i < ARRAY_LENGTH(counts); i++)
		retire(rig, place, VPMU_EVENT_LIGHT_SLOTS + i, counts[i]);
}

static void start_metrics(struct rig *rig, const char *model)
{
	rig_start(rig, vpmu_model_find(model));
	wrmsr(rig, FIXED_CTRL, SLOTS_IN_USER | SLOTS_PMI);
	wrmsr(rig, GLOBAL_CTRL, RUN_SLOTS | RUN_METRICS);
}

static uint64_t rdpmc(struct rig *rig, uint32_t index)
{
	uint64_t value = 0;

	require(vpmu_guest_read(rig->pmu, VPMU_SPACE_RDPMC, index, &value) == VPMU_ACCESS_OK,
		"read counter", index);
	return value;
}

static struct vpmu_cpuid perfmon_leaf(const struct rig *rig)
{
	struct vpmu_cpuid leaf = { 0 };

	vpmu_x86_amend_cpuid(rig->pmu, 0xa, &leaf);
	return leaf;
}

/* What a counter makes of some cycles of the model's width, of which each kind has a power of 2. */
static uint64_t count(const char *model, uint64_t code)
{
	static const struct {
		enum vpmu_event slots, stalls;
		uint64_t cycles;
	} kinds[] = {
		{ VPMU_EVENT_LIGHT_SLOTS, VPMU_EVENT_LIMIT, 0x1 },
		{ VPMU_EVENT_HEAVY_SLOTS, VPMU_EVENT_LIMIT, 0x2 },
		{ VPMU_EVENT_WRONG_PATH_SLOTS, VPMU_EVENT_LIMIT, 0x4 },
		{ VPMU_EVENT_RECOVERY_SLOTS, VPMU_EVENT_RECOVERY_CYCLES, 0x8 },
		{ VPMU_EVENT_FETCH_LATENCY_SLOTS, VPMU_EVENT_FETCH_STALLS, 0x10 },
		{ VPMU_EVENT_FETCH_BANDWIDTH_SLOTS, VPMU_EVENT_LIMIT, 0x20 },
		{ VPMU_EVENT_CORE_BOUND_SLOTS, VPMU_EVENT_CORE_STALLS, 0x40 },
		{ VPMU_EVENT_MEMORY_BOUND_SLOTS, VPMU_EVENT_STORE_STALLS, 0x80 },
		{ VPMU_EVENT_MEMORY_BOUND_SLOTS, VPMU_EVENT_L1_STALLS, 0x100 },
		{ VPMU_EVENT_MEMORY_BOUND_SLOTS, VPMU_EVENT_L2_STALLS, 0x200 },
		{ VPMU_EVENT_MEMORY_BOUND_SLOTS, VPMU_EVENT_L3_STALLS, 0x400 },
		{ VPMU_EVENT_MEMORY_BOUND_SLOTS, VPMU_EVENT_MEMORY_STALLS, 0x800 },
	};
	struct rig rig;
	uint64_t counted;

	rig_start(&rig, vpmu_model_find(model));
	wrmsr(&rig, select_msr(&rig), code | USR | EN);
	for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++) {
		vpmu_tally_add(rig.tally, USER, VPMU_EVENT_CYCLES, kinds[i].cycles);
		vpmu_tally_add(rig.tally, USER, kinds[i].slots,
			       kinds[i].cycles * vpmu_model_info(rig.model)->slots);
		if (kinds[i].stalls != VPMU_EVENT_LIMIT)
			vpmu_tally_add(rig.tally, USER, kinds[i].stalls, kinds[i].cycles);
	}
	vpmu_tally_add(rig.tally, USER, VPMU_EVENT_UOPS, 77);
	counted = rig.absent_events ? UINT64_MAX : rdmsr(&rig, counter_msr(&rig));
	rig_stop(&rig);
	return counted;
}

TEST(the_formulas_before_icelake_give_each_kind_its_slots)
{
	static const struct {
		const char *model;
		uint64_t recovery;
	} cases[] = { { "haswell", 0x100030d },
		      { "broadwell", 0x100030d },
		      { "skylake", 0x010d },
		      { "skylake", 0x100010d } };

	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		const char *model = cases[i].model;
		uint64_t retiring = count(model, 0x02c2), front_end = count(model, 0x019c);
		uint64_t wasted =
			count(model, 0x010e) - retiring + 4 * count(model, cases[i].recovery);

		EXPECT_EQ(4 * 0x3, retiring);
		EXPECT_EQ(4 * 0xc, wasted);
		EXPECT_EQ(4 * 0x30, front_end);
		EXPECT_EQ(4 * 0xfc0, 4 * count(model, 0x3c) - retiring - wasted - front_end);
	}
}

TEST(zen4s_four_kinds_make_up_all_slots)
{
	uint64_t retiring = count("zen4", 0xc1), wasted = count("zen4", 0x07aa) - retiring;

	EXPECT_EQ(6 * 0x4, wasted);
	EXPECT_EQ(6 * count("zen4", 0x76),
		  retiring + wasted + count("zen4", 0x1000001a0) + count("zen4", 0x100001ea0));
}

TEST(each_code_counts_its_own_stalls_or_slots)
{
	static const struct {
		const char *model;
		uint64_t code, count;
	} cases[] = {
		{ "core2", 0x0fc2, 77 }, /* uops_retired.any */
		{ "core2", 0x1fdc, 0xfc8 }, /* resource_stalls.any */
		{ "haswell", 0x60006a3, 0xf00 }, /* cycle_activity.stalls_ldm_pending */
		{ "haswell", 0x50005a3, 0xc00 }, /* cycle_activity.stalls_l2_pending */
		{ "haswell", 0x180010e, 0xfd8 }, /* uops_issued.stall_cycles */
		{ "skylake", 0x60006a3, 0x800 }, /* cycle_activity.stalls_l3_miss */
		{ "skylake", 0xc000ca3, 0xe00 }, /* cycle_activity.stalls_l1d_miss */
		{ "skylake", 0x140014a3, 0xf00 }, /* cycle_activity.stalls_mem_any */
		{ "skylake", 0x01a2, 0xfc0 }, /* resource_stalls.any */
		{ "skylake", 0x08a2, 0x80 }, /* resource_stalls.sb */
		{ "skylake", 0x400019c,
		  0x10 }, /* idq_uops_not_delivered.cycles_0_uops_deliv.core */
		{ "skylake", 0x200019c, UINT64_MAX }, /* and cycles_le_2_uop_deliv.core */
		{ "skylake", 0x40004a3, UINT64_MAX }, /* cycle_activity.stalls_total */
		{ "icelake", 0x01a4, 5UL * 0xfff }, /* topdown.slots_p */
		{ "icelake", 0x02a4, 5UL * 0xfc0 }, /* topdown.backend_bound_slots */
		{ "icelake", 0x500019c, 0x10 },
		{ "icelake", 0x400019c, UINT64_MAX }, /* which is no whole cycle here */
		{ "icelake", 0x100d, 0 }, /* int_misc.uop_dropping */
		{ "sapphirerapids", 0x01ae, 6UL * 0x7 }, /* uops_issued.any */
		{ "sapphirerapids", 0x010e, UINT64_MAX }, /* its earlier code */
		{ "sapphirerapids", 0x01c2, 6UL * 0x2 }, /* uops_retired.heavy */
		{ "sapphirerapids", 0x04a4, 6UL * 0xc }, /* topdown.bad_spec_slots */
		{ "sapphirerapids", 0x10a4, 6UL * 0xf80 }, /* topdown.memory_bound_slots */
		{ "sapphirerapids", 0x9000947, 0x800 }, /* memory_activity.stalls_l3_miss */
		{ "k8", 0xd0, 0x10 }, /* Linux's stalled-cycles-frontend */
		{ "k8", 0xd1, 0xfc8 }, /* and stalled-cycles-backend */
		{ "zen2", 0xc1, 77 }, /* ex_ret_cops */
		{ "zen2", 0x0287, 0x10 }, /* Linux 6.1's stalled-cycles-frontend */
		{ "zen2", 0x0187, 0xfc0 }, /* and stalled-cycles-backend */
		{ "zen4", 0xa9, 0x10 }, /* Linux 6.12's stalled-cycles-frontend */
	};

	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		EXPECT_EQ(cases[i].count, count(cases[i].model, cases[i].code))
		TH_LOG("r%lx on %s", cases[i].code, cases[i].model);
	}
}

TEST(one_thread_is_known_to_be_alone_only_on_a_core_of_one)
{
	for (uint32_t threads = 1; threads <= 2; threads++) {
		struct rig rig;
		struct vpmu_config config = rig_config(&rig, vpmu_model_find("skylake"));

		config.threads_per_core = threads;
		vpmu_tally_hear_siblings(rig.tally);
		rig_start_with(&rig, &config);
		wrmsr(&rig, EVTSEL0, 0x023c | USR | EN);
		retire(&rig, USER, VPMU_EVENT_REF_CYCLES, 100);
		EXPECT_EQ(threads == 1 ? 100 : 0, rdmsr(&rig, PMC0));
		EXPECT_EQ(threads - 1, rig.absent_events);
		rig_stop(&rig);
	}
}

TEST(top_down_is_there_only_if_the_source_counts_slots)
{
	static const char *const models[] = { "icelake", "sapphirerapids" };
	static const struct write writes[] = {
		{ SLOTS, 0 },
		{ METRICS, 0 },
		{ FIXED_CTRL, SLOTS_IN_USER },
		{ FIXED_CTRL, BIT64(44) },
		{ GLOBAL_CTRL, RUN_SLOTS },
		{ GLOBAL_CTRL, RUN_METRICS },
		{ OVF_CTRL, RUN_METRICS },
		{ STATUS_SET, RUN_SLOTS },
		{ PEBS_ENABLE, RUN_SLOTS },
	};

	for (int i = 0; i < 4; i++) {
		bool timed = i % 2;
		enum vpmu_access wanted = timed ? VPMU_ACCESS_OK : VPMU_ACCESS_FAULT;
		uint64_t value;
		struct rig rig;

		(timed ? rig_start : rig_start_flat)(&rig, vpmu_model_find(models[i / 2]));
		EXPECT_EQ(0x08300805, perfmon_leaf(&rig).eax);
		EXPECT_EQ(timed ? 0 : 0x80, perfmon_leaf(&rig).ebx);
		EXPECT_EQ(timed ? 0xf : 0x7, perfmon_leaf(&rig).ecx);
		EXPECT_EQ(timed ? 0x8604 : 0x8603, perfmon_leaf(&rig).edx);
		EXPECT_EQ(timed, rdmsr(&rig, CAPABILITIES) >> 15);
		for (size_t n = 0; n < ARRAY_LENGTH(writes); n++) {
			EXPECT_EQ(wanted, try_write(&rig, writes[n])) TH_LOG("write %zu", n);
		}
		EXPECT_EQ(wanted, vpmu_guest_read(rig.pmu, VPMU_SPACE_RDPMC, RDPMC_SLOTS, &value));
		EXPECT_EQ(wanted,
			  vpmu_guest_read(rig.pmu, VPMU_SPACE_RDPMC, RDPMC_METRICS, &value));
		rig_stop(&rig);
	}
}

TEST(each_byte_is_a_share_in_255ths)
{
	for (int level = 1; level <= 2; level++) {
		struct rig rig;

		start_metrics(&rig, level == 1 ? "icelake" : "sapphirerapids");
		EXPECT_EQ(0, rdmsr(&rig, METRICS));
		/* Ten for each 255th. */
		spend(&rig, USER,
		      (struct slots){ 0x10 * 10UL, 0x01 * 10UL, 0x20 * 10UL, 0x02 * 10UL,
				      0x03 * 10UL, 0x30 * 10UL, 0x90 * 10UL, 0x09 * 10UL });
		spend(&rig, KERNEL, (struct slots){ .light = 5000 });
		EXPECT_EQ(2550, rdpmc(&rig, RDPMC_SLOTS));
		EXPECT_EQ(level == 1 ? 0x99332211 : 0x9003220199332211, rdmsr(&rig, METRICS));
		EXPECT_EQ(rdmsr(&rig, METRICS), rdpmc(&rig, RDPMC_METRICS));
		EXPECT_EQ(level == 1 ? VPMU_ACCESS_FAULT : VPMU_ACCESS_OK,
			  try_write(&rig, (struct write){ METRICS, BIT64(32) }));
		rig_stop(&rig);
	}
}

TEST(level_1_makes_a_whole_and_no_part_exceeds_its_parent)
{
	uint64_t seed = 1;

	for (int round = 0; round < 500; round++) {
		uint64_t n[8], total = 0, whole = 0, value;
		struct rig rig;

		for (int i = 0; i < 8; i++) {
			n[i] = next_random(&seed) >> (20 + next_random(&seed) % 44);
			total += n[i];
		}
		start_metrics(&rig, "sapphirerapids");
		spend(&rig, USER, (struct slots){ n[0], n[1], n[2], n[3], n[4], n[5], n[6], n[7] });
		value = rdmsr(&rig, METRICS);
		for (size_t i = 0; i < 4; i++) {
			uint64_t share = value >> 8 * i & 0xff,
				 exact = 255 * (n[2 * i] + n[2 * i + 1]);

			/* It is less than a 255th from the truth. */
			ASSERT_TRUE(share * total < exact + total && exact < (share + 1) * total);
			ASSERT_LE(value >> (32 + 8 * i) & 0xff, share);
			whole += share;
		}
		ASSERT_EQ(255, whole);
		rig_stop(&rig);
	}
}

TEST(a_driver_can_restore_the_metrics_after_the_slots)
{
	struct rig rig;

	start_metrics(&rig, "sapphirerapids");
	spend(&rig, USER, (struct slots){ .wrong_path = 999 });
	/* A third heavy, and two thirds bound by the core. */
	wrmsr(&rig, SLOTS, 510);
	wrmsr(&rig, METRICS, 0x00000055aa000055);
	EXPECT_EQ(0x00000055aa000055, rdmsr(&rig, METRICS));
	spend(&rig, USER, (struct slots){ .latency = 340 });
	/* Of 850 slots, those are now one fifth and two fifths. */
	EXPECT_EQ(850, rdmsr(&rig, SLOTS));
	EXPECT_EQ(0x0066003366660033, rdmsr(&rig, METRICS));

	wrmsr(&rig, SLOTS, 0);
	wrmsr(&rig, METRICS, 0);
	spend(&rig, USER, (struct slots){ .memory = 1 });
	EXPECT_EQ(0xff000000ff000000, rdmsr(&rig, METRICS));
	rig_stop(&rig);
}

/* As Linux does for each of two tasks, whose every slice ends up far less than a 255th of all. */
TEST(shares_follow_a_change_of_phase_through_thousands_of_restores)
{
	uint64_t slots[2] = { 0 }, metrics[2] = { 0 };
	struct rig rig;

	start_metrics(&rig, "sapphirerapids");
	for (int slice = 0; slice < 6000; slice++) {
		int task = slice % 2;

		wrmsr(&rig, SLOTS, slots[task]);
		wrmsr(&rig, METRICS, metrics[task]);
		spend(&rig, USER,
		      slice < 2000 || task ? (struct slots){ .light = 9000 } :
					     (struct slots){ .memory = 4500, .core = 4500 });
		slots[task] = rdpmc(&rig, RDPMC_SLOTS);
		metrics[task] = rdpmc(&rig, RDPMC_METRICS);
	}
	/* A third retiring and two thirds back end, half of that memory, each within two points. */
	EXPECT_LE(abs((int)(metrics[0] & 0xff) - 85), 5);
	EXPECT_LE(abs((int)(metrics[0] >> 24 & 0xff) - 170), 5);
	EXPECT_LE(abs((int)(metrics[0] >> 56) - 85), 5);
	EXPECT_EQ(0xff, metrics[1]);
	rig_stop(&rig);
}

TEST(the_metrics_need_both_of_their_global_bits)
{
	struct rig rig;

	start_metrics(&rig, "icelake");
	spend(&rig, USER, (struct slots){ .light = 10 });
	wrmsr(&rig, GLOBAL_CTRL, RUN_SLOTS);
	spend(&rig, USER, (struct slots){ .core = 100 });
	wrmsr(&rig, GLOBAL_CTRL, RUN_METRICS);
	spend(&rig, USER, (struct slots){ .recovery = 1000 });
	EXPECT_EQ(110, rdmsr(&rig, SLOTS));
	EXPECT_EQ(0xff, rdmsr(&rig, METRICS));
	rig_stop(&rig);
}

TEST(the_slots_and_the_metrics_each_have_a_status_bit)
{
	struct rig rig;

	start_metrics(&rig, "icelake");
	wrmsr(&rig, SLOTS, BIT64(48) - 10);
	spend(&rig, USER, (struct slots){ .light = 4, .memory = 5 });
	EXPECT_EQ(0, rig.interrupts);
	spend(&rig, USER, (struct slots){ .latency = 1 });
	EXPECT_EQ(1, rig.interrupts);
	EXPECT_EQ(RUN_SLOTS, rdmsr(&rig, GLOBAL_STATUS));
	wrmsr(&rig, OVF_CTRL, RUN_SLOTS);
	spend(&rig, USER, (struct slots){ .core = BIT64(48) - 5 });
	EXPECT_EQ(2, rig.interrupts);
	EXPECT_EQ(RUN_METRICS, rdmsr(&rig, GLOBAL_STATUS));
	rig_stop(&rig);
}

TEST(saved_state_keeps_more_of_the_metrics_than_the_register_shows)
{
	struct rig from, to, flat;
	struct vpmu_error error;
	struct blob blob;

	start_metrics(&from, "sapphirerapids");
	wrmsr(&from, SLOTS, 254000);
	wrmsr(&from, METRICS, 0xff);
	spend(&from, USER, (struct slots){ .core = 500 });
	blob = save(&from);

	rig_start(&to, from.model);
	ASSERT_TRUE(vpmu_load(to.pmu, blob.bytes, blob.size, NULL));
	EXPECT_EQ(rdmsr(&from, METRICS), rdmsr(&to, METRICS));
	/* Together, the two halves are just a 255th. */
	spend(&to, USER, (struct slots){ .core = 500 });
	EXPECT_EQ(255000, rdmsr(&to, SLOTS));
	EXPECT_EQ(0x010000fe, rdmsr(&to, METRICS));

	rig_start_flat(&flat, from.model);
	EXPECT_FALSE(vpmu_load(flat.pmu, blob.bytes, blob.size, &error));
	EXPECT_NE(NULL, strstr(error.message, "top-down counters"));
	blob = save(&flat);
	ASSERT_TRUE(vpmu_load(to.pmu, blob.bytes, blob.size, NULL));
	EXPECT_EQ(0, rdmsr(&to, SLOTS) | rdmsr(&to, METRICS));
	rig_stop(&from);
	rig_stop(&to);
	rig_stop(&flat);
}

TEST_HARNESS_MAIN
