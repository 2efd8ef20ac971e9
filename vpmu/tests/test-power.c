// SPDX-License-Identifier: MIT
/* What only the library's user can see of the POWER models. Test kernels check the rest. */
#include <kselftest_harness.h>
#include <vpmu/cost.h>
#include <vpmu/power.h>
#include <vpmu/quirk.h>

#include "blob.h"

#define CTRL 152
#define PMC1 787
#define PMC5 791
#define MMCR0 795
#define MMCR1 798

#define FC 0x80000000
#define PMAE 0x04000000
#define FCECE 0x02000000
#define PMC1CE 0x8000
#define PMAO 0x80

static const char *const models[] = { "power8", "power9", "power10" };

static void mtspr(struct rig *rig, uint32_t spr, uint64_t value)
{
	if (vpmu_guest_write(rig->pmu, VPMU_SPACE_SPR, spr, value) != VPMU_ACCESS_OK)
		abort();
}

static uint64_t mfspr(struct rig *rig, uint32_t spr)
{
	uint64_t value = UINT64_MAX;

	vpmu_guest_read(rig->pmu, VPMU_SPACE_SPR, spr, &value);
	return value;
}

/* PMC1 counts instructions, and turns negative with the hundredth. */
static void start_sampling(struct rig *rig, const char *model, const char *quirk)
{
	rig_start(rig, vpmu_model_find(model));
	if (quirk)
		vpmu_enable_quirk(rig->pmu, quirk, NULL);
	mtspr(rig, CTRL, 1);
	mtspr(rig, MMCR1, 0x02000000);
	mtspr(rig, PMC1, 0x80000000 - 100);
	mtspr(rig, MMCR0, PMAE | FCECE | PMC1CE);
}

/* Those files are what released versions wrote 60 instructions after start_sampling(). */
TEST(stored_blobs_still_load)
{
	for (size_t i = 0; i < ARRAY_LENGTH(models); i++) {
		char path[100];
		struct blob blob;
		struct rig rig;

		snprintf(path, sizeof(path), "vpmu/tests/states/%s.1", models[i]);
		blob = read_blob(path);
		rig_start(&rig, vpmu_model_find(models[i]));
		ASSERT_TRUE(vpmu_load(rig.pmu, blob.bytes, blob.size, NULL));
		retire(&rig, USER, VPMU_EVENT_INSTRUCTIONS, 39);
		EXPECT_EQ(VPMU_POWER_NO_ALERT, vpmu_power_pending_alert(rig.pmu));
		retire(&rig, USER, VPMU_EVENT_INSTRUCTIONS, 1000);
		EXPECT_EQ(VPMU_POWER_INTERRUPT, vpmu_power_pending_alert(rig.pmu));
		EXPECT_EQ(1, rig.interrupts);
		EXPECT_EQ(FC | FCECE | PMC1CE | PMAO, mfspr(&rig, MMCR0));
		EXPECT_EQ(0x80000000, mfspr(&rig, PMC1));
		EXPECT_EQ(100, mfspr(&rig, PMC5));
		rig_stop(&rig);
	}
}

TEST(skid_delays_the_alert_but_not_the_freeze)
{
	struct rig rig;

	start_sampling(&rig, "power9", "skid=5");
	retire(&rig, USER, VPMU_EVENT_INSTRUCTIONS, 104);
	EXPECT_EQ(0x80000000, mfspr(&rig, PMC1));
	EXPECT_EQ(VPMU_POWER_NO_ALERT, vpmu_power_pending_alert(rig.pmu));
	retire(&rig, USER, VPMU_EVENT_INSTRUCTIONS, 1);
	EXPECT_EQ(VPMU_POWER_INTERRUPT, vpmu_power_pending_alert(rig.pmu));
	rig_stop(&rig);
}

TEST(a_frozen_pmu_wants_no_events)
{
	struct vpmu_budget budget = { .place = USER };
	struct rig rig;

	start_sampling(&rig, "power9", NULL);
	mtspr(&rig, MMCR0, FC);
	vpmu_tally_budget(rig.tally, &budget, 1);
	EXPECT_EQ(0, budget.wanted);
	rig_stop(&rig);
}

TEST(a_pmc_whose_selector_is_0_is_off_whatever_its_other_fields)
{
	for (size_t i = 0; i < ARRAY_LENGTH(models); i++) {
		struct rig rig;

		rig_start(&rig, vpmu_model_find(models[i]));
		mtspr(&rig, MMCR1, UINT64_C(0xffffffff00000000));
		mtspr(&rig, MMCR0, 0);
		retire(&rig, USER, VPMU_EVENT_INSTRUCTIONS, 100);
		EXPECT_EQ(0, mfspr(&rig, PMC1));
		EXPECT_EQ(0, rig.absent_events);
		mtspr(&rig, MMCR1, UINT64_C(0xffffffff01000000));
		EXPECT_EQ(1, rig.absent_events);
		rig_stop(&rig);
	}
}

static void random_mtspr(struct rig *rig, uint64_t seed)
{
	static const uint32_t sprs[] = { CTRL, MMCR0, MMCR0, MMCR0 - 16, MMCR1, 785, 1024 };
	uint64_t bits = next_random(&seed), sparse = bits & next_random(&seed);
	uint32_t spr = sprs[bits % ARRAY_LENGTH(sprs)];

	if (bits >> 63)
		mtspr(rig, PMC1 + bits % 6, 0x80000000 - sparse % 300);
	else if (spr == MMCR1)
		mtspr(rig, spr, 0x021efafa);
	else
		mtspr(rig, spr, (sparse & next_random(&seed)) | (bits & (PMAE | 0xc105)));
}

TEST(slicing_and_moving_to_another_pmu_change_nothing)
{
	for (uint64_t first = 0; first < 12; first++) {
		const struct vpmu_model *model = vpmu_model_find(models[first % 3]);
		struct rig whole, hosts[2];
		uint64_t seed = first;

		rig_start(&whole, model);
		rig_start(&hosts[0], model);
		rig_start(&hosts[1], model);
		for (int step = 0; step < 600; step++) {
			struct rig *from = &hosts[step % 2], *to = &hosts[!(step % 2)];
			struct burst burst = random_burst(&seed);
			struct snapshot wanted, got;
			struct blob blob;

			random_mtspr(&whole, seed);
			random_mtspr(from, seed);
			retire(&whole, burst.place, burst.event, burst.count);
			retire_sliced(from, burst.place, burst.event, burst.count, 1 + step % 64);
			blob = save(from);
			ASSERT_TRUE(vpmu_load(to->pmu, blob.bytes, blob.size, NULL));
			wanted = take_snapshot(&whole);
			got = take_snapshot(to);
			ASSERT_TRUE(same_snapshot(&wanted, &got));
		}
		EXPECT_GT(whole.interrupts, 5);
		EXPECT_EQ(whole.interrupts, hosts[0].interrupts + hosts[1].interrupts);
		rig_stop(&whole);
		rig_stop(&hosts[0]);
		rig_stop(&hosts[1]);
	}
}

TEST(instructions_cost_what_the_manual_says)
{
	/* Encoded by binutils. */
	static const struct {
		uint32_t word, suffix, cycles;
		bool loads, stores;
	} cases[] = {
		{ 0x7c642a14, 0, 1, false, false }, /* add */
		{ 0x1c640005, 0, 3, false, false }, /* mulli */
		{ 0x7c642dd3, 0, 3, false, false }, /* mulldo. */
		{ 0x106429b3, 0, 3, false, false }, /* maddld */
		{ 0x7c642b16, 0, 25, false, false }, /* divweu */
		{ 0x7c642e12, 0, 25, false, false }, /* modsd */
		{ 0xec221824, 0, 15, false, false }, /* fdivs */
		{ 0xf020132f, 0, 15, false, false }, /* xvsqrtdp */
		{ 0xf02219c0, 0, 15, false, false }, /* xsdivdp */
		{ 0x7c6429ad, 0, 20, false, true }, /* stdcx. */
		{ 0x7c86048c, 0, 20, true, false }, /* lwat */
		{ 0x7c86058c, 0, 20, false, false }, /* stwat */
		{ 0x7c2004ac, 0, 20, false, false }, /* lwsync */
		{ 0x7c0802a6, 0, 1, false, false }, /* mflr */
		{ 0x7c63c2a6, 0, 25, false, false }, /* mfspr */
		{ 0x44000002, 0, 50, false, false }, /* sc */
		{ 0x4c000024, 0, 50, false, false }, /* rfid */
		{ 0xe8640009, 0, 1, true, false }, /* ldu */
		{ 0xf8640008, 0, 1, false, true }, /* std */
		{ 0xf4240019, 0, 1, true, false }, /* lxv */
		{ 0xf424001d, 0, 1, false, true }, /* stxv */
		{ 0x7c242e99, 0, 1, true, false }, /* lxvd2x */
		{ 0x04000000, 0xe4640008, 1, true, false }, /* pld */
		{ 0x06000000, 0x80640008, 1, true, false }, /* plwz */
		{ 0x06000000, 0x38640005, 1, false, false }, /* paddi */
		{ 0x04000000, 0xf4640008, 1, false, true }, /* pstd */
	};

	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		struct vpmu_cost cost = vpmu_power_cost(cases[i].word, cases[i].suffix);

		if (cost.cycles != cases[i].cycles || cost.loads != cases[i].loads ||
		    cost.stores != cases[i].stores)
			TH_LOG("%#x", cases[i].word);
		EXPECT_EQ(cases[i].cycles, cost.cycles);
		EXPECT_EQ(cases[i].loads, cost.loads);
		EXPECT_EQ(cases[i].stores, cost.stores);
	}
}

TEST_HARNESS_MAIN
