// SPDX-License-Identifier: MIT
/* The Itanium 2's PMU: four counters and the branch trace buffer. */
#include "models/itanium/registers.h"
#include "core/pmu.h"
#include "core/sized.h"

#define PMC(n) (n)
#define PMD(n) (16 + (n))
#define PSR PMD(18)

#define PMC0_FROZEN BIT(0)
#define PMC0_BITS UINT64_C(0xf1)
#define PMC_NOT_IA64 BIT(24)
#define PMC_COUNTER_BITS UINT64_C(0x37fff7f)

/* The values with which the opcode and address qualifiers let everything count. */
#define PMC8_OPEN UINT64_MAX
#define PMC13_OPEN UINT64_C(0x2078fefefefe)
#define PMC14_OPEN UINT64_C(0xdb6)
#define PMC15_OPEN UINT64_C(0xfffffff0)

/* Marks a code whose events would be qualified in a way that no source can follow. */
#define CODE_QUALIFIED BIT(32)

#define PMC12_BITS UINT64_C(0xffcf)
#define PMC12_DETAILS BIT(7)
#define PMC12_NOT_TAKEN BIT(8)
#define PMC12_TAKEN BIT(9)
#define PMC12_ANY_PREDICTION UINT64_C(0x3c00)
#define PMC12_TYPE_SHIFT 14

#define BUFFER_ENTRIES 8
#define ENTRY_BRANCH BIT(0)
#define ENTRY_TARGET BIT(1)
#define ENTRY_SLOT_SHIFT 2
#define ENTRY_ADDRESS (~UINT64_C(0xf))
#define SLOT_NOT_TAKEN 3
#define PMD16_FULL BIT(3)

/* clang-format off */
static const struct vpmu_field status_fields[] = {
	{ "fr", 0, 1 }, { "pmd4", 4, 1 }, { "pmd5", 5, 1 }, { "pmd6", 6, 1 }, { "pmd7", 7, 1 }, { 0 },
};

static const struct vpmu_field counter_fields[] = {
	{ "plm", 0, 4 }, { "ev", 4, 1 }, { "oi", 5, 1 }, { "pm", 6, 1 }, { "es", 8, 8 },
	{ "umask", 16, 4 }, { "threshold", 20, 3 }, { "enable", 23, 1 }, { "ism", 24, 2 }, { 0 },
};

static const struct vpmu_field buffer_fields[] = {
	{ "plm", 0, 4 }, { "pm", 6, 1 }, { "ds", 7, 1 }, { "tm", 8, 2 }, { "ptm", 10, 2 },
	{ "ppm", 12, 2 }, { "brt", 14, 2 }, { 0 },
};

static const struct vpmu_field entry_fields[] = {
	{ "b", 0, 1 }, { "mp", 1, 1 }, { "slot", 2, 2 }, { "bundle", 4, 60 }, { 0 },
};

static const struct vpmu_field index_fields[] = { { "bbi", 0, 3 }, { "full", 3, 1 }, { 0 } };
static const struct vpmu_field psr_fields[] = { { "up", 2, 1 }, { "pp", 21, 1 }, { 0 } };

#define BANK(kind, first, count, text, layout) \
	{ #kind, text, VPMU_SPACE_##kind, first, .stride = 1, .fields = (layout), \
	  .first_index = (first) }, .bank = BANK_LISTED, .limit = (count)
#define CONTROLS(kind, first, count, text, layout, valid) \
	{ BANK(kind, first, count, text, layout), .slot = kind(first), .bits = (valid) }

static const struct reg regs[] = {
	CONTROLS(PMC, 0, 1, "Overflows, and the freeze flag", status_fields, PMC0_BITS),
	CONTROLS(PMC, 1, 3, "Overflows of counters that are not there", NULL, 0),
	CONTROLS(PMC, 4, 1, "Event select, and the PMU's power", counter_fields,
		 PMC_COUNTER_BITS | PMC4_POWER),
	CONTROLS(PMC, 5, 3, "Event select", counter_fields, PMC_COUNTER_BITS),
	CONTROLS(PMC, 8, 2, "Opcode match", NULL, UINT64_MAX),
	CONTROLS(PMC, 10, 2, "Address capture; stored, and does nothing", NULL, UINT64_MAX),
	CONTROLS(PMC, 12, 1, "Controls the branch trace buffer", buffer_fields, PMC12_BITS),
	CONTROLS(PMC, 13, 3, "Address ranges", NULL, UINT64_MAX),
	CONTROLS(PMD, 0, 4, "Captured address; stored, and never captured", NULL, UINT64_MAX),
	{ BANK(PMD, ITANIUM_FIRST_COUNTER, ITANIUM_COUNTERS, "Counter", NULL),
	  .storage = STORAGE_COUNTER, .read = READ_SIGN_EXTENDS },
	CONTROLS(PMD, 8, BUFFER_ENTRIES, "Branch trace buffer", entry_fields, UINT64_MAX),
	CONTROLS(PMD, 16, 1, "The buffer's next entry", index_fields, LOW_BITS(36)),
	CONTROLS(PMD, 17, 1, "Captured address; stored, and never captured", NULL, UINT64_MAX),
	{ { "PSR", "The status register's monitor bits", VPMU_SPACE_SPR, VPMU_ITANIUM_SPR_PSR,
	    .fields = psr_fields }, .slot = PSR, .bits = PSR_UP | PSR_PP },
};
/* clang-format on */

static bool itanium_reserves(enum vpmu_space space, uint32_t address)
{
	(void)address;
	return space == VPMU_SPACE_PMC || space == VPMU_SPACE_PMD;
}

static void itanium_reset(struct vpmu *pmu)
{
	pmu->controls[PMC(8)] = pmu->controls[PMC(9)] = PMC8_OPEN;
	pmu->controls[PMC(13)] = PMC13_OPEN;
	pmu->controls[PMC(14)] = PMC14_OPEN;
	pmu->controls[PMC(15)] = PMC15_OPEN;
}

static bool is_qualified(const struct vpmu *pmu)
{
	const uint64_t *controls = pmu->controls;

	return controls[PMC(8)] != PMC8_OPEN || controls[PMC(14)] != PMC14_OPEN ||
	       controls[PMC(15)] != PMC15_OPEN;
}

/* This and the next serve the counters and the buffer, whose PMCs start alike. */
static bool is_active(const struct vpmu *pmu, uint64_t pmc)
{
	const uint64_t *controls = pmu->controls;

	return (controls[PMC(4)] & PMC4_POWER) && !(controls[PMC(0)] & PMC0_FROZEN) &&
	       (controls[PSR] & (pmc & PMC_PRIVILEGED ? PSR_PP : PSR_UP));
}

static uint32_t filter_of(uint64_t pmc)
{
	return (pmc & PMC_USER ? VPMU_IN_USER : 0) | (pmc & PMC_KERNEL ? VPMU_IN_KERNEL : 0) |
	       VPMU_ANY_NESTING | VPMU_ANY_ACTIVITY;
}

/* The kinds of branch that PMC12 asks for. */
static uint64_t wanted_branches(uint64_t pmc12)
{
	static const uint64_t types[] = { IP_RELATIVE | RETURNS | INDIRECT | FAR_BRANCHES,
					  IP_RELATIVE, RETURNS, INDIRECT };

	return types[pmc12 >> PMC12_TYPE_SHIFT] & (bits_if(pmc12 & PMC12_TAKEN, ~NOT_TAKEN) |
						   bits_if(pmc12 & PMC12_NOT_TAKEN, NOT_TAKEN));
}

/* There is no predictor to ask. */
static bool can_capture(const struct vpmu *pmu)
{
	uint64_t pmc12 = pmu->controls[PMC(12)];

	return (pmc12 & (PMC12_ANY_PREDICTION | PMC12_DETAILS)) == PMC12_ANY_PREDICTION &&
	       !is_qualified(pmu);
}

static void follow_buffer(const struct vpmu *pmu, struct counter_setup *setup)
{
	uint64_t pmc12 = pmu->controls[PMC(12)], kinds = wanted_branches(pmc12);

	setup->filter &= filter_of(pmc12);
	setup->enabled = setup->enabled && kinds;
	setup->held = setup->held || !is_active(pmu, pmc12);
	if (can_capture(pmu))
		setup->events = kinds;
	else
		setup->code |= CODE_QUALIFIED;
}

static struct counter_setup itanium_setup(const struct vpmu *pmu, unsigned int counter)
{
	uint64_t pmc = pmu->controls[PMC(ITANIUM_FIRST_COUNTER + counter)];
	struct counter_setup setup = {
		.code = (pmc >> PMC_EVENT_SHIFT & CODE_EVENT) | (pmc & CODE_MODIFIERS),
		.filter = filter_of(pmc),
		.enabled = !(pmc & PMC_NOT_IA64),
		.held = !is_active(pmu, pmc),
		.interrupts = pmc & PMC_INTERRUPT,
	};

	if (setup.code == CODE_CAPTURED_BRANCHES)
		follow_buffer(pmu, &setup);
	else if (setup.code != CODE_CYCLES && is_qualified(pmu))
		setup.code |= CODE_QUALIFIED;
	return setup;
}

static void itanium_overflow(struct vpmu *pmu, uint32_t counters, bool interrupting)
{
	pmu->controls[PMC(0)] |=
		(uint64_t)counters << ITANIUM_FIRST_COUNTER | bits_if(interrupting, PMC0_FROZEN);
}

static bool itanium_flagged(const struct vpmu *pmu, unsigned int counter)
{
	return pmu->controls[PMC(0)] & BIT(ITANIUM_FIRST_COUNTER + counter);
}

static void capture(struct vpmu *pmu, uint64_t entry)
{
	uint64_t *index = &pmu->controls[PMD(16)], at = *index % BUFFER_ENTRIES;

	pmu->controls[PMD(8 + at)] = entry;
	*index = (*index - at + (at + 1) % BUFFER_ENTRIES) |
		 bits_if(at + 1 == BUFFER_ENTRIES, PMD16_FULL);
}

static void trace_branch(struct vpmu *pmu, const struct vpmu_traced_branch *branch)
{
	uint64_t pmc12 = pmu->controls[PMC(12)];
	bool taken = branch->kind != VPMU_EVENT_COND_NOT_TAKEN;

	if (!is_active(pmu, pmc12) || (filter_of(pmc12) & branch->place) != branch->place ||
	    !(wanted_branches(pmc12) & BIT(branch->kind)))
		return;
	if (!can_capture(pmu)) {
		pmu_name_absent(pmu, "branch trace by prediction, opcode or address");
		return;
	}
	capture(pmu, (branch->from & ENTRY_ADDRESS) | ENTRY_BRANCH |
			     (taken ? branch->from & 3 : SLOT_NOT_TAKEN) << ENTRY_SLOT_SHIFT);
	if (taken)
		capture(pmu, (branch->to & ENTRY_ADDRESS) | ENTRY_TARGET);
}

const struct family itanium_family = {
	.regs = regs,
	.reg_count = ARRAY_SIZE(regs),
	.drops_reserved_bits = true,
	.reserves = itanium_reserves,
	.reset = itanium_reset,
	.setup = itanium_setup,
	.overflow = itanium_overflow,
	.flagged = itanium_flagged,
};

bool vpmu_trace_branch(struct vpmu *pmu, const struct vpmu_traced_branch *branch)
{
	struct vpmu_traced_branch ours = { 0 };

	if (pmu->config.model->family != &itanium_family || !ADOPT(&ours, branch, to, NULL) ||
	    ours.kind < VPMU_EVENT_COND_TAKEN || ours.kind > VPMU_EVENT_FAR_BRANCHES ||
	    (ours.from & ~ENTRY_ADDRESS) >= SLOT_NOT_TAKEN)
		return false;
	trace_branch(pmu, &ours);
	return true;
}
