// SPDX-License-Identifier: MIT
/* The embedder's side of a PMU. The guest's side is tested in guests. */
#include <kselftest_harness.h>

#include "rig.h"

TEST(models_are_found_in_any_letter_case)
{
	EXPECT_STREQ("zen2", vpmu_model_info(vpmu_model_find("ZeN2"))->name);
	EXPECT_EQ(NULL, vpmu_model_find("zen"));
	EXPECT_EQ(NULL, vpmu_model_find("zen22"));
	EXPECT_EQ(NULL, vpmu_model_find(""));
}

TEST(each_cpu_gets_the_model_of_its_generation)
{
	EXPECT_EQ(vpmu_model_find("core2"), vpmu_x86_model_for_cpu(VPMU_VENDOR_INTEL, 6, 23));
	EXPECT_EQ(vpmu_model_find("haswell"), vpmu_x86_model_for_cpu(VPMU_VENDOR_INTEL, 6, 58));
	EXPECT_EQ(vpmu_model_find("haswell"), vpmu_x86_model_for_cpu(VPMU_VENDOR_INTEL, 6, 60));
	EXPECT_EQ(vpmu_model_find("broadwell"), vpmu_x86_model_for_cpu(VPMU_VENDOR_INTEL, 6, 61));
	EXPECT_EQ(vpmu_model_find("broadwell"), vpmu_x86_model_for_cpu(VPMU_VENDOR_INTEL, 6, 71));
	EXPECT_EQ(vpmu_model_find("broadwell"), vpmu_x86_model_for_cpu(VPMU_VENDOR_INTEL, 6, 79));
	EXPECT_EQ(vpmu_model_find("broadwell"), vpmu_x86_model_for_cpu(VPMU_VENDOR_INTEL, 6, 86));
	EXPECT_EQ(vpmu_model_find("skylake"), vpmu_x86_model_for_cpu(VPMU_VENDOR_INTEL, 6, 85));
	EXPECT_EQ(vpmu_model_find("icelake"), vpmu_x86_model_for_cpu(VPMU_VENDOR_INTEL, 6, 106));
	EXPECT_EQ(vpmu_model_find("sapphirerapids"),
		  vpmu_x86_model_for_cpu(VPMU_VENDOR_INTEL, 6, 143));
	EXPECT_EQ(vpmu_model_find("k8"), vpmu_x86_model_for_cpu(VPMU_VENDOR_AMD, 15, 107));
	EXPECT_EQ(vpmu_model_find("zen2"), vpmu_x86_model_for_cpu(VPMU_VENDOR_AMD, 25, 1));
	EXPECT_EQ(vpmu_model_find("zen4"), vpmu_x86_model_for_cpu(VPMU_VENDOR_AMD, 25, 17));
	EXPECT_EQ(NULL, vpmu_x86_model_for_cpu(VPMU_VENDOR_INTEL, 6, 0));
	EXPECT_EQ(NULL, vpmu_x86_model_for_cpu(VPMU_VENDOR_INTEL, 6, 0x100 + 23));
	EXPECT_EQ(NULL, vpmu_x86_model_for_cpu(VPMU_VENDOR_INTEL, 5, 23));
}

TEST(no_two_registers_share_an_address)
{
	for_each_x86_model(model)
	{
		struct address all[MAX_ADDRESSES];
		size_t count = list_addresses(model, all);

		for (size_t i = 0; i < count; i++) {
			for (size_t j = 0; j < i; j++)
				EXPECT_FALSE(all[i].space == all[j].space &&
					     all[i].address == all[j].address);
		}
	}
}

TEST(a_config_may_be_newer_but_not_incomplete)
{
	struct rig rig;
	struct {
		struct vpmu_config known;
		uint64_t unknown;
	} newer = { .known = rig_config(&rig, vpmu_model_at(0)), .unknown = 1 };
	struct vpmu_config config = newer.known;

	config.interrupt = NULL;
	EXPECT_EQ(-EINVAL, vpmu_new(&config, &rig.pmu));
	config = newer.known;
	config.size = 8;
	EXPECT_EQ(-EINVAL, vpmu_new(&config, &rig.pmu));

	newer.known.size = sizeof(newer);
	EXPECT_EQ(-EINVAL, vpmu_new(&newer.known, &rig.pmu));
	newer.unknown = 0;
	EXPECT_EQ(0, vpmu_new(&newer.known, &rig.pmu));
	rig_stop(&rig);
}

TEST(other_registers_are_left_to_the_embedder)
{
	/* TSC, APIC_BASE, SPEC_CTRL, FSB_FREQ, PERF_STATUS, MISC_ENABLE, EFER, SYSCFG */
	static const uint32_t others[] = { 0x10,  0x1b,	 0x48,	     0xcd,
					   0x198, 0x1a0, 0xc0000080, 0xc0010010 };

	for_each_x86_model(model)
	{
		struct rig rig;

		rig_start(&rig, model);
		for (size_t i = 0; i < ARRAY_LENGTH(others); i++) {
			EXPECT_FALSE(vpmu_claims(rig.pmu, VPMU_SPACE_MSR, others[i]));
			EXPECT_EQ(VPMU_ACCESS_UNCLAIMED,
				  vpmu_guest_write(rig.pmu, VPMU_SPACE_MSR, others[i], 0));
		}
		rig_stop(&rig);
	}
}

TEST(a_host_write_neither_extends_nor_minds_read_only)
{
	struct rig rig;

	rig_start(&rig, vpmu_model_find("core2"));
	EXPECT_EQ(VPMU_ACCESS_OK, vpmu_host_write(rig.pmu, VPMU_SPACE_MSR, PMC0, 0x180000000));
	EXPECT_EQ(0x180000000, rdmsr(&rig, PMC0));
	EXPECT_EQ(VPMU_ACCESS_OK, vpmu_host_write(rig.pmu, VPMU_SPACE_MSR, GLOBAL_STATUS, 2));
	EXPECT_EQ(2, rdmsr(&rig, GLOBAL_STATUS));
	EXPECT_EQ(VPMU_ACCESS_FAULT, vpmu_host_write(rig.pmu, VPMU_SPACE_MSR, PMC0, BIT64(40)));
	EXPECT_EQ(VPMU_ACCESS_FAULT, vpmu_host_write(rig.pmu, VPMU_SPACE_MSR, OVF_CTRL, 2));
	EXPECT_EQ(2, rdmsr(&rig, GLOBAL_STATUS));
	EXPECT_EQ(0, rig.interrupts);
	rig_stop(&rig);
}

TEST(an_overflow_is_kept_when_the_source_is_late)
{
	struct rig rig;

	rig_start(&rig, vpmu_model_find("skylake"));
	wrmsr(&rig, PMC0, -10);
	wrmsr(&rig, EVTSEL0, 0xc0 | USR | INT | EN);
	vpmu_tally_add(rig.tally, USER, VPMU_EVENT_INSTRUCTIONS, 25);
	wrmsr(&rig, EVTSEL0, 0);
	EXPECT_EQ(1, rig.interrupts);
	EXPECT_EQ(15, rdmsr(&rig, PMC0));
	EXPECT_EQ(1, rdmsr(&rig, GLOBAL_STATUS));
	EXPECT_FALSE(vpmu_tally_expire(rig.tally));
	rig_stop(&rig);
}

TEST(a_counter_interrupts_again_after_its_full_range)
{
	struct rig rig;

	rig_start(&rig, vpmu_model_find("core2"));
	wrmsr(&rig, EVTSEL0, 0xc0 | USR | INT | EN);
	retire(&rig, USER, VPMU_EVENT_INSTRUCTIONS, 3 * BIT64(40) + 7);
	EXPECT_EQ(3, rig.interrupts);
	EXPECT_EQ(7, rdmsr(&rig, PMC0));
	rig_stop(&rig);
}

TEST(an_absent_event_is_named_and_counts_nothing)
{
	struct rig rig;

	rig_start(&rig, vpmu_model_find("zen2"));
	wrmsr(&rig, AMD_CTL0, 0x80 | USR);
	EXPECT_EQ(0, rig.absent_events);
	wrmsr(&rig, AMD_CTL0, 0x80 | USR | EN);
	EXPECT_STREQ("r80 (L1-icache-loads)", rig.last_absent);

	/* The edges of a condition that always holds. */
	wrmsr(&rig, AMD_CTL0, 0x028400c0 | USR | EN);
	EXPECT_STREQ("r28400c0", rig.last_absent);
	retire(&rig, USER, VPMU_EVENT_INSTRUCTIONS, 100);
	EXPECT_EQ(0, rdmsr(&rig, AMD_CTR0));
	EXPECT_EQ(2, rig.absent_events);
	rig_stop(&rig);
}

TEST(any_thread_is_absent_rather_than_short_if_the_source_hears_no_sibling)
{
	for (uint32_t threads = 1; threads <= 2; threads++) {
		struct rig rig;
		struct vpmu_config config = rig_config(&rig, vpmu_model_find("skylake"));

		config.threads_per_core = threads;
		rig_start_with(&rig, &config);
		wrmsr(&rig, EVTSEL0, 0xc0 | BIT64(21) | USR | EN);
		retire(&rig, USER, VPMU_EVENT_INSTRUCTIONS, 100);
		EXPECT_EQ(threads == 1 ? 100 : 0, rdmsr(&rig, PMC0));
		EXPECT_EQ(threads - 1, rig.absent_events);
		rig_stop(&rig);
	}
}

static enum vpmu_fidelity only_time(void *source, enum vpmu_event event)
{
	(void)source;
	return event == VPMU_EVENT_CYCLES || event == VPMU_EVENT_REF_CYCLES ? VPMU_FIDELITY_TIMED :
									      VPMU_FIDELITY_ABSENT;
}

TEST(cpuid_marks_what_the_source_lacks)
{
	struct vpmu_source_ops ops = *vpmu_tally_ops();
	struct vpmu_cpuid leaf = { 0 };
	struct rig rig;
	struct vpmu_config config = rig_config(&rig, vpmu_model_find("haswell"));

	ops.fidelity = only_time;
	config.source_ops = &ops;
	rig_start_with(&rig, &config);
	vpmu_x86_amend_cpuid(rig.pmu, 0xa, &leaf);
	EXPECT_EQ(0x7a, leaf.ebx);
	rig_stop(&rig);
}

TEST_HARNESS_MAIN
