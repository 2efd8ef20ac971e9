// SPDX-License-Identifier: MIT
/* p4, cell and itanium2 through the library. host/tests/scripts/ has their registers' rules. */
#include <kselftest_harness.h>
#include <vpmu/itanium.h>

#include "blob.h"
#include "core-rig.h"

#define MSR VPMU_SPACE_MSR
#define COUNTER(n) (0x300 + (n))
#define CCCR(n) (0x360 + (n))
#define CCCR_RUN(select) (0x31000 | (select) << 13)
#define CCCR_EVERY_CYCLE 0xfc0000
#define CCCR_PMI(thread) BIT64(26 + (thread))
#define CRU_ESCR0 0x3b8
#define ESCR_INSTRUCTIONS 0x04000200
#define T0_USR 4
#define T1_USR 1

#define MMIO VPMU_SPACE_MMIO
#define UPPER(value) ((uint64_t)(value) << 32)

TEST(each_cccr_select_leads_to_its_own_escr_and_to_no_other)
{
	static const uint32_t even_escrs[][8] = {
		{ 0x3b2, 0x3b4, 0x3aa, 0x3b6, 0x3ac, 0x3c8, 0x3a2, 0x3a0 },
		{ 0x3c0, 0x3c4, 0x3c2 },
		{ 0x3a6, 0x3a4, 0x3ae, 0x3b0, 0, 0x3a8 },
		{ 0x3ba, 0x3ca, 0x3bc, 0x3be, 0x3b8, 0x3cc, 0x3e0 },
	};
	unsigned int escrs = 0;
	struct core core;

	core_start(&core, "p4", 1, false);
	for (uint32_t escr = 0x3a0; escr <= 0x3e1; escr++) {
		if (core_write(&core, 0, MSR, escr, T0_USR) != VPMU_ACCESS_OK)
			continue;
		escrs++;
		for (unsigned int select = 0; select < 8; select++) {
			for (unsigned int i = 0; i < 18; i++) {
				core_write(&core, 0, MSR, COUNTER(i), 0);
				core_write(&core, 0, MSR, CCCR(i),
					   CCCR_RUN(select) | CCCR_EVERY_CYCLE);
			}
			core_retire(&core, 0, USER, VPMU_EVENT_CYCLES, 7);
			for (unsigned int i = 0; i < 18; i++) {
				uint32_t odd = i < 16 ? i / 2 % 2 : i - 16;
				bool wired = even_escrs[i < 16 ? i / 4 : 3][select] + odd == escr;

				ASSERT_EQ(wired ? 7 : 0, core_read(&core, 0, MSR, COUNTER(i)));
			}
		}
		core_write(&core, 0, MSR, escr, 0);
	}
	EXPECT_EQ(45, escrs);
	core_stop(&core);
}

TEST(threads_that_keep_to_their_own_sides_never_meet)
{
	struct core core;

	core_start(&core, "p4", 2, true);
	for (unsigned int thread = 0; thread < 2; thread++) {
		core_write(&core, thread, MSR, CRU_ESCR0 + thread,
			   ESCR_INSTRUCTIONS | (thread ? T1_USR : T0_USR));
		core_write(&core, thread, MSR, COUNTER(12 + 2 * thread), -100);
		core_write(&core, thread, MSR, CCCR(12 + 2 * thread),
			   CCCR_RUN(4) | CCCR_PMI(thread));
	}
	core_retire(&core, 0, USER, VPMU_EVENT_INSTRUCTIONS, 99);
	core_retire(&core, 1, USER, VPMU_EVENT_INSTRUCTIONS, 130);
	EXPECT_EQ(30, core_read(&core, 1, MSR, COUNTER(14)));
	EXPECT_EQ(0, core.threads[0].rig.interrupts);
	EXPECT_EQ(1, core.threads[1].rig.interrupts);
	EXPECT_EQ(0, core.meetings);
	EXPECT_EQ(BIT64(40) - 1, core_read(&core, 1, MSR, COUNTER(12)));
	EXPECT_EQ(1, core.meetings);
	core_stop(&core);
}

TEST(a_core_takes_no_thread_twice_and_keeps_the_counts_of_one_that_leaves)
{
	struct rig third;
	struct core core;
	struct vpmu_config config = rig_config(&third, vpmu_model_find("p4"));

	config.threads_per_core = 3;
	EXPECT_EQ(-EINVAL, vpmu_new(&config, &third.pmu));
	config.threads_per_core = 2;
	config.thread = 1;
	rig_start_with(&third, &config);
	core_start(&core, "p4", 2, true);
	EXPECT_FALSE(vpmu_join_core(third.pmu, core.threads[0].rig.pmu));

	core_write(&core, 0, MSR, CRU_ESCR0, ESCR_INSTRUCTIONS | T0_USR | T1_USR);
	core_write(&core, 0, MSR, COUNTER(12), -100);
	core_write(&core, 0, MSR, CCCR(12), CCCR_RUN(4) | CCCR_PMI(0));
	core_retire(&core, 1, USER, VPMU_EVENT_INSTRUCTIONS, 20);
	rig_stop(&core.threads[1].rig);
	core_retire(&core, 0, USER, VPMU_EVENT_INSTRUCTIONS, 79);
	EXPECT_EQ(0, core.threads[0].rig.interrupts);
	core_retire(&core, 0, USER, VPMU_EVENT_INSTRUCTIONS, 1);
	EXPECT_EQ(1, core.threads[0].rig.interrupts);

	EXPECT_TRUE(vpmu_join_core(third.pmu, core.threads[0].rig.pmu));
	retire(&third, USER, VPMU_EVENT_INSTRUCTIONS, 5);
	EXPECT_EQ(5, core_read(&core, 0, MSR, COUNTER(12)));
	rig_stop(&third);
	rig_stop(&core.threads[0].rig);
}

struct step {
	unsigned int thread;
	struct address at;
	uint64_t value;
	struct burst burst;
};

/* Writes that are likely to count, overflow and cross between the threads. */
static void choose_p4_write(struct step *step, uint64_t pick, uint64_t bits)
{
	uint32_t counter = 12 + pick / 4 % 6;

	if (pick % 4 == 0) {
		step->at = (struct address){ MSR, CRU_ESCR0 + pick / 4 % 2 };
		step->value = ESCR_INSTRUCTIONS | (bits & (bits >> 63 ? 0xf :
							   bits >> 62 ? 0xc :
									3));
	} else if (pick % 4 == 1) {
		step->at = (struct address){ MSR, CCCR(counter) };
		step->value = 0x38000 | (bits & 0x1000) | (bits & bits >> 32 & 0xcc000000) |
			      (bits % 61 ? 0 : BIT64(25));
	} else {
		step->at = (struct address){ MSR, COUNTER(counter) };
		step->value = -(bits % 300);
	}
}

static void choose_cell_write(struct step *step, uint64_t pick, uint64_t bits)
{
	static const uint32_t selects[] = { 0x42c00000, 0x01400000, 0x4d400000, 0 };

	step->at = (struct address){ MMIO, 0x418 + 8 * (pick / 4 % 4) };
	step->value = UPPER(0xff00ff00 | bits);
	if (pick % 4 == 0) {
		step->at.address = 0x440 + 8 * (pick / 4 % 8);
		step->value = UPPER(selects[bits % 4]);
	} else if (pick % 4 == 1) {
		step->at.address = pick / 4 % 4 ? 0x408 : 0x400;
		step->value = bits | (bits % 8 ? UPPER(0x80080000) : 0);
	}
}

static void choose_itanium_write(struct step *step, uint64_t pick, uint64_t bits)
{
	static const uint32_t events[] = { 0x0800, 0x1200, 0x5b00, 0x1100 };

	step->at = (struct address){ pick % 2 ? VPMU_SPACE_PMD : VPMU_SPACE_PMC, 4 + pick / 2 % 4 };
	step->value = pick % 2 ? -(bits % 300) : events[bits % 4] | 0x800000 | (bits >> 8 & 0x69);
	if (pick / 8 % 4 == 0)
		*step = (struct step){ .at = { VPMU_SPACE_PMC, 0 } };
	else if (pick / 8 % 16 == 1)
		*step = (struct step){ .at = { VPMU_SPACE_SPR, 0 }, .value = bits | bits >> 1 };
}

static const struct {
	const char *name;
	unsigned int threads;
	void (*choose_write)(struct step *step, uint64_t pick, uint64_t bits);
} models[] = { { "p4", 2, choose_p4_write },
	       { "cell", 2, choose_cell_write },
	       { "itanium2", 1, choose_itanium_write } };

/* Returns what the guest then reads from the register. */
static uint64_t take_step(struct core *core, const struct step *step, uint64_t slice)
{
	core_write(core, step->thread, step->at.space, step->at.address, step->value);
	for (uint64_t left = step->burst.count, now; left; left -= now) {
		now = left < slice ? left : slice;
		core_retire(core, step->value % 3 % core->count, step->burst.place,
			    step->burst.event, now);
	}
	return core_read(core, step->thread, step->at.space, step->at.address);
}

static bool move_core(struct core *from, struct core *to)
{
	bool loaded = true;

	for (unsigned int i = 0; i < from->count; i++) {
		struct blob blob = save(&from->threads[i].rig);

		loaded &= vpmu_load(to->threads[i].rig.pmu, blob.bytes, blob.size, NULL);
		to->threads[i].rig.interrupts = from->threads[i].rig.interrupts;
	}
	return loaded;
}

static bool same_core(const struct core *a, const struct core *b)
{
	struct blob ours = save(&a->threads[0].rig), theirs = save(&b->threads[b->count - 1].rig);

	return same_blob(&ours, &theirs) &&
	       a->threads[0].rig.interrupts == b->threads[0].rig.interrupts &&
	       a->threads[1].rig.interrupts == b->threads[1].rig.interrupts;
}

TEST(meetings_slicing_and_moving_to_another_core_change_nothing)
{
	for (size_t m = 0; m < ARRAY_LENGTH(models); m++) {
		struct core plain, meeting, hosts[2];
		uint64_t seed = m;

		core_start(&plain, models[m].name, models[m].threads, false);
		core_start(&meeting, models[m].name, models[m].threads, true);
		core_start(&hosts[0], models[m].name, models[m].threads, true);
		core_start(&hosts[1], models[m].name, models[m].threads, true);
		for (int i = 0; i < 2000; i++) {
			struct step step = { .thread = next_random(&seed) % models[m].threads };
			uint64_t pick = next_random(&seed), read;

			models[m].choose_write(&step, pick, next_random(&seed));
			step.burst = random_burst(&seed);
			step.burst.event = m ? step.burst.event : VPMU_EVENT_INSTRUCTIONS;
			read = take_step(&plain, &step, UINT64_MAX);
			ASSERT_EQ(read, take_step(&meeting, &step, 1 + pick % 97));
			ASSERT_EQ(read, take_step(&hosts[i % 2], &step, UINT64_MAX));
			ASSERT_TRUE(move_core(&hosts[i % 2], &hosts[!(i % 2)]));
			ASSERT_TRUE(same_core(&plain, &meeting));
			ASSERT_TRUE(same_core(&plain, &hosts[!(i % 2)]));
		}
		for (unsigned int thread = 0; thread < models[m].threads; thread++)
			EXPECT_GT(plain.threads[thread].rig.interrupts, 10);
		core_stop(&plain);
		core_stop(&meeting);
		core_stop(&hosts[0]);
		core_stop(&hosts[1]);
	}
}

/* Never change one of these files. */
static void load_stored(struct __test_metadata *_metadata, struct core *core, const char *model,
			unsigned int threads)
{
	char path[64];
	struct blob blob;

	snprintf(path, sizeof(path), "vpmu/tests/states/%s.1", model);
	blob = read_blob(path);
	core_start(core, model, threads, true);
	for (unsigned int i = 0; i < threads; i++)
		ASSERT_TRUE(vpmu_load(core->threads[i].rig.pmu, blob.bytes, blob.size, NULL));
}

/* Counter 12 is 40 of thread 0's instructions from interrupting thread 1 and starting 14. */
TEST(the_stored_p4_still_loads)
{
	struct core core;

	load_stored(_metadata, &core, "p4", 2);
	core_retire(&core, 1, USER, VPMU_EVENT_INSTRUCTIONS, 1000);
	core_retire(&core, 0, USER, VPMU_EVENT_INSTRUCTIONS, 39);
	EXPECT_EQ(0, core.threads[1].rig.interrupts);
	core_retire(&core, 0, USER, VPMU_EVENT_INSTRUCTIONS, 1);
	core_retire(&core, 1, USER, VPMU_EVENT_INSTRUCTIONS, 9);
	EXPECT_EQ(1, core.threads[1].rig.interrupts);
	EXPECT_EQ(9, core_read(&core, 0, MSR, COUNTER(14)));
	core_stop(&core);
}

/* Counter 0 is split, its low half is 16 cycles from interrupting thread 1, and a latch waits. */
TEST(the_stored_cell_still_loads)
{
	struct core core;
	struct blob blob;

	load_stored(_metadata, &core, "cell", 2);
	blob = save(&core.threads[0].rig);
	core_retire(&core, 0, USER, VPMU_EVENT_CYCLES, 16);
	EXPECT_EQ(1, core.threads[1].rig.interrupts);
	EXPECT_EQ(UPPER(0x12340000), core_read(&core, 0, MMIO, 0x418));
	EXPECT_EQ(0, core_read(&core, 0, MMIO, 0x420));
	core_write(&core, 0, MMIO, 0x408, UPPER(0x810c0000));
	EXPECT_EQ(UPPER(77), core_read(&core, 0, MMIO, 0x420));

	/* Counter 0's value is the first of eight records, and has room for 16 bits. */
	blob.bytes[blob.size - 4 - (size_t)8 * 20 + 2] = 1;
	seal(&blob);
	EXPECT_FALSE(vpmu_load(core.threads[0].rig.pmu, blob.bytes, blob.size, NULL));
	core_stop(&core);
}

/* PMD5 is 10 instructions from freezing the PMU, and the buffer holds one taken branch. */
TEST(the_stored_itanium_still_loads)
{
	struct vpmu_traced_branch branch = { sizeof(branch), USER, VPMU_EVENT_RETURNS, 0x3000,
					     0x4000 };
	struct core core;

	load_stored(_metadata, &core, "itanium2", 1);
	EXPECT_TRUE(vpmu_trace_branch(core.threads[0].rig.pmu, &branch));
	core_retire(&core, 0, USER, VPMU_EVENT_INSTRUCTIONS, 25);
	EXPECT_EQ(0x21, core_read(&core, 0, VPMU_SPACE_PMC, 0));
	EXPECT_EQ(0, core_read(&core, 0, VPMU_SPACE_PMD, 5));
	EXPECT_EQ(0x1001, core_read(&core, 0, VPMU_SPACE_PMD, 8));
	EXPECT_EQ(0x4002, core_read(&core, 0, VPMU_SPACE_PMD, 11));
	core_stop(&core);
}

TEST_HARNESS_MAIN
