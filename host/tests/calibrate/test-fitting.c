// SPDX-License-Identifier: MIT
/* From made-up timings to the values of a core file. */
#include <kselftest_harness.h>
#include <math.h>

#include "calibrate/setting.h"

static const struct step_shape doubling = { .span = 1.25, .ratio = 1.25, .share = 0.5 };

/* The cost is 100 and @slope for each unit of size, and @rise more beyond @capacity. */
static struct curve stepped(unsigned int capacity, double rise, double slope)
{
	struct curve curve = { 0 };

	for (unsigned int size = 32; size <= 1024; size = next_size(size, 16), curve.count++) {
		curve.x[curve.count] = size;
		curve.y[curve.count] = 100 + slope * size + (size > capacity ? rise : 0);
	}
	return curve;
}

TEST(a_step_is_found_on_a_slope)
{
	for (unsigned int capacity = 48; capacity <= 768; capacity = next_size(capacity, 16)) {
		struct curve curve = stepped(capacity, 100, 0.1);

		EXPECT_EQ(capacity, (unsigned int)curve_step(&curve, doubling));
	}
}

TEST(spikes_are_not_steps)
{
	struct curve curve = stepped(224, 100, 0);

	curve.y[5] = curve.y[6] = curve.y[70] = 1000;
	EXPECT_EQ(224, (int)curve_step(&curve, doubling));
	EXPECT_EQ(228, (int)curve_crossing(&curve, 150));
}

TEST(a_step_that_the_control_shares_is_ignored)
{
	struct curve curve = stepped(224, 100, 0), control = stepped(64, 500, 0);

	for (unsigned int i = 0; i < curve.count; i++)
		curve.y[i] += control.y[i];
	EXPECT_EQ(64, (int)curve_step(&curve, doubling));
	curve = curve_without(&curve, &control);
	EXPECT_EQ(224, (int)curve_step(&curve, doubling));
}

TEST(a_curve_with_no_step_gives_nothing)
{
	struct curve slope = stepped(0, 0, 0.2), slight = stepped(224, 10, 0), empty = { 0 };

	EXPECT_TRUE(isnan(curve_step(&slope, doubling)));
	EXPECT_TRUE(isnan(curve_step(&slight, doubling)));
	EXPECT_TRUE(isnan(curve_step(&empty, doubling)));
	EXPECT_TRUE(isnan(curve_crossing(&slight, 50)));
	EXPECT_TRUE(isnan(curve_crossing(&slight, 150)));
	EXPECT_TRUE(isnan(curve_crossing(&slight, NAN)));
	EXPECT_TRUE(isnan(curve_at(&empty, 1)));
}

TEST(a_cache_holds_what_its_hit_rate_shows)
{
	struct curve curve = stepped(0, 0, 0);

	for (unsigned int i = 0; i < curve.count; i++)
		curve.y[i] = 400 - 350 * fmin(300 / curve.x[i], 1);
	EXPECT_EQ(300, lround(curve_most_resident(&curve, 50, 400)));
}

TEST(any_size_gets_a_shape_that_a_core_can_have)
{
	for (unsigned int entries = 1; entries < 100000; entries += 1 + entries / 50) {
		struct sets_and_ways shape = fit_ways(entries, 12);

		EXPECT_EQ(1, __builtin_popcount(shape.sets));
		EXPECT_TRUE(shape.ways >= 1 && shape.ways <= 32);
		EXPECT_TRUE(fabs((double)shape.sets * shape.ways / entries - 1) < 0.04);
	}
}

static struct finding found(enum finding_kind kind, double first, double second)
{
	return (struct finding){ "key",
				 kind,
				 { { first, second }, { first, second }, { first, second } } };
}

TEST(findings_are_written_as_a_core_file_has_them)
{
	static const struct {
		enum finding_kind kind;
		double first, second;
		const char *base, *text;
	} cases[] = {
		{ FOUND_COST, 2.98, 0.334, "3/1", "3/0.33" },
		{ FOUND_COST, 11.32, 6.01, "26/6/10", "11.3/6/10" },
		{ FOUND_NUMBER, 0, 0, "4.5", "0" },
		{ FOUND_COUNT, 3718.4, 0, "3400", "3718" },
		{ FOUND_POWER_OF_TWO, 30000, 0, "8K", "32K" },
		{ FOUND_CACHE, 48 << 10, 12, "32K/8", "48K/12" },
		{ FOUND_CACHE, 1280 << 10, 20, "256K/4", "1280K/20" },
		{ FOUND_CACHE, 26 << 20, 16, "8M/16", "26M/13" },
		{ FOUND_TLB, 96, 0, "64/4", "96/3" },
		{ FOUND_TLB, 1536, 0, "1536/12", "1536/12" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct finding finding = found(cases[i].kind, cases[i].first, cases[i].second);
		g_autofree char *text = finding_text(&finding, cases[i].base, 64);

		EXPECT_EQ(NULL, finding_doubt(&finding));
		EXPECT_STREQ(cases[i].text, text);
	}
}

TEST(a_finding_must_repeat)
{
	struct finding finding = found(FOUND_COST, 4, 1), negative = found(FOUND_NUMBER, -3, 0);

	finding.values[ODD_TIMINGS][1] = 1.1;
	EXPECT_EQ(NULL, finding_doubt(&finding));
	finding.values[ODD_TIMINGS][1] = 1.5;
	EXPECT_NE(NULL, finding_doubt(&finding));
	finding.values[ODD_TIMINGS][1] = NAN;
	EXPECT_NE(NULL, finding_doubt(&finding));
	EXPECT_NE(NULL, finding_doubt(&negative));
}

TEST_HARNESS_MAIN
