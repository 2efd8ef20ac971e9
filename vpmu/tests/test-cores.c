// SPDX-License-Identifier: MIT
/* A core's file, as people type it and as they get it wrong. */
#include <kselftest_harness.h>
#include <vpmu/core.h>
#include <vpmu/model.h>

#define START "format = 1\nbase = zen4\n"

static struct vpmu_core *parse(const char *text, struct vpmu_error *error)
{
	return vpmu_core_new(text, strlen(text), error);
}

static const char *value_of(const struct vpmu_core *core, const char *key)
{
	static char value[VPMU_CORE_VALUE_SIZE];
	size_t index = 0;

	while (strcmp(vpmu_core_key(index), key) != 0)
		index++;
	vpmu_core_value(core, index, value);
	return value;
}

TEST(each_built_in_core_loads_and_says_whether_it_was_checked)
{
	for (size_t i = 0; vpmu_core_name_at(i); i++) {
		const char *file = vpmu_core_file(vpmu_core_name_at(i));
		struct vpmu_error error = { "" };
		struct vpmu_core *core = parse(file, &error);

		ASSERT_STREQ("", error.message);
		EXPECT_TRUE(*vpmu_core_description(core));
		EXPECT_TRUE(strstr(file, "\nchecked = "));
		vpmu_core_free(core);
	}
	EXPECT_TRUE(vpmu_core_file("Zen5"));
	EXPECT_FALSE(vpmu_core_file(VPMU_FLAT_CORE));
}

TEST(each_x86_pmu_has_a_core_and_no_other_does)
{
	const struct vpmu_model *model;

	for (size_t i = 0; (model = vpmu_model_at(i)); i++) {
		const struct vpmu_model_info *info = vpmu_model_info(model);

		EXPECT_EQ(info->architecture == VPMU_ARCHITECTURE_X86,
			  info->core && vpmu_core_file(info->core) && info->slots);
	}
}

TEST(a_file_may_be_typed_in_many_ways)
{
	static const char *const variants[] = {
		"format=1\r\nbase=zen4\r\nl2=2M/16\r\nmultiply=4.5/0.5\r\n",
		"format=1\rbase=zen4\rl2=2M/16\rmultiply=4.5/0.5",
		"\xef\xbb\xbf# mine\n\nFORMAT = 1\nBase\t=\tZEN4 \n L2 = 2m / 16 # twice\nMultiply=4.50/.5\n\n",
		"multiply = 4.499/0.5/1\nl2 = 2048K/16\nbase = zen4\nformat = 1\n",
	};
	struct vpmu_core *clean = parse(START "l2 = 2M/16\nmultiply = 4.5/0.5\n", NULL);

	EXPECT_STREQ("2M/16", value_of(clean, "l2"));
	EXPECT_STREQ("4.5/0.5", value_of(clean, "multiply"));
	EXPECT_STREQ("6", value_of(clean, "width"));
	EXPECT_STREQ("no", vpmu_core_checked(clean));
	for (size_t i = 0; i < sizeof(variants) / sizeof(*variants); i++) {
		struct vpmu_core *core = parse(variants[i], NULL);

		EXPECT_TRUE(core && vpmu_core_equals(core, clean)) TH_LOG("variant %zu", i);
		vpmu_core_free(core);
	}
	vpmu_core_free(clean);
}

TEST(a_bad_file_is_refused_with_its_cause)
{
	static const char *const cases[][2] = {
		{ "", "it lacks the line 'format = 1'" },
		{ "format = 2\nwidgets = 3\n", "it has format '2'" },
		{ "format = 1\nwidth = 4\n", "it lacks frequency" },
		{ "format = 1\nbase = zen9\n", "line 2: no core is called 'zen9'" },
		{ START "widht = 4\n", "line 3: a core has no 'widht'" },
		{ START "\r\nwidth 4\n", "line 4: write KEY = VALUE" },
		{ START "width = 4\nWIDTH = 5\n", "line 4: line 3 has WIDTH already" },
		{ START "width = 16\n", "width must be from 1 to 15" },
		{ START "width = 4.5\n", "write width=NUMBER, a whole one" },
		{ START "width = -1\n", "write width=NUMBER" },
		{ START "width =\n", "write width=NUMBER" },
		{ START "window = 99999999999999999999999\n", "window must be from 1 to 1000" },
		{ START "frequency = 3.5 GHz\n", "write frequency=NUMBER" },
		{ START "mispredict = 15,5\n", "such as 4 or 1.5" },
		{ START "load = 4/1/2\n", "write load=LATENCY/INTERVAL," },
		{ START "multiply = 3/1/0\n", "from 1 to 255 micro-operations" },
		{ START "multiply = 1e9/1\n", "write multiply=" },
		{ START "from-memory = 99999999999/1\n", "from-memory must be from 0 to 5000" },
		{ START "l1d = 48K\n", "l1d with 8 ways must be 512 times a power of two" },
		{ START "history = 257\n", "history must be from 0 to 256" },
		{ START "description = \x1b[2J\n", "byte 38 is a control character" },
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		struct vpmu_error error = { "" };

		EXPECT_FALSE(parse(cases[i][0], &error));
		EXPECT_TRUE(strstr(error.message, cases[i][1])) TH_LOG("%s", error.message);
	}
}

TEST(a_whole_file_that_was_cut_short_is_refused)
{
	const char *file = vpmu_core_file("skylake");
	size_t last_line = (size_t)(strstr(file, "\nstring-scan") - file);

	for (size_t size = 0; size <= last_line; size++)
		ASSERT_FALSE(vpmu_core_new(file, size, NULL));
}

TEST(a_bad_change_leaves_the_core_alone)
{
	struct vpmu_core *core = parse(START, NULL), *same = parse(START, NULL);

	EXPECT_FALSE(vpmu_core_change(core, "width=2+l1d=48K", NULL));
	EXPECT_TRUE(vpmu_core_equals(core, same));
	EXPECT_TRUE(vpmu_core_change(core, "L1D=64k, divide-64=50", NULL));
	EXPECT_STREQ("64K/8", value_of(core, "l1d"));
	EXPECT_STREQ("50/10/2", value_of(core, "divide-64"));
	vpmu_core_free(core);
	vpmu_core_free(same);
}

TEST_HARNESS_MAIN
