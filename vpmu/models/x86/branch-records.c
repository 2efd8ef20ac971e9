// SPDX-License-Identifier: MIT
/* Intel's two records of branches: the LBR stack, in registers, and BTS, in the debug store. */
#include "core/counter.h"
#include "core/register-file.h"
#include "models/x86/debug-store.h"
#include "models/x86/pebs.h"

/* In MSR_LBR_SELECT, all but the last keep branches out. */
#define SELECT_KERNEL BIT(0)
#define SELECT_USER BIT(1)
#define SELECT_CONDITIONAL BIT(2)
#define SELECT_DIRECT_CALLS BIT(3)
#define SELECT_INDIRECT_CALLS BIT(4)
#define SELECT_RETURNS BIT(5)
#define SELECT_INDIRECT_JUMPS BIT(6)
#define SELECT_DIRECT_JUMPS BIT(7)
#define SELECT_FAR BIT(8)
#define SELECT_CALL_STACK BIT(9)

#define LBR_MISPREDICTED BIT(63)
/* Where the source's register has the flags, two of them are for TSX. */
#define LBR_FLAGLESS_BITS 61
#define BTS_PREDICTED BIT(4)

static uint64_t select_bit(enum vpmu_event kind)
{
	switch (kind) {
	case VPMU_EVENT_COND_TAKEN:
		return SELECT_CONDITIONAL;
	case VPMU_EVENT_DIRECT_JUMPS:
		return SELECT_DIRECT_JUMPS;
	case VPMU_EVENT_INDIRECT_JUMPS:
		return SELECT_INDIRECT_JUMPS;
	case VPMU_EVENT_DIRECT_CALLS:
		return SELECT_DIRECT_CALLS;
	case VPMU_EVENT_INDIRECT_CALLS:
		return SELECT_INDIRECT_CALLS;
	case VPMU_EVENT_RETURNS:
		return SELECT_RETURNS;
	default:
		return SELECT_FAR;
	}
}

static void set_top_entry(struct vpmu *pmu, uint64_t from, uint64_t to, bool mispredicted)
{
	uint64_t *controls = pmu->controls, top = controls[INTEL_LBR_TOS];
	uint64_t flags = bits_if(mispredicted, LBR_MISPREDICTED);

	if (model_has(pmu->config.model, INTEL_V4))
		controls[INTEL_LBR_INFO0 + top] = flags;
	else
		from = (from & LOW_BITS(LBR_FLAGLESS_BITS)) | flags;
	controls[INTEL_LBR_FROM0 + top] = from;
	controls[INTEL_LBR_TO0 + top] = to;
}

static void move_top(struct vpmu *pmu, int step)
{
	pmu->controls[INTEL_LBR_TOS] += (uint64_t)step;
	pmu->controls[INTEL_LBR_TOS] &= lbr_depth(pmu->config.model) - 1;
}

static void stack_branch(struct vpmu *pmu, const struct vpmu_branch *branch, bool to_user)
{
	uint64_t select = pmu->controls[INTEL_LBR_SELECT];
	bool keeps_calls = select & SELECT_CALL_STACK;

	if (select & (select_bit(branch->kind) | (to_user ? SELECT_USER : SELECT_KERNEL)))
		return;
	if (keeps_calls && branch->kind == VPMU_EVENT_RETURNS) {
		set_top_entry(pmu, 0, 0, false);
		move_top(pmu, -1);
		return;
	}
	/* A call to the next instruction only fetches its address, and has no return. */
	if (keeps_calls && branch->kind == VPMU_EVENT_DIRECT_CALLS &&
	    branch->to == branch->from + branch->length)
		return;
	move_top(pmu, 1);
	set_top_entry(pmu, branch->from, branch->to, branch->mispredicted);
}

static bool stacks_branches(const struct vpmu *pmu)
{
	return pmu_has(pmu, INTEL_LBR) && (pmu->controls[INTEL_DEBUGCTL] & DEBUGCTL_LBR);
}

static bool stores_in(uint64_t debugctl, bool user)
{
	return (debugctl & DEBUGCTL_TR) && (debugctl & DEBUGCTL_BTS) &&
	       !(debugctl & (user ? DEBUGCTL_BTS_OFF_USER : DEBUGCTL_BTS_OFF_KERNEL));
}

static bool store_branch(struct vpmu *pmu, const struct vpmu_branch *branch)
{
	uint64_t record[] = { branch->from, branch->to,
			      bits_if(!branch->mispredicted, BTS_PREDICTED) };
	bool interrupts = pmu->controls[INTEL_DEBUGCTL] & DEBUGCTL_BTINT;
	struct ds_buffer buffer;

	return ds_open(pmu, DS_BTS, 0, &buffer) &&
	       ds_append(pmu, &buffer, record, ARRAY_SIZE(record), !interrupts) && interrupts &&
	       ds_at_threshold(&buffer);
}

bool vpmu_record_branch(struct vpmu *pmu, const struct vpmu_branch *branch, bool from_user,
			bool to_user)
{
	uint64_t debugctl = pmu->controls[INTEL_DEBUGCTL];

	if (!pmu_records(pmu) || branch->kind == VPMU_EVENT_COND_NOT_TAKEN)
		return false;
	if (stacks_branches(pmu) && !(pmu->controls[INTEL_STATUS] & STATUS_LBRS_FROZEN))
		stack_branch(pmu, branch, to_user);
	return (stores_in(debugctl, from_user) || stores_in(debugctl, to_user)) &&
	       store_branch(pmu, branch);
}

void vpmu_raise_bts_interrupt(struct vpmu *pmu)
{
	if (!pmu_records(pmu))
		return;
	pmu_enter(pmu);
	pmu->config.model->family->overflow(pmu, 0, true);
	counters_follow_controls(pmu);
	pmu->interrupts_owed++;
	counters_report_overflows(pmu);
	pmu_leave(pmu);
}

uint32_t vpmu_recording(const struct vpmu *pmu)
{
	uint64_t debugctl = pmu->controls[INTEL_DEBUGCTL];

	if (!pmu_records(pmu))
		return 0;
	return pebs_needs(pmu) | (stacks_branches(pmu) ? VPMU_RECORDS_LBR : 0) |
	       (stores_in(debugctl, true) || stores_in(debugctl, false) ? VPMU_RECORDS_BTS : 0);
}
