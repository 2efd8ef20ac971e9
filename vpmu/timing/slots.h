/* SPDX-License-Identifier: MIT */
/* Says why dispatch went no faster. Each tick by which it advances gets one reason. */
#ifndef VPMU_TIMING_SLOTS_H
#define VPMU_TIMING_SLOTS_H

#include "timing/state.h"

/* Stalls are shared out in lumps of about this size. */
#define STALL_LUMP ((ticks)1024 * SLOT)

INLINE uint64_t uops_so_far(const struct pipeline *p)
{
	return p->uops + demanded(p->round, UOPS);
}

INLINE ticks time_of(const struct flow *flow)
{
	return later(flow->retired, flow->dispatched) + demanded(flow->demand, UOPS) * SLOT;
}

/* Lets the group's micro-operations take their slots, at both ends, and begins another. */
INLINE void end_group(struct pipeline *p, struct flow *flow)
{
	flow->dispatched += demanded(flow->demand, UOPS) * SLOT;
	flow->retired += demanded(flow->demand, UOPS) * SLOT;
	p->round += flow->demand;
	flow->demand = 0;
}

/* The rest work on the pipeline's own flow. */
void share_out_stalls(struct vpmu_timing *t);

/* A branch that is resolved at that time turns out to be mispredicted. */
void recover(struct vpmu_timing *t, ticks resolved);

/* Waits until all has retired, and then for @latency, in which @uops are dispatched. */
void drain(struct vpmu_timing *t, ticks latency, unsigned int uops);

/* Brings the current account's totals up to date. */
void settle(struct vpmu_timing *t);
void switch_account(struct vpmu_timing *t, unsigned int account);

#endif
