// SPDX-License-Identifier: MIT
/* What each register holds, and who may read and write it. */
#include "program.h"
#include "test.h"

#define EVERY_BIT UINT64_MAX
#define MMCR0_USER_BITS (MMCR0_FC | MMCR0_PMAE | MMCR0_PMAO)
#define MMCR2_USER_BITS 0x4020100804020000UL
#define MMCR0_KNOWN 0xfe1ce1b3UL

static const struct pmu_register {
	const char *name;
	unsigned int spr;
	char group; /* A: PMCC can let a user write it */
	uint64_t bits; /* that must hold a value; any of the others may be reserved */
	uint64_t user_bits;
	unsigned int since;
} registers[] = {
	{ "PMC1", PMC(1), 'A', UINT32_MAX, EVERY_BIT, 8 },
	{ "PMC2", PMC(2), 'A', UINT32_MAX, EVERY_BIT, 8 },
	{ "PMC3", PMC(3), 'A', UINT32_MAX, EVERY_BIT, 8 },
	{ "PMC4", PMC(4), 'A', UINT32_MAX, EVERY_BIT, 8 },
	{ "PMC5", PMC(5), 'A', UINT32_MAX, EVERY_BIT, 8 },
	{ "PMC6", PMC(6), 'A', UINT32_MAX, EVERY_BIT, 8 },
	{ "MMCR2", MMCR2, 'A', 0xde6f379bcde6f000, MMCR2_USER_BITS, 8 },
	{ "MMCRA", MMCRA, 'A', 0x00000c00c007ff77, EVERY_BIT, 8 },
	{ "MMCR1", MMCR1, 'B', 0xffffc00fffffffff, EVERY_BIT, 8 },
	{ "SIAR", SIAR, 'B', ~3UL, EVERY_BIT, 8 },
	{ "SDAR", SDAR, 'B', EVERY_BIT, EVERY_BIT, 8 },
	{ "SIER", SIER, 'B', 0x3600000, EVERY_BIT, 8 },
	{ "MMCR3", MMCR3, 'B', 0x7fff << 4, EVERY_BIT, 10 },
	{ "SIER2", SIER2, 'B', UINT32_MAX, EVERY_BIT, 10 },
	{ "SIER3", SIER3, 'B', UINT32_MAX, EVERY_BIT, 10 },
};

static const struct pmu_register mmcr0_register = { "MMCR0", MMCR0, 'A', 0, MMCR0_USER_BITS, 8 };

#define for_each_register(reg)                                   \
	for (const struct pmu_register *(reg) = registers;       \
	     (reg) < registers + ARRAY_SIZE(registers); (reg)++) \
		if ((reg)->since <= generation)

GUEST_TEST(each_bit_holds_its_value)
{
	for_each_register(reg) {
		for (uint64_t bit = 1; bit; bit <<= 1) {
			mtspr(reg->spr, bit & reg->bits);
			expect_eq(mfspr(reg->spr), bit & reg->bits, "%s", reg->name);
		}
	}
	for (uint64_t bit = 1; bit; bit <<= 1) {
		uint64_t value = MMCR0_FC | (bit & MMCR0_KNOWN);

		pmu_clear();
		mtspr(MMCR0, value);
		expect_eq(mfspr(MMCR0), value, "MMCR0");
	}
}

GUEST_TEST(a_counter_takes_the_low_word_and_does_not_extend_its_sign)
{
	for_each_pmc(pmc) {
		mtspr(PMC(pmc), 0x1234567887654321);
		expect_eq(mfspr(PMC(pmc)), 0x87654321, "PMC%u", pmc);
	}
}

/* Different for each register. */
static uint64_t pattern(const struct pmu_register *reg)
{
	return reg->spr * 0x9e3779b97f4a7c15 & reg->bits;
}

GUEST_TEST(registers_are_separate_and_a_supervisor_reads_all_of_each_alias)
{
	mtspr(MMCR0, MMCR0_FC | MMCR0_FCS);
	for_each_register(reg)
		mtspr(reg->spr, pattern(reg));
	for_each_register(reg) {
		expect_eq(mfspr(reg->spr), pattern(reg), "%s", reg->name);
		expect_eq(mfspr(USER_ALIAS(reg->spr)), pattern(reg), "the alias of %s", reg->name);
	}
	expect_eq(mfspr(USER_ALIAS(MMCR0)), MMCR0_FC | MMCR0_FCS, "the alias of MMCR0");
}

static struct access {
	unsigned int spr;
	bool write;
	uint64_t value;
	struct trap_frame fault;
} access;

static uint64_t make_access(uint64_t unused)
{
	access.fault = access.write ? try_mtspr(access.spr, access.value) :
				      try_mfspr(access.spr, &access.value);
	return unused;
}

static struct access user_access(unsigned int spr, bool write, uint64_t value)
{
	access = (struct access){ .spr = spr, .write = write, .value = value };
	mtspr(SPR_FSCR, FSCR_EBB);
	run_in_problem_state(make_access, 0);
	return access;
}

/* The hypervisor turns an emulation assistance interrupt into a program interrupt. */
static unsigned int expected_vector(const struct pmu_register *reg, bool write, unsigned int pmcc,
				    bool extended)
{
	if (write && (reg->group == 'B' || pmcc == 0))
		return VECTOR_PROGRAM;
	if (pmcc == 1 || (pmcc == 0 && extended && reg->group == 'B') ||
	    (pmcc >= 2 && reg->spr == MMCR1) ||
	    (pmcc == 3 && (reg->spr == PMC(5) || reg->spr == PMC(6))))
		return VECTOR_FACILITY_UNAVAILABLE;
	return NO_FAULT;
}

static void check_alias(const struct pmu_register *reg, bool write, unsigned int pmcc,
			bool extended)
{
	uint64_t mmcr0 = MMCR0_FC | MMCR0_FCM1 | MMCR0_PMCC(pmcc) | (extended ? MMCR0_PMCCEXT : 0);
	uint64_t before = reg->spr == MMCR0 ? mmcr0 : pattern(reg), after = before;
	uint64_t written =
		reg->spr == MMCR0 ? (~mmcr0 & ~MMCR0_PMAO) | MMCR0_FC : ~before & reg->bits;
	unsigned int vector = expected_vector(reg, write, pmcc, extended);
	const char *verb = write ? "write" : "read";
	struct access made;

	pmu_clear();
	mtspr(MMCR0, mmcr0);
	mtspr(reg->spr, before);
	made = user_access(USER_ALIAS(reg->spr), write, written);
	expect_eq(made.fault.vector, vector, "%s %s with MMCR0 %#lx: interrupt", verb, reg->name,
		  mmcr0);
	if (vector == VECTOR_FACILITY_UNAVAILABLE)
		expect_eq(mfspr(SPR_FSCR) >> FSCR_CAUSE_SHIFT, FSCR_CAUSE_PMU,
			  "%s %s with MMCR0 %#lx: cause", verb, reg->name, mmcr0);
	else if (vector == NO_FAULT && write)
		after = (before & ~reg->user_bits) | (written & reg->user_bits);
	else if (vector == NO_FAULT)
		expect_eq(made.value, before & reg->user_bits, "read %s with MMCR0 %#lx", reg->name,
			  mmcr0);
	expect_eq(mfspr(reg->spr), after, "%s after a user's %s with MMCR0 %#lx", reg->name, verb,
		  mmcr0);
}

static void check_aliases(bool extended)
{
	for (unsigned int pmcc = 0; pmcc < 4; pmcc++) {
		for (int write = 0; write < 2; write++) {
			for_each_register(reg)
				check_alias(reg, write, pmcc, extended);
			check_alias(&mmcr0_register, write, pmcc, extended);
		}
	}
}

GUEST_TEST(pmcc_rules_the_user_aliases)
{
	check_aliases(false);
}

GUEST_TEST_IF(is_power10, pmccext_withholds_group_b_when_pmcc_is_0)
{
	check_aliases(true);
}

static void check_privileged(const struct pmu_register *reg)
{
	for (int write = 0; write < 2; write++) {
		uint64_t before = mfspr(reg->spr);
		struct trap_frame fault = user_access(reg->spr, write, ~before).fault;

		expect_eq(fault.vector, VECTOR_PROGRAM, "%s, write %d: interrupt", reg->name,
			  write);
		expect_eq(fault.srr1 & SRR1_PRIVILEGED, SRR1_PRIVILEGED, "%s, write %d: cause",
			  reg->name, write);
		expect_eq(mfspr(reg->spr), before, "%s afterwards", reg->name);
	}
}

GUEST_TEST(the_privileged_numbers_stay_privileged)
{
	mtspr(MMCR0, MMCR0_FC | MMCR0_PMCC(2));
	for_each_register(reg)
		check_privileged(reg);
	check_privileged(&mmcr0_register);
}
