// SPDX-License-Identifier: MIT
/* The cache, TLB and branch models, against arithmetic and against a plain model of LRU. */
#include <kselftest_harness.h>
#include <vpmu/uarch.h>

#define KERNEL_HALF UINT64_C(0xffff888000000000)
#define SMALL "l1i=1K/2+l1d=3K/3+l2=8K/4+l3=48K/6+itlb=2/2+dtlb=4/2+tlb2=12/3"
#define COUNT(event) (self->counts[0][VPMU_EVENT_##event])

FIXTURE(models)
{
	struct vpmu_uarch *uarch;
	uint64_t counts[VPMU_ACCOUNTS][VPMU_MAX_EVENTS];
};
typedef FIXTURE_DATA(models) models_t;

static void reshape(models_t *self, const char *changes)
{
	struct vpmu_geometry geometry = vpmu_model_geometry(NULL);

	if (!vpmu_geometry_change(&geometry, changes, NULL))
		abort();
	vpmu_uarch_free(self->uarch);
	*self = (models_t){ .uarch = vpmu_uarch_new(&geometry) };
}

FIXTURE_SETUP(models);
FIXTURE_TEARDOWN(models);

FIXTURE_SETUP(models)
{
	*self = (models_t){ 0 };
	reshape(self, "");
}

FIXTURE_TEARDOWN(models)
{
	vpmu_uarch_free(self->uarch);
}

static uint32_t draw(uint32_t below)
{
	static uint64_t state = 1;

	state = state * 6364136223846793005u + 1442695040888963407u;
	return (uint32_t)(state >> 33) % below;
}

static struct vpmu_outcome refer(models_t *self, enum vpmu_use use, uint64_t address)
{
	struct vpmu_reference reference = { .address = address, .use = use };

	vpmu_uarch_refer(self->uarch, &reference, 1, self->counts);
	return (struct vpmu_outcome){ address, reference.found, reference.translated };
}

/* Remembers when each line was last used. It hits if few enough of its set were used since. */
#define PLAIN_LINES 2048
struct plain {
	unsigned int sets, ways;
	uint64_t used[PLAIN_LINES], clock;
};

#define LEVEL(set_count, way_count)                      \
	{                                                \
		.sets = (set_count), .ways = (way_count) \
	}

static bool plain_hits(struct plain *cache, uint64_t line)
{
	uint64_t last = cache->used[line];
	unsigned int since = 0;

	for (uint64_t other = line % cache->sets; other < PLAIN_LINES; other += cache->sets)
		since += cache->used[other] > last;
	cache->used[line] = ++cache->clock;
	return last && since < cache->ways;
}

struct plain_machine {
	struct plain l1[2], l2, l3, tlb1[2], tlb2;
};

static void plain_refer(struct plain_machine *m, const struct vpmu_reference *r, unsigned int shift,
			uint64_t counts[VPMU_MAX_EVENTS])
{
	static const int from_l1[] = { VPMU_EVENT_FETCHES_FROM_L2 - 1, VPMU_EVENT_LOADS_FROM_L1,
				       VPMU_EVENT_STORES_FROM_L1 };
	uint64_t line = r->address >> shift, page = r->address / 4096;
	int data = r->use != VPMU_USE_FETCH, found = 0, translated = 0;

	if (!plain_hits(&m->tlb1[data], page))
		translated = plain_hits(&m->tlb2, page) ? 1 : 2;
	if (!plain_hits(&m->l1[data], line))
		found = plain_hits(&m->l2, line) ? 1 : plain_hits(&m->l3, line) ? 2 : 3;
	if (found || data)
		counts[from_l1[r->use] + found]++;
	if (translated)
		counts[VPMU_EVENT_FETCH_TLB2_HITS + 2 * r->use + translated - 1]++;
}

TEST_F(models, any_references_in_any_batches_count_as_plain_lru_does)
{
	for (unsigned int shift = 6; shift <= 7; shift++) {
		static struct plain_machine plain;
		uint64_t expected[VPMU_ACCOUNTS][VPMU_MAX_EVENTS] = { 0 }, address = 0;
		unsigned int scale = 128 >> shift;

		reshape(self, shift == 6 ? SMALL : SMALL "+line=128");
		plain = (struct plain_machine){
			.l1 = { LEVEL(4 * scale, 2), LEVEL(8 * scale, 3) },
			.l2 = LEVEL(16 * scale, 4),
			.l3 = LEVEL(64 * scale, 6),
			.tlb1 = { LEVEL(1, 2), LEVEL(2, 2) },
			.tlb2 = LEVEL(4, 3),
		};
		for (int round = 0; round < 600; round++) {
			struct vpmu_reference batch[64];
			size_t count = draw(64);

			for (size_t i = 0; i < count; i++) {
				address = (draw(4) ? address + draw(40) : draw(1 << 17)) % 130000;
				batch[i] = (struct vpmu_reference){ address, draw(VPMU_USES),
								    draw(VPMU_ACCOUNTS), 0, 0 };
				plain_refer(&plain, &batch[i], shift, expected[batch[i].account]);
			}
			vpmu_uarch_refer(self->uarch, batch, count, self->counts);
		}
		for (int account = 0; account < VPMU_ACCOUNTS; account++) {
			for (int event = 0; event < VPMU_MAX_EVENTS; event++) {
				EXPECT_EQ(expected[account][event], self->counts[account][event]);
				EXPECT_EQ(!!(VPMU_CACHE_EVENTS & VPMU_EVENT_BIT(event)),
					  !!expected[account][event]);
			}
		}
	}
}

TEST_F(models, address_spaces_share_only_the_upper_half)
{
	refer(self, VPMU_USE_LOAD, 0);
	refer(self, VPMU_USE_LOAD, KERNEL_HALF);
	vpmu_uarch_set_space(self->uarch, 1);
	EXPECT_EQ(VPMU_FOUND_L1, refer(self, VPMU_USE_LOAD, KERNEL_HALF).found);
	EXPECT_EQ(VPMU_FOUND_MEMORY, refer(self, VPMU_USE_LOAD, 0).found);
	vpmu_uarch_set_space(self->uarch, 0);
	EXPECT_EQ(VPMU_FOUND_L1, refer(self, VPMU_USE_LOAD, 0).found);
	EXPECT_EQ(3, COUNT(LOAD_TLB_WALKS));
}

/* A line's number in the plain model is its owner, then a distant region, then its place there. */
TEST_F(models, lines_that_differ_only_in_high_bits_or_in_space_count_as_plain_lru_does)
{
	enum {
		PLACES = 16,
		REGIONS = 3,
		SPACES = 3,
		KERNEL = SPACES
	};
	static struct plain plain[] = { LEVEL(8, 2), LEVEL(4, 8) };
	unsigned int hits = 0, references = 0;

	reshape(self, "l1i=1K/2+l1d=2K/8");
	for (int round = 0; round < 2000; round++) {
		unsigned int space = draw(SPACES), count = draw(24);
		struct vpmu_reference batch[24];
		bool expected[24];

		for (unsigned int i = 0; i < count; i++) {
			uint64_t owner = draw(4) ? space : KERNEL, region = draw(REGIONS);
			uint64_t place = draw(PLACES), base = owner == KERNEL ? KERNEL_HALF : 0;

			batch[i] = (struct vpmu_reference){ base + (region << 32) + place * 64,
							    draw(VPMU_USES), 0, 0, 0 };
			expected[i] = plain_hits(&plain[batch[i].use != VPMU_USE_FETCH],
						 (owner * REGIONS + region) * PLACES + place);
		}
		vpmu_uarch_set_space(self->uarch, space);
		vpmu_uarch_refer(self->uarch, batch, count, self->counts);
		for (unsigned int i = 0; i < count; i++, references++) {
			ASSERT_EQ(expected[i], batch[i].found == VPMU_FOUND_L1);
			hits += expected[i];
		}
	}
	EXPECT_TRUE(hits > references / 10 && hits < references / 2);
}

TEST_F(models, each_reference_of_a_batch_gets_its_outcome)
{
	struct vpmu_reference batch[] = { { 0x1000, VPMU_USE_LOAD, 0, 0, 0 },
					  { 0x5000, VPMU_USE_STORE, 0, 0, 0 },
					  { 0x1008, VPMU_USE_LOAD, 0, 0, 0 } };
	struct vpmu_reference load, store;

	vpmu_uarch_refer(self->uarch, batch, 3, self->counts);
	EXPECT_EQ(VPMU_FOUND_L2, refer(self, VPMU_USE_FETCH, 0x1000).found);
	load = batch[2];
	store = batch[1];
	EXPECT_TRUE(load.address == 0x1008 && load.found == VPMU_FOUND_L1 &&
		    load.translated == VPMU_TRANSLATED_TLB1);
	EXPECT_TRUE(store.address == 0x5000 && store.found == VPMU_FOUND_MEMORY &&
		    store.translated == VPMU_TRANSLATED_WALK);
}

TEST_F(models, emptying_one_model_leaves_the_other)
{
	refer(self, VPMU_USE_LOAD, 0);
	vpmu_uarch_chill(self->uarch, VPMU_PREDICTOR_EVENTS);
	EXPECT_EQ(VPMU_FOUND_L1, refer(self, VPMU_USE_LOAD, 0).found);
	vpmu_uarch_chill(self->uarch, VPMU_CACHE_EVENTS);
	EXPECT_EQ(VPMU_FOUND_MEMORY, refer(self, VPMU_USE_LOAD, 0).found);
}

static bool misses(models_t *self, struct vpmu_branch branch)
{
	branch.length = 4;
	vpmu_uarch_predict(self->uarch, &branch, 1, self->counts);
	return branch.mispredicted;
}

static bool misses_kind(models_t *self, enum vpmu_event kind, uint64_t from, uint64_t to)
{
	return misses(self, (struct vpmu_branch){ .from = from, .to = to, .kind = kind });
}

static bool misses_direction(models_t *self, uint64_t from, bool taken)
{
	return misses_kind(self, taken ? VPMU_EVENT_COND_TAKEN : VPMU_EVENT_COND_NOT_TAKEN, from,
			   0);
}

TEST_F(models, a_loop_is_learnt_only_if_the_history_spans_it)
{
	reshape(self, "history=12");
	for (int length = 13; length <= 14; length++) {
		int missed = 0;

		for (int lap = -20; lap < 100; lap++) {
			for (int i = 1; i <= length; i++)
				missed += misses_direction(self, 0x1000, i < length) && lap >= 0;
		}
		EXPECT_EQ(length == 13 ? 0 : 100, missed);
	}
}

TEST_F(models, a_random_branch_misses_half_and_spoils_no_steady_one)
{
	int steady = 0;

	for (int i = 0; i < 40000; i++) {
		misses_direction(self, 0x1000, draw(2));
		steady += misses_direction(self, 0x1040, true);
	}
	EXPECT_GE(2, steady);
	/* Each is a quarter of 40,000, give or take 87. */
	EXPECT_GT(500, llabs((long long)COUNT(COND_TAKEN_MISSES) - 10000));
	EXPECT_GT(500, llabs((long long)COUNT(COND_NOT_TAKEN_MISSES) - 10000));
}

TEST_F(models, returns_miss_past_the_depth_of_the_stack)
{
	reshape(self, "returns=12");
	for (uint64_t depth = 1; depth <= 20; depth++)
		misses_kind(self, VPMU_EVENT_DIRECT_CALLS, depth * 256, 0);
	/* A call of the next instruction pushes nothing. */
	misses_kind(self, VPMU_EVENT_DIRECT_CALLS, 0x9000, 0x9004);
	for (uint64_t depth = 20; depth; depth--)
		EXPECT_EQ(depth <= 8, misses_kind(self, VPMU_EVENT_RETURNS, 0, depth * 256 + 4));
	EXPECT_EQ(8, COUNT(RETURN_MISSES));
}

TEST_F(models, a_conditional_return_pops_only_when_taken)
{
	struct vpmu_branch maybe = { .to = 0x204, .when_taken = VPMU_EVENT_RETURNS };

	misses_kind(self, VPMU_EVENT_DIRECT_CALLS, 0x100, 0);
	misses_kind(self, VPMU_EVENT_DIRECT_CALLS, 0x200, 0);
	maybe.kind = VPMU_EVENT_COND_NOT_TAKEN;
	misses(self, maybe);
	maybe.kind = VPMU_EVENT_COND_TAKEN;
	misses(self, maybe);
	EXPECT_FALSE(misses_kind(self, VPMU_EVENT_RETURNS, 0, 0x104));
}

TEST_F(models, indirect_targets_follow_the_path)
{
	static const uint64_t targets[] = { 0x100, 0x200, 0x100, 0x300, 0x300, 0x400 };
	uint64_t while_learning = 0;

	for (int i = 0; i < 600; i++) {
		misses_kind(self, VPMU_EVENT_INDIRECT_JUMPS, 0x1000, targets[i % 6]);
		if (i < 18)
			while_learning = COUNT(INDIRECT_JUMP_MISSES);
	}
	EXPECT_LE(5, while_learning);
	EXPECT_EQ(while_learning, COUNT(INDIRECT_JUMP_MISSES));
}

TEST(every_models_geometry_is_valid_and_reads_back)
{
	for (size_t i = 0; vpmu_model_at(i); i++) {
		struct vpmu_geometry own = vpmu_model_geometry(vpmu_model_at(i));
		struct vpmu_geometry read = vpmu_model_geometry(NULL);
		char text[512] = "", shape[32];

		for (enum vpmu_part part = 0; part < VPMU_PARTS; part++) {
			vpmu_shape_text(own.parts[part], shape, sizeof(shape));
			snprintf(text + strlen(text), sizeof(text) - strlen(text), "%s=%s+",
				 vpmu_part_name(part), shape);
		}
		ASSERT_TRUE(vpmu_geometry_change(&read, text, NULL));
		for (enum vpmu_part part = 0; part < VPMU_PARTS; part++) {
			EXPECT_EQ(own.parts[part].size, read.parts[part].size);
			EXPECT_TRUE(!own.parts[part].size ||
				    own.parts[part].ways == read.parts[part].ways);
		}
	}
}

TEST(a_change_may_be_typed_loosely)
{
	struct vpmu_geometry geometry = vpmu_model_geometry(NULL);

	ASSERT_TRUE(vpmu_geometry_change(&geometry, " L1D = 48k / 12,\tl2=1m, ", NULL));
	EXPECT_EQ(49152, geometry.parts[VPMU_PART_L1D].size);
	EXPECT_EQ(12, geometry.parts[VPMU_PART_L1D].ways);
	EXPECT_EQ(1048576, geometry.parts[VPMU_PART_L2].size);
}

TEST(a_bad_change_names_its_cause_and_changes_nothing)
{
	static const char *const cases[][2] = {
		{ "l2=1M+l4=1M", "no part 'l4'" },
		{ "l1d", "write l1d=SIZE or SIZE/WAYS" },
		{ "l1d=32G", "write l1d=" },
		{ "l1d=-1", "write l1d=" },
		{ "history=8/2", "write history=NUMBER" },
		{ "l1d=48K", "l1d with 8 ways must be 512 times a power of two" },
		{ "l1d=32K/0", "from 1 to 128 ways" },
		{ "l3=63", "l3 with 16 ways" },
		{ "l2=0", "l2 must be from 64 to 268435456 bytes" },
		{ "l3=4096M", "l3 must be from" },
		{ "l3=99999999999999999999999M", "write l3=" },
		{ "line=0", "line must be from 16 to 256" },
		{ "targets=1000", "targets must be a power of two" },
	};
	const struct vpmu_geometry before = vpmu_model_geometry(NULL);

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct vpmu_geometry geometry = before;
		struct vpmu_error error = { "" };

		EXPECT_FALSE(vpmu_geometry_change(&geometry, cases[i][0], &error));
		EXPECT_NE(NULL, strstr(error.message, cases[i][1]))
		TH_LOG("%s: %s", cases[i][0], error.message);
		EXPECT_EQ(0, memcmp(&before, &geometry, sizeof(before)));
	}
}

TEST_HARNESS_MAIN
