// SPDX-License-Identifier: MIT
/* The patterns match just those codes with which a counter counts. */
#include <kselftest_harness.h>
#include <vpmu/patterns.h>

#include "rig.h"

#define MAX_PATTERNS 100000
#define TRIALS 3000

#define OFFCORE_RSP0 0x1a6
#define OFFCORE_BITS UINT64_C(0x3fffff8fff)
#define ANY_THREAD BIT64(21)
#define CODE_BITS UINT64_C(0xff84ffff)
#define AMD_EVENT_HIGH (UINT64_C(0xf) << 32)

static struct vpmu_event_pattern patterns[MAX_PATTERNS];
static size_t pattern_count;

static void keep(void *opaque, const struct vpmu_event_pattern *pattern)
{
	(void)opaque;
	require(pattern_count < MAX_PATTERNS, "keep a pattern", pattern->code.value);
	patterns[pattern_count++] = *pattern;
}

static void list_patterns(const struct vpmu_model *model)
{
	pattern_count = 0;
	vpmu_model_each_pattern(model, keep, NULL);
}

/* No general counter takes these. */
static bool is_fixed_code(const struct vpmu_model_info *info, uint64_t code)
{
	uint64_t metrics =
		!strcmp(info->name, "sapphirerapids") ? 8 : 4 * (info->fixed_counters == 4);

	if ((code & ~(0x700 | ANY_THREAD)) == 0x8000)
		return (code >> 8 & 7) < metrics;
	for (unsigned int i = 0; i < info->fixed_counters; i++) {
		if (info->fixed_codes[i] && info->fixed_codes[i] == (code & ~ANY_THREAD))
			return true;
	}
	return false;
}

static bool matches(uint64_t code, uint64_t qualifier)
{
	for (const struct vpmu_event_pattern *p = patterns; p < patterns + pattern_count; p++) {
		if (!p->precise && (code & p->code.mask) == p->code.value &&
		    (qualifier & p->qualifier.mask) == p->qualifier.value)
			return true;
	}
	return false;
}

/* One of the pattern's numbers, with up to two of @bits then changed. */
static uint64_t near(struct vpmu_bit_pattern pattern, uint64_t bits, uint64_t *seed)
{
	uint64_t number = (pattern.value | (next_random(seed) & ~pattern.mask)) & bits;

	for (int i = 0; i < 2; i++)
		number ^= BIT64(next_random(seed) % 64) & bits;
	return number;
}

/* The register takes nothing from a model that lacks it. */
static bool counts(struct rig *rig, uint64_t code, uint64_t response)
{
	unsigned int absent = rig->absent_events;

	try_write(rig, (struct write){ OFFCORE_RSP0, response });
	try_write(rig, (struct write){ OFFCORE_RSP0 + 1, response });
	wrmsr(rig, select_msr(rig), code | USR | EN);
	wrmsr(rig, select_msr(rig), 0);
	return rig->absent_events == absent;
}

TEST(codes_in_and_around_the_patterns_count_just_if_they_match)
{
	for_each_x86_model(model)
	{
		const struct vpmu_model_info *info = vpmu_model_info(model);
		uint64_t bits = CODE_BITS, seed = 1;
		unsigned int counted = 0;
		struct rig rig;

		if (info->vendor == VPMU_VENDOR_AMD)
			bits |= AMD_EVENT_HIGH;
		else if (model != vpmu_model_find("core2"))
			bits |= ANY_THREAD;
		list_patterns(model);
		rig_start(&rig, model);
		for (int i = 0; i < TRIALS; i++) {
			const struct vpmu_event_pattern *pattern =
				&patterns[next_random(&seed) % pattern_count];
			uint64_t code = near(pattern->code, bits, &seed);
			uint64_t response = near(pattern->qualifier, OFFCORE_BITS, &seed);
			bool match = matches(code, response);

			ASSERT_EQ(counts(&rig, code, response) || is_fixed_code(info, code), match)
			TH_LOG("%s r%lx config1=%#lx", info->name, code, response);
			counted += match;
		}
		EXPECT_LT(TRIALS / 10, counted);
		EXPECT_GT(TRIALS - TRIALS / 10, counted);
		rig_stop(&rig);
	}
}

TEST(no_event_and_unit_mask_that_count_are_left_out)
{
	for_each_x86_model(model)
	{
		struct rig rig;

		list_patterns(model);
		rig_start(&rig, model);
		for (uint64_t code = 0; code <= 0xffff; code++) {
			if (counts(&rig, code, 0x10001))
				ASSERT_TRUE(matches(code, 0x10001)) TH_LOG("r%lx", code);
		}
		rig_stop(&rig);
	}
}

TEST(the_codes_that_linux_makes_up_for_fixed_counters_match)
{
	list_patterns(vpmu_model_find("skylake"));
	EXPECT_TRUE(matches(0x300, 0) && matches(0x300 | ANY_THREAD, 0));
	EXPECT_FALSE(matches(0x100, 0) || matches(0x400, 0));
	list_patterns(vpmu_model_find("icelake"));
	EXPECT_TRUE(matches(0x300, 0) && matches(0x100, 0) && matches(0x400, 0));
	EXPECT_TRUE(matches(0x8000, 0) && matches(0x8300, 0));
	EXPECT_FALSE(matches(0x8400, 0));
	list_patterns(vpmu_model_find("sapphirerapids"));
	EXPECT_TRUE(matches(0x400, 0) && matches(0x8700, 0));
}

TEST(the_other_models_match_their_events_that_count)
{
	static const char *const names[] = { "p4", "power8", "power9", "power10" };
	/* Linux has a Pentium 4 count whichever threads are awake. */
	const uint64_t always[] = { 0x30000, 0, 0, 0 };

	for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
		const struct vpmu_model *model = vpmu_model_find(names[i]);
		const struct vpmu_event_info *event;

		list_patterns(model);
		for (size_t row = 0; (event = vpmu_model_event(model, row)); row++) {
			EXPECT_EQ(event->events != 0, matches(event->code | always[i], 0))
			TH_LOG("%s %s", names[i], event->name);
		}
	}
}

TEST_HARNESS_MAIN
