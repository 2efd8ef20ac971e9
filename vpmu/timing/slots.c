// SPDX-License-Identifier: MIT
#include "timing/slots.h"

/*
 * A load holds retirement up a whole window before dispatch feels it. So its delay is a debt, which
 * later stalls pay off. What no load or store explains is the core's.
 */
void share_out_stalls(struct vpmu_timing *t)
{
	static const enum vpmu_event events[LEVELS] = { VPMU_EVENT_L1_STALLS, VPMU_EVENT_L2_STALLS,
							VPMU_EVENT_L3_STALLS,
							VPMU_EVENT_MEMORY_STALLS };
	struct stalls *stalls = &t->pipeline.stalls;
	ticks stalled = stalls->dispatch - stalls->stores, left = stalled;
	ticks waited = stalled + stalls->wrong_path, unexplained = waited;
	ticks lag = past(t->pipeline.flow.retired, t->pipeline.flow.dispatched);

	for (int level = LEVELS - 1; level >= 0; level--) {
		ticks paid = earlier(stalls->loads[level], unexplained);
		ticks share = paid ? (ticks)((__uint128_t)paid * stalled / waited) : 0;

		t->counts[events[level]] += share;
		left -= share;
		unexplained -= paid;
		stalls->loads[level] = earlier(stalls->loads[level] - paid, lag);
		lag -= stalls->loads[level];
	}
	t->counts[VPMU_EVENT_CORE_STALLS] += left;
	t->counts[VPMU_EVENT_STORE_STALLS] += stalls->stores;
	stalls->dispatch = stalls->wrong_path = stalls->stores = 0;
}

static void restart_front_end(struct pipeline *p)
{
	p->front.line = NO_LINE;
	p->front.branch = 0;
	p->front.delivered = p->front.predicted = p->flow.dispatched;
	p->front.gap = 0;
	p->front.quick_uops = UNLIMITED_BURST;
}

/*
 * The wrong path runs until the branch resolves, or the window is full. Of the penalty, we take a
 * third for the branch's own way to a unit, a third for recovery and a third for fetching anew.
 */
void recover(struct vpmu_timing *t, ticks resolved)
{
	struct pipeline *p = &t->pipeline;
	ticks penalty = t->rates.mispredict, third = penalty / 3, waited, wrong_path;

	end_group(p, &p->flow);
	/* It was the last of its group to be dispatched. */
	resolved = later(resolved, p->flow.dispatched + t->rates.cycle);
	waited = resolved - p->flow.dispatched;
	wrong_path = earlier(waited, t->rates.window * SLOT / 2);
	p->stalls.wrong_path += wrong_path;
	p->stalls.dispatch += waited - wrong_path;
	t->counts[VPMU_EVENT_WRONG_PATH_SLOTS] += wrong_path + penalty - 2 * third;
	t->counts[VPMU_EVENT_RECOVERY_SLOTS] += third;
	t->counts[VPMU_EVENT_FETCH_LATENCY_SLOTS] += third;
	p->flow.dispatched = resolved + penalty;
	restart_front_end(p);
}

void drain(struct vpmu_timing *t, ticks latency, unsigned int uops)
{
	struct pipeline *p = &t->pipeline;
	struct flow *flow = &p->flow;
	ticks busy = (ticks)uops * SLOT, end;

	end_group(p, flow);
	end = later(flow->retired, flow->dispatched) + later(latency, busy);
	p->stalls.dispatch += end - flow->dispatched - busy;
	t->counts[VPMU_EVENT_HEAVY_SLOTS] += bits_if(uops > 1, busy);
	p->uops += uops;
	flow->dispatched = flow->retired = end;
	p->repeat.pc = p->front.fusing_pc = 0;
	share_out_stalls(t);
	restart_front_end(p);
}

/* The totals of uops, loads and stores are of all, until vpmu_timing_total() takes parts off. */
void settle(struct vpmu_timing *t)
{
	struct pipeline *p = &t->pipeline;
	ticks time = time_of(&p->flow);
	uint64_t uops = p->uops + demanded(p->round + p->flow.demand, UOPS);
	uint64_t loads = p->loads + demanded(p->round + p->flow.demand, LOADS);

	t->counts[VPMU_EVENT_CYCLES] += time - t->counted.time;
	t->counts[VPMU_EVENT_UOPS] += uops - t->counted.uops;
	t->counts[VPMU_EVENT_STORES_FROM_L1] += p->stores - t->counted.stores;
	t->counts[VPMU_EVENT_LOADS_FROM_L1] += loads - t->counted.loads;
	t->counts[VPMU_EVENT_FETCH_BANDWIDTH_SLOTS] += p->fetch_bandwidth;
	t->counted.time = time;
	t->counted.uops = uops;
	t->counted.stores = p->stores;
	t->counted.loads = loads;
	p->fetch_bandwidth = 0;
}

void switch_account(struct vpmu_timing *t, unsigned int account)
{
	settle(t);
	t->account = account;
	t->counts = t->totals[account];
}
