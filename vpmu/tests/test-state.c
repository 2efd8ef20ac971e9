// SPDX-License-Identifier: MIT
/* Saved state. Run from the top of the source tree, where the stored blobs are found. */
#include <kselftest_harness.h>
#include <vpmu/quirk.h>

#include "blob.h"

/* Counter 0 has overflowed and runs on; its interrupt is 7 instructions away. */
static void start_busy(struct rig *rig, const struct vpmu_model *model)
{
	rig_start(rig, model);
	vpmu_enable_quirk(rig->pmu, "skid=30", NULL);
	wrmsr(rig, counter_msr(rig), -100);
	vpmu_host_write(rig->pmu, VPMU_SPACE_MSR, counter_msr(rig) + 1, 0x180000000);
	wrmsr(rig, select_msr(rig), 0xc0 | USR | INT | EN);
	retire(rig, USER, VPMU_EVENT_INSTRUCTIONS, 123);
}

static void name_stored_blob(char *path, size_t size, const struct vpmu_model *model, int format)
{
	snprintf(path, size, "vpmu/tests/states/%s.%d", vpmu_model_info(model)->name, format);
}

static struct blob stored_blob(const struct vpmu_model *model, int format)
{
	char path[100];

	name_stored_blob(path, sizeof(path), model, format);
	return read_blob(path);
}

/* For a new model: with STORE_STATES set, its file is made. None is ever replaced. */
static void store_blob_if_asked(const struct vpmu_model *model, const struct rig *busy)
{
	struct blob blob = save(busy);
	char path[100];
	FILE *file;

	name_stored_blob(path, sizeof(path), model, 1);
	file = getenv("STORE_STATES") ? fopen(path, "wx") : NULL;
	if (file)
		require(fwrite(blob.bytes, blob.size, 1, file) == 1 && !fclose(file), "store", 0);
}

/* Those files are what released versions wrote after start_busy(). Never change one. */
TEST(stored_blobs_still_load)
{
	for_each_x86_model(model)
	{
		struct snapshot wanted, got;
		struct rig rig, busy;
		struct blob blob;

		rig_start(&rig, model);
		start_busy(&busy, model);
		store_blob_if_asked(model, &busy);
		blob = stored_blob(model, 1);
		ASSERT_TRUE(vpmu_load(rig.pmu, blob.bytes, blob.size, NULL));
		wanted = take_snapshot(&busy);
		got = take_snapshot(&rig);
		EXPECT_TRUE(same_snapshot(&wanted, &got));

		EXPECT_EQ(23, rdmsr(&rig, counter_msr(&rig)));
		EXPECT_EQ(0x180000000, rdmsr(&rig, counter_msr(&rig) + 1));
		retire(&rig, USER, VPMU_EVENT_INSTRUCTIONS, 6);
		EXPECT_EQ(0, rig.interrupts);
		retire(&rig, USER, VPMU_EVENT_INSTRUCTIONS, 1);
		EXPECT_EQ(1, rig.interrupts);
		EXPECT_EQ(30, rdmsr(&rig, counter_msr(&rig)));
		rig_stop(&rig);
		rig_stop(&busy);
	}
}

TEST(the_blob_is_as_the_manual_describes_it)
{
	/* clang-format off */
	struct blob wanted = { .size = 188, .bytes = {
		'v', 'p', 'm', 'u', 's', 't', 'a', 't', 1, 0, 0, 0, 188, 0, 0, 0, 'k', '8',
		[32] = 4, [36] = 4,
		[44] = 0x00, 0x00, 0x01, 0xc0, 0xc0, 0x00, 0x51,
		[60] = 0x01, 0x00, 0x01, 0xc0,
		[76] = 0x02, 0x00, 0x01, 0xc0,
		[92] = 0x03, 0x00, 0x01, 0xc0,
		[104] = 23, [112] = 256 - 23, 0xff, 0xff, 0xff, 0xff, 0xff, [120] = 7,
		[127] = 0x80, 0x01, [135] = 0x80, 0xfe, 0xff,
		[158] = 1,
		[178] = 1,
	} }, got;
	/* clang-format on */
	struct rig rig;

	seal(&wanted);
	start_busy(&rig, vpmu_model_find("k8"));
	got = save(&rig);
	ASSERT_EQ(wanted.size, got.size);
	for (size_t i = 0; i < got.size; i++)
		ASSERT_EQ(wanted.bytes[i], got.bytes[i]);
	rig_stop(&rig);
}

TEST(a_small_buffer_is_left_alone)
{
	uint8_t byte = 0x55;
	struct rig rig;

	rig_start(&rig, vpmu_model_find("k8"));
	EXPECT_EQ(188, vpmu_save(rig.pmu, &byte, 1));
	EXPECT_EQ(0x55, byte);
	rig_stop(&rig);
}

static void start_with_quirks(struct rig *rig, const struct vpmu_model *model, int variant)
{
	rig_start(rig, model);
	if (variant & 1)
		vpmu_enable_quirk(rig->pmu, "late-nmi", NULL);
	if (variant & 2)
		vpmu_enable_quirk(rig->pmu, "negative-write-storm", NULL);
}

TEST(moving_to_another_pmu_at_every_step_changes_nothing)
{
	for_each_x86_model(model)
	{
		for (int variant = 0; variant < 8; variant++) {
			uint64_t seed = variant, interrupts = 0;
			struct rig still, hosts[2];

			start_with_quirks(&still, model, variant);
			start_with_quirks(&hosts[0], model, variant);
			start_with_quirks(&hosts[1], model, variant);
			for (int step = 0; step < 600; step++) {
				struct rig *from = &hosts[step % 2], *to = &hosts[!(step % 2)];
				uint64_t same_seed = seed, before = from->interrupts;
				struct snapshot wanted, got;
				struct blob blob;

				random_step(&still, &seed);
				random_step(from, &same_seed);
				interrupts += from->interrupts - before;
				blob = save(from);
				ASSERT_TRUE(vpmu_load(to->pmu, blob.bytes, blob.size, NULL));
				wanted = take_snapshot(&still);
				got = take_snapshot(to);
				ASSERT_TRUE(same_snapshot(&wanted, &got));
				ASSERT_EQ(still.interrupts, interrupts);
			}
			EXPECT_EQ(still.interrupts, hosts[0].interrupts + hosts[1].interrupts);
			rig_stop(&still);
			rig_stop(&hosts[0]);
			rig_stop(&hosts[1]);
		}
	}
}

/* Whether a busy PMU refuses the blob, for that reason, and is afterwards as it was. */
static bool refuses(const char *model, const struct blob *blob, const char *reason)
{
	uint8_t *exact = memcpy(malloc(blob->size + !blob->size), blob->bytes, blob->size);
	struct vpmu_error error = { "" };
	struct blob before, after;
	struct rig rig;
	bool loaded;

	start_busy(&rig, vpmu_model_find(model));
	retire(&rig, USER, VPMU_EVENT_INSTRUCTIONS, 2);
	before = save(&rig);
	loaded = vpmu_load(rig.pmu, exact, blob->size, &error);
	after = save(&rig);
	retire(&rig, USER, VPMU_EVENT_INSTRUCTIONS, 5);
	rig_stop(&rig);
	free(exact);
	if (!strstr(error.message, reason))
		printf("# the reason was: %s\n", error.message);
	return !loaded && strstr(error.message, reason) && same_blob(&before, &after) &&
	       rig.interrupts == 1;
}

TEST(every_truncation_is_refused)
{
	struct blob blob = stored_blob(vpmu_model_find("skylake"), 1);

	ASSERT_GT(blob.size, 0);
	while (blob.size--)
		ASSERT_TRUE(refuses("skylake", &blob, "truncated"));
}

TEST(every_flipped_bit_is_refused)
{
	struct blob blob = stored_blob(vpmu_model_find("zen4"), 1);

	ASSERT_GT(blob.size, 0);
	for (size_t bit = 0; bit < 8 * blob.size; bit++) {
		size_t byte = bit / 8;
		/* A larger size cannot be told from a truncation. */
		const char *reason = byte < 8	   ? "not a saved" :
				     byte / 4 == 3 ? " bytes" :
						     "corrupt";

		blob.bytes[byte] ^= 1 << bit % 8;
		ASSERT_TRUE(refuses("zen4", &blob, reason));
		blob.bytes[byte] ^= 1 << bit % 8;
	}
	blob.size++;
	EXPECT_TRUE(refuses("zen4", &blob, "corrupt"));
}

TEST(another_models_state_is_refused)
{
	struct blob blob = stored_blob(vpmu_model_find("haswell"), 1);

	EXPECT_TRUE(refuses("skylake", &blob, "another model: haswell, not skylake"));
}

/* Before there was a broadwell, its CPUs had a haswell. */
TEST(broadwell_loads_the_state_of_a_haswell)
{
	struct blob blob = stored_blob(vpmu_model_find("haswell"), 1);
	struct rig rig;

	rig_start(&rig, vpmu_model_find("broadwell"));
	ASSERT_TRUE(vpmu_load(rig.pmu, blob.bytes, blob.size, NULL));
	EXPECT_EQ(23, rdmsr(&rig, PMC0));
	blob = save(&rig);
	EXPECT_TRUE(refuses("haswell", &blob, "another model: broadwell, not haswell"));
	rig_stop(&rig);
}

/* Before there was a sapphirerapids, its CPUs had an icelake with three fixed counters. */
TEST(sapphirerapids_loads_the_state_of_an_icelake)
{
	struct blob blob = stored_blob(vpmu_model_find("icelake"), 1);
	struct rig rigs[2];

	rig_start(&rigs[0], vpmu_model_find("sapphirerapids"));
	rig_start_flat(&rigs[1], rigs[0].model);
	for (struct rig *rig = rigs; rig < rigs + 2; rig++) {
		ASSERT_TRUE(vpmu_load(rig->pmu, blob.bytes, blob.size, NULL));
		retire(rig, USER, VPMU_EVENT_INSTRUCTIONS, 7);
		EXPECT_EQ(30, rdmsr(rig, PMC0));
		EXPECT_EQ(1, rig->interrupts);
		rig_stop(rig);
	}
}

/* Sapphire Rapids has eight metrics for Ice Lake's four, and not its LBR registers. */
TEST(sapphirerapids_says_what_it_lacks_of_a_later_icelake)
{
	struct rig timed, flat;
	struct blob blob;

	rig_start(&timed, vpmu_model_find("icelake"));
	blob = save(&timed);
	EXPECT_TRUE(refuses("sapphirerapids", &blob,
			    "of icelake, with a set of counters that sapphirerapids lacks"));
	rig_start_flat(&flat, timed.model);
	blob = save(&flat);
	EXPECT_TRUE(refuses("sapphirerapids", &blob,
			    "of icelake, with registers that sapphirerapids lacks"));
	rig_stop(&timed);
	rig_stop(&flat);
}

TEST(a_well_sealed_blob_must_still_make_sense)
{
	/* Offsets in core2's blob: six controls from 40, five counters from 136. */
	static const struct {
		size_t offset;
		uint8_t byte;
		const char *reason;
	} edits[] = {
		{ 8, 2, "newer" },
		{ 16, '\033', "another model: ?ore2" },
		{ 32, 7, "do not fit" },
		{ 36, 4, "do not fit" },
		{ 44, 0x88, "register 0x188" },
		{ 52, 1, "reserved bits of IA32_PERFEVTSEL" },
		{ 136 + 5, 1, "counter 0 is out of range" },
		{ 136 + 8, 0xff, "counter 0 is out of range" },
		{ 216 + 13, 0, "counter 4 is out of range" },
		{ 216 + 19, 1, "counter 4 is out of range" },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(edits); i++) {
		struct blob blob = stored_blob(vpmu_model_find("core2"), 1);

		blob.bytes[edits[i].offset] = edits[i].byte;
		seal(&blob);
		EXPECT_TRUE(refuses("core2", &blob, edits[i].reason));
	}
}

TEST_HARNESS_MAIN
