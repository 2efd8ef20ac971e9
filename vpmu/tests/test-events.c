// SPDX-License-Identifier: MIT
/* The models' event tables, against libpfm4's. */
#include <kselftest_harness.h>
#include <perfmon/pfmlib_perf_event.h>
#include <vpmu/inspect.h>

#include "rig.h"

/* An event select without its privilege, interrupt and enable bits. */
#define CODE_BITS UINT64_C(0xfff84ffff)

static uint64_t libpfm_code(const char *pmu, const char *event)
{
	uint64_t code = 0;
	pfm_pmu_encode_arg_t encoding = { .codes = &code, .count = 1 };
	char name[200];

	snprintf(name, sizeof(name), "%s::%s", pmu, event);
	pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_NONE, &encoding);
	return code & CODE_BITS;
}

/* Linux or perf has these codes, and libpfm lacks them or encodes their names otherwise. */
static bool is_linuxs_alone(const char *model, uint64_t code)
{
	static const struct {
		const char *models;
		uint64_t codes[8];
	} lists[] = {
		{ "haswell broadwell skylake", { 0x04c4, 0x04c5 } },
		{ "haswell broadwell", { 0xc124, 0xc224, 0xc424 } },
		{ "broadwell", { 0x0254 } },
		{ "icelake", { 0x4f2e, 0x08c5, 0x02a4 } },
		{ "sapphirerapids",
		  { 0x04c4, 0x04c5, 0x02cd, 0x3f24, 0xff24, 0x0221, 0x0421, 0x1021 } },
		{ "sapphirerapids", { 0x013c, 0x02a4, 0x04a4, 0x08a4, 0x10a4 } },
		{ "k8", { 0x0141, 0x0746, 0x0385 } },
		{ "zen2 zen4", { 0x40, 0x80, 0x81, 0xff60, 0xf960, 0xff45, 0xf045, 0xff85 } },
		{ "zen2 zen4", { 0x0825, 0xf000000ff, 0x0187, 0x0287 } },
		{ "zen2", { 0xff03, 0xffaa } },
		{ "zen4", { 0xff43, 0xff44 } },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(lists); i++) {
		for (size_t n = 0; n < ARRAY_LENGTH(lists[i].codes); n++) {
			if (code && lists[i].codes[n] == code && strstr(lists[i].models, model))
				return true;
		}
	}
	return false;
}

TEST(events_have_the_codes_that_libpfm_gives_their_names)
{
	setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
	ASSERT_EQ(PFM_SUCCESS, pfm_initialize());
	for_each_x86_model(model)
	{
		const struct vpmu_model_info *info = vpmu_model_info(model);
		const struct vpmu_event_info *event;

		for (size_t i = 0; (event = vpmu_model_event(model, i)); i++) {
			uint64_t code = libpfm_code(info->libpfm_name, event->name);

			if (code == event->code || is_linuxs_alone(info->name, event->code))
				continue;
			EXPECT_EQ(event->code, code) TH_LOG("%s on %s", event->name, info->name);
		}
	}
	pfm_terminate();
}

/* The event, its mask, and the compare, complement, threshold and edge bits. */
#define NETBURST_CODE_BITS UINT64_C(0x7ffffe0001fc0000)

static uint64_t netburst_config(const char *event, uint64_t registers[2])
{
	pfm_pmu_encode_arg_t raw = { .codes = registers, .count = 2 };
	struct perf_event_attr attr = { 0 };
	pfm_perf_encode_arg_t perf = { .attr = &attr };
	char name[200];

	snprintf(name, sizeof(name), "netburst_p::%s", event);
	pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_NONE, &raw);
	pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_PERF_EVENT, &perf);
	return attr.config & NETBURST_CODE_BITS;
}

/* libpfm gives no ESCR's address, so the value goes in all, and one counter must pick it up. */
static bool some_counter_has(uint64_t code, const uint64_t registers[2])
{
	struct vpmu_counter_facts facts = { .size = sizeof(facts) };
	bool found = false;
	struct rig rig;

	rig_start(&rig, vpmu_model_find("p4"));
	for (uint32_t escr = 0x3a0; escr <= 0x3e1; escr++)
		try_write(&rig, (struct write){ escr, registers[0] });
	for (unsigned int i = 0; i < 18; i++) {
		wrmsr(&rig, 0x360 + i, registers[1]);
		vpmu_inspect_counter(rig.pmu, i, &facts);
		found |= facts.running && facts.code == code;
	}
	rig_stop(&rig);
	return found;
}

TEST(netburst_events_have_libpfms_codes_for_perf_and_for_the_registers)
{
	const struct vpmu_event_info *event;

	setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
	ASSERT_EQ(PFM_SUCCESS, pfm_initialize());
	for (size_t i = 0; (event = vpmu_model_event(vpmu_model_find("p4"), i)); i++) {
		uint64_t registers[2] = { 0 };

		EXPECT_EQ(event->code, netburst_config(event->name, registers))
		TH_LOG("%s", event->name);
		EXPECT_TRUE(some_counter_has(event->code, registers))
		TH_LOG("%s", event->name);
	}
	pfm_terminate();
}

TEST(unit_masks_combine_only_when_every_bit_is_known)
{
	static const struct {
		uint64_t code, count;
	} cases[] = {
		{ 0x0ac4, 11 }, /* calls and returns */
		{ 0x22c4, 111 }, /* calls are among the taken branches, and count once */
		{ 0x88c4, 0 }, /* returns, and a bit that Haswell lacks */
		{ 0x0ac5, 0 },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		struct rig rig;

		rig_start(&rig, vpmu_model_find("haswell"));
		wrmsr(&rig, EVTSEL0, cases[i].code | USR | EN);
		retire(&rig, USER, VPMU_EVENT_DIRECT_CALLS, 1);
		retire(&rig, USER, VPMU_EVENT_RETURNS, 10);
		retire(&rig, USER, VPMU_EVENT_COND_TAKEN, 100);
		EXPECT_EQ(cases[i].count, rdmsr(&rig, PMC0));
		EXPECT_EQ(!cases[i].count, rig.absent_events);
		rig_stop(&rig);
	}
}

static enum vpmu_fidelity fidelity_of(const char *model, uint64_t code)
{
	return vpmu_source_fidelity(vpmu_tally_ops(), NULL,
				    vpmu_model_decode_event(vpmu_model_find(model), code));
}

TEST(broadwell_counts_floating_point_arithmetic_up_to_256_bits)
{
	const struct vpmu_model *model = vpmu_model_find("broadwell");

	/* fp_arith_inst_retired.double, from Linux's list. */
	EXPECT_EQ(BIT64(VPMU_EVENT_FP_SCALAR_DOUBLE) | BIT64(VPMU_EVENT_FP_128_DOUBLE) |
			  BIT64(VPMU_EVENT_FP_256_DOUBLE),
		  vpmu_model_decode_event(model, 0x15c7));
	EXPECT_EQ(VPMU_FIDELITY_ABSENT, fidelity_of("broadwell", 0x40c7));
	EXPECT_EQ(VPMU_FIDELITY_ABSENT, fidelity_of("haswell", 0x01c7));
}

TEST(a_count_of_micro_operations_is_not_exact)
{
	for (uint64_t code = 0x81d0; code <= 0x82d0; code += 0x100) {
		EXPECT_EQ(VPMU_FIDELITY_MODELLED, fidelity_of("haswell", code));
		EXPECT_EQ(VPMU_FIDELITY_EXACT, fidelity_of("skylake", code));
		EXPECT_EQ(VPMU_FIDELITY_EXACT, fidelity_of("icelake", code));
	}
}

TEST(what_cannot_happen_is_an_exact_0_and_what_is_not_modelled_stays_absent)
{
	/* From Linux's lists. */
	static const struct {
		const char *model;
		uint64_t code;
		bool never;
	} cases[] = {
		{ "haswell", 0x04c9, true }, /* rtm_retired.aborted */
		{ "haswell", 0x41bc, true }, /* page_walker_loads.ept_dtlb_l1 */
		{ "haswell", 0x11bc, false }, /* page_walker_loads.dtlb_l1 */
		{ "broadwell", 0x104f, true }, /* ept.walk_cycles */
		{ "broadwell", 0x41bc, false }, /* which only Haswell has */
		{ "skylake", 0xffc8, true }, /* all of hle_retired */
		{ "skylake", 0x0254, true }, /* tx_mem.abort_capacity */
		{ "skylake", 0x025d, true }, /* tx_exec.misc2 */
		{ "skylake", 0x015d, false }, /* tx_exec.misc1 */
		{ "skylake", 0x104f, true }, /* ept.walk_pending */
		{ "skylake", 0x20cc, false }, /* rob_misc_events.lbr_inserts */
		{ "skylake", 0x02c3, false }, /* machine_clears.memory_ordering */
		{ "icelake", 0x8054, true }, /* tx_mem.abort_capacity_read */
		{ "sapphirerapids", 0x20cc, true }, /* misc_retired.lbr_inserts */
		{ "sapphirerapids", 0x60cc, false }, /* with a bit that it lacks */
		{ "icelake", 0x20cc, false }, /* which has an LBR stack */
		{ "core2", 0x00c8, false }, /* hw_int_rcv */
		{ "zen2", 0x0825, true }, /* ls_locks.spec_lock_hi_spec */
		{ "zen2", 0x0e25, false }, /* with the other cacheable locks */
		{ "zen2", 0x1000001cf, true }, /* ex_tagged_ibs_ops.ibs_tagged_ops */
		{ "zen4", 0x1003, true }, /* fp_ret_sse_avx_ops.bfloat_mac_flops */
		{ "zen4", 0x2008, true }, /* fp_ops_retired_by_width.pack_512_uops_retired */
		{ "zen4", 0x3f08, false }, /* fp_ops_retired_by_width.all */
	};

	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		struct rig rig;

		rig_start(&rig, vpmu_model_find(cases[i].model));
		wrmsr(&rig, select_msr(&rig), cases[i].code | USR | EN);
		for (enum vpmu_event event = 0; vpmu_event_name(event); event++)
			retire(&rig, USER, event, 1);
		EXPECT_EQ(0, rdmsr(&rig, counter_msr(&rig)));
		EXPECT_EQ(!cases[i].never, rig.absent_events);
		EXPECT_EQ(cases[i].never ? VPMU_FIDELITY_EXACT : VPMU_FIDELITY_ABSENT,
			  fidelity_of(cases[i].model, cases[i].code))
		TH_LOG("r%lx on %s", cases[i].code, cases[i].model);
		rig_stop(&rig);
	}
}

TEST_HARNESS_MAIN
