/* SPDX-License-Identifier: MIT */
/*
 * PMUs whose registers all the threads of a core share: see sharing_threads in <vpmu/model.h>.
 *
 * Each thread still has a PMU and a source of its own, and vpmu_join_core() gives them one set of
 * registers. While no counter concerns two threads, they run side by side. Whatever does concern
 * a sibling needs a *meeting*, for which the embedder stops all the core's threads:
 *
 *  - an access returns VPMU_ACCESS_NEEDS_MEETING, and is to be repeated in one;
 *  - a counter that nears its overflow calls request_meeting(). If its thread runs no further
 *    before the meeting, the overflow has no skid.
 *
 * An embedder that runs only one thread of a core at a time, and keeps every source up to date,
 * may leave request_meeting() out. It then needs no meetings.
 *
 * Resetting, saving and loading act on the whole core, and need all its threads to be stopped.
 */
#ifndef VPMU_SHARED_H
#define VPMU_SHARED_H

#include <vpmu/pmu.h>

/*
 * Every source of the core must have seen its events. Until the meeting ends, a call on any of the
 * core's PMUs may use all their sources and call all their callbacks.
 */
void vpmu_begin_meeting(struct vpmu *pmu);
void vpmu_end_meeting(struct vpmu *pmu);

#endif
