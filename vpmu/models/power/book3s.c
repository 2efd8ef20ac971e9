// SPDX-License-Identifier: MIT
/* The Book3S PMU as a guest sees it, which is never in hypervisor state. */
#include "core/counter.h"
#include "core/patterns.h"
#include "models/power/book3s.h"

#define MMCR0_FC BIT(31)
#define MMCR0_FCS BIT(30)
#define MMCR0_FCP BIT(29)
#define MMCR0_FCM1 BIT(28)
#define MMCR0_FCM0 BIT(27)
#define MMCR0_PMAE BIT(26)
#define MMCR0_EBE BIT(20)
#define MMCR0_PMCC_SHIFT 18
#define MMCR0_PMC1CE BIT(15)
#define MMCR0_PMCJCE BIT(14)
#define MMCR0_TRIGGER BIT(13)
#define MMCR0_FCPC BIT(12)
#define MMCR0_PMCCEXT BIT(9)
#define MMCR0_C56RUN BIT(8)
#define MMCR0_FC14 BIT(5)
#define MMCR0_FC56 BIT(4)
#define MMCR0_FCWAIT BIT(1)
#define MMCR0_USER (MMCR0_FC | MMCR0_PMAE | MMCR0_PMAO)

/* Within the nine bits that MMCR2 has for each counter. */
#define FREEZE_S BIT(8)
#define FREEZE_P BIT(7)
#define FREEZE_M1 BIT(5)
#define FREEZE_M0 BIT(4)
#define FREEZE_WAIT BIT(3)
#define MMCR2_USER UINT64_C(0x4020100804020000)

#define CTRL_RUN BIT(0)
#define MSR_PMM BIT(2)

enum pmcc {
	PMCC_READ_ONLY,
	PMCC_UNAVAILABLE,
	PMCC_ALL_SIX,
	PMCC_FIRST_FOUR,
};

#define PROGRAMMABLE 4
#define PMC5_CODE 0x500fa
#define PMC6_CODE 0x600f4
#define RUN_CYCLES_CODE 0x200f4
#define RUN_INSTRUCTIONS_CODE 0x400fa
/* POWER10's event for reloads of L1. MMCR3 says which cache, and from where. */
#define RELOADS_CODE 0xc040
#define CODE_MMCR3_SHIFT 45
#define CODE_PMC (UINT64_C(0xf) << POWER_PMC_SHIFT)

static uint64_t all_bits(const struct vpmu_model *model)
{
	(void)model;
	return UINT64_MAX;
}

static uint64_t mmcr0_bits(const struct vpmu_model *model)
{
	return UINT32_MAX & ~bits_if(!model_has(model, POWER_ISA_310), MMCR0_PMCCEXT);
}

static uint64_t ctrl_bits(const struct vpmu_model *model)
{
	(void)model;
	return CTRL_RUN;
}

static uint64_t msr_bits(const struct vpmu_model *model)
{
	(void)model;
	return MSR_PMM;
}

/* clang-format off */
static const struct vpmu_field mmcr0_fields[] = {
	{ "fc", 31, 1 }, { "fcs", 30, 1 }, { "fcp", 29, 1 }, { "fcm1", 28, 1 }, { "fcm0", 27, 1 },
	{ "pmae", 26, 1 }, { "fcece", 25, 1 }, { "tbee", 22, 1 }, { "bhrba", 21, 1 },
	{ "ebe", 20, 1 }, { "pmcc", 18, 2 }, { "pmc1ce", 15, 1 }, { "pmcjce", 14, 1 },
	{ "trigger", 13, 1 }, { "fcpc", 12, 1 }, { "pmccext", 9, 1 }, { "c56run", 8, 1 },
	{ "pmao", 7, 1 }, { "fc14", 5, 1 }, { "fc56", 4, 1 }, { "fcwait", 1, 1 }, { "fch", 0, 1 },
	{ 0 },
};

static const struct vpmu_field mmcr1_fields[] = {
	{ "unit1", 60, 4 }, { "unit2", 56, 4 }, { "unit3", 52, 4 }, { "unit4", 48, 4 },
	{ "combine", 32, 8 }, { "sel1", 24, 8 }, { "sel2", 16, 8 }, { "sel3", 8, 8 },
	{ "sel4", 0, 8 }, { 0 },
};

#define FREEZE_FIELDS(n) \
	{ "fc" #n "s", 72 - 9 * (n), 1 }, { "fc" #n "p", 71 - 9 * (n), 1 }, \
	{ "fc" #n "m1", 69 - 9 * (n), 1 }, { "fc" #n "m0", 68 - 9 * (n), 1 }, \
	{ "fc" #n "wait", 67 - 9 * (n), 1 }, { "fc" #n "h", 66 - 9 * (n), 1 }

static const struct vpmu_field mmcr2_fields[] = {
	FREEZE_FIELDS(1), FREEZE_FIELDS(2), FREEZE_FIELDS(3), FREEZE_FIELDS(4), FREEZE_FIELDS(5),
	FREEZE_FIELDS(6), { 0 },
};

static const struct vpmu_field sier_fields[] = {
	{ "sipr", 25, 1 }, { "sihv", 24, 1 }, { "siar-valid", 22, 1 }, { "sdar-valid", 21, 1 }, { 0 },
};

static const struct vpmu_field ctrl_fields[] = { { "run", 0, 1 }, { 0 } };
static const struct vpmu_field msr_fields[] = { { "pmm", 2, 1 }, { 0 } };

#define SPR(number, name, text, ...) { name, text, VPMU_SPACE_SPR, number, __VA_ARGS__ }
#define ALIAS(number, name, ...) SPR((number) - 16, "U" name, name " in problem state", __VA_ARGS__)

/* Each of these makes two rows. A user may write to the first two kinds, if PMCC says so. */
#define PMC(n, text) \
	{ SPR(786 + (n), "PMC" #n, text, .stride = 0), .storage = STORAGE_COUNTER, .slot = (n) - 1 }, \
	{ ALIAS(786 + (n), "PMC" #n, .stride = 0), .storage = STORAGE_COUNTER, .slot = (n) - 1 }
#define GROUP_A(number, name, text, layout, bits, user_bits) \
	{ SPR(number, #name, text, .fields = (layout)), .slot = POWER_##name, .valid_bits = (bits) }, \
	{ ALIAS(number, #name, .fields = (layout)), .slot = POWER_##name, .valid_bits = (bits), \
	  .hidden_bits = ~(user_bits) }
#define GROUP_B(number, name, text, layout, features) \
	{ SPR(number, #name, text, .fields = (layout)), .needs = (features), .slot = POWER_##name, \
	  .valid_bits = all_bits }, \
	{ ALIAS(number, #name, .read_only = true, .fields = (layout)), .needs = (features), \
	  .slot = POWER_##name, .write = WRITE_FAULTS, .valid_bits = all_bits }

static const struct reg regs[] = {
	GROUP_A(795, MMCR0, "Freezing, conditions and alerts", mmcr0_fields, mmcr0_bits, MMCR0_USER),
	GROUP_B(798, MMCR1, "The events of PMC1 to PMC4", mmcr1_fields, 0),
	GROUP_A(785, MMCR2, "Freezing, for each counter", mmcr2_fields, all_bits, MMCR2_USER),
	GROUP_B(754, MMCR3, "The sources of reloads that each PMC counts", NULL, POWER_ISA_310),
	GROUP_A(786, MMCRA, "Marks instructions, for events that are absent here", NULL, all_bits,
		UINT64_MAX),
	PMC(1, "Counter"), PMC(2, "Counter"), PMC(3, "Counter"), PMC(4, "Counter"),
	PMC(5, "Instructions"), PMC(6, "Cycles"),
	GROUP_B(796, SIAR, "The instruction at the last alert", NULL, 0),
	GROUP_B(797, SDAR, "A data address; no alert sets it", NULL, 0),
	GROUP_B(784, SIER, "The privilege at the last alert", sier_fields, 0),
	GROUP_B(752, SIER2, "No alert sets it", NULL, POWER_ISA_310),
	GROUP_B(753, SIER3, "No alert sets it", NULL, POWER_ISA_310),
	{ SPR(152, "CTRL", "The run latch", .fields = ctrl_fields),
	  .slot = POWER_CTRL, .valid_bits = ctrl_bits },
	{ SPR(VPMU_POWER_SPR_MSR, "MSR", "The machine state register's mark", .fields = msr_fields),
	  .slot = POWER_MSR, .valid_bits = msr_bits },
};
/* clang-format on */

/* An SPR that the CPU lacks has the CPU's own rules. */
static bool power_reserves(enum vpmu_space space, uint32_t address)
{
	(void)space;
	(void)address;
	return false;
}

static void power_reset(struct vpmu *pmu)
{
	pmu->controls[POWER_MMCR0] = MMCR0_FC;
}

static enum pmcc pmcc_of(const struct vpmu *pmu)
{
	return pmu->controls[POWER_MMCR0] >> MMCR0_PMCC_SHIFT & 3;
}

static bool has_condition(const struct vpmu *pmu, unsigned int counter)
{
	return (pmu->controls[POWER_MMCR0] & (counter ? MMCR0_PMCJCE : MMCR0_PMC1CE)) &&
	       (counter < PROGRAMMABLE || pmcc_of(pmu) != PMCC_FIRST_FOUR);
}

/* 0 if none is selected. */
static uint64_t selected_code(const struct vpmu *pmu, unsigned int counter)
{
	const struct vpmu_model *model = pmu->config.model;
	uint64_t mmcr1 = pmu->controls[POWER_MMCR1], code;

	if (counter >= PROGRAMMABLE)
		return counter == PROGRAMMABLE ? PMC5_CODE : PMC6_CODE;
	code = mmcr1 >> (24 - 8 * counter) & 0xff;
	/* Linux turns a PMC off by its selector alone, and leaves the event's other fields. */
	if (!code)
		return 0;
	code |= (mmcr1 >> (60 - 4 * counter) & 0xf) << 12;
	if (model_has(model, POWER_ISA_300))
		code |= (mmcr1 >> (38 - 2 * counter) & 3) << 10;
	else
		code |= (mmcr1 >> (35 - counter) & 1) << 11;
	if (code == RELOADS_CODE)
		code |= (pmu->controls[POWER_MMCR3] >> (49 - 15 * counter) & 0x7fff)
			<< CODE_MMCR3_SHIFT;
	if (model_find_event(model, code))
		return code;
	return code | (counter + 1) << POWER_PMC_SHIFT;
}

/* The inverse of selected_code(). A code that names no PMC counts on any. */
static void add_selection(const struct pattern_sink *sink, uint64_t code, struct vpmu_sum sum)
{
	uint64_t mask = 0xf0ff | (model_has(sink->model, POWER_ISA_300) ? 0xc00 : 0x800);

	if ((code & mask) == RELOADS_CODE)
		mask |= UINT64_C(0x7fff) << CODE_MMCR3_SHIFT;
	patterns_add(sink, code, mask | bits_if(code & CODE_PMC, CODE_PMC), sum);
}

static void power_list_patterns(const struct pattern_sink *sink)
{
	patterns_of_rows(sink, add_selection);
}

static bool needs_run_latch(uint64_t mmcr0, uint64_t code)
{
	if (code == PMC5_CODE || code == PMC6_CODE)
		return !(mmcr0 & MMCR0_C56RUN);
	return code == RUN_CYCLES_CODE || code == RUN_INSTRUCTIONS_CODE;
}

/* The counter's own bits of MMCR2, and those of MMCR0 that do the same for all. */
static uint64_t freezes_of(const struct vpmu *pmu, unsigned int counter)
{
	uint64_t mmcr0 = pmu->controls[POWER_MMCR0];

	return pmu->controls[POWER_MMCR2] >> (55 - 9 * counter) |
	       bits_if(mmcr0 & MMCR0_FCS, FREEZE_S) |
	       bits_if(!(mmcr0 & MMCR0_FCP) != !(mmcr0 & MMCR0_FCPC), FREEZE_P) |
	       bits_if(mmcr0 & MMCR0_FCM1, FREEZE_M1) | bits_if(mmcr0 & MMCR0_FCM0, FREEZE_M0) |
	       bits_if(mmcr0 & MMCR0_FCWAIT, FREEZE_WAIT);
}

static struct counter_setup power_setup(const struct vpmu *pmu, unsigned int counter)
{
	uint64_t mmcr0 = pmu->controls[POWER_MMCR0], code = selected_code(pmu, counter);
	uint64_t freezes = freezes_of(pmu, counter);
	uint64_t stops = MMCR0_FC | (counter < PROGRAMMABLE ? MMCR0_FC14 : MMCR0_FC56);
	bool marked = pmu->controls[POWER_MSR], waiting = !pmu->controls[POWER_CTRL];

	return (struct counter_setup){
		.code = code,
		.filter = (freezes & FREEZE_P ? 0 : VPMU_IN_USER) |
			  (freezes & FREEZE_S ? 0 : VPMU_IN_KERNEL) | VPMU_ANY_NESTING |
			  VPMU_ANY_ACTIVITY,
		/* Linux leaves its events selected, and open channels would slow an idle PMU. */
		.enabled = code && !(mmcr0 & stops),
		.held = (counter && (mmcr0 & MMCR0_TRIGGER)) ||
			(freezes & (marked ? FREEZE_M1 : FREEZE_M0)) ||
			(waiting && ((freezes & FREEZE_WAIT) || needs_run_latch(mmcr0, code))),
		.interrupts = (mmcr0 & MMCR0_PMAE) && has_condition(pmu, counter),
	};
}

static void power_overflow(struct vpmu *pmu, uint32_t counters, bool interrupting)
{
	uint64_t *mmcr0 = &pmu->controls[POWER_MMCR0];
	bool condition = false;

	for_each_bit(counter, counters)
		condition |= has_condition(pmu, counter);
	if (condition || (counters & BIT(0)))
		*mmcr0 &= ~MMCR0_TRIGGER;
	if (condition && (*mmcr0 & MMCR0_FCECE))
		*mmcr0 |= MMCR0_FC;
	if (interrupting)
		*mmcr0 = (*mmcr0 & ~MMCR0_PMAE) | MMCR0_PMAO;
}

static bool power_flagged(const struct vpmu *pmu, unsigned int counter)
{
	return (pmu->controls[POWER_MMCR0] & MMCR0_PMAO) && counter_is_negative(pmu, counter);
}

const struct family power_family = {
	.regs = regs,
	.reg_count = ARRAY_SIZE(regs),
	.drops_reserved_bits = true,
	.overflows_while_negative = true,
	.list_patterns = power_list_patterns,
	.reserves = power_reserves,
	.reset = power_reset,
	.setup = power_setup,
	.overflow = power_overflow,
	.flagged = power_flagged,
};

enum vpmu_power_verdict vpmu_power_judge_access(const struct vpmu *pmu, uint32_t spr, bool write)
{
	const struct reg *row = model_find_reg(pmu->config.model, VPMU_SPACE_SPR, spr).row;
	enum pmcc pmcc = pmcc_of(pmu);

	if (!row || (write && row->info.read_only))
		return VPMU_POWER_ILLEGAL;
	if (pmcc == PMCC_UNAVAILABLE)
		return VPMU_POWER_UNAVAILABLE;
	if (pmcc == PMCC_READ_ONLY) {
		if (row->info.read_only && (pmu->controls[POWER_MMCR0] & MMCR0_PMCCEXT))
			return VPMU_POWER_UNAVAILABLE;
		return write ? VPMU_POWER_ILLEGAL : VPMU_POWER_ALLOWED;
	}
	if (row->storage == STORAGE_COUNTER ? pmcc == PMCC_FIRST_FOUR && row->slot >= PROGRAMMABLE :
					      row->slot == POWER_MMCR1)
		return VPMU_POWER_UNAVAILABLE;
	return VPMU_POWER_ALLOWED;
}

enum vpmu_power_alert vpmu_power_pending_alert(const struct vpmu *pmu)
{
	uint64_t mmcr0 = pmu->controls[POWER_MMCR0];

	if (!(mmcr0 & MMCR0_PMAO) || interrupt_is_withheld(pmu))
		return VPMU_POWER_NO_ALERT;
	return mmcr0 & MMCR0_EBE ? VPMU_POWER_EVENT_BASED_BRANCH : VPMU_POWER_INTERRUPT;
}
