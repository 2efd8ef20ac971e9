/* SPDX-License-Identifier: MIT */
#ifndef VPMU_SCHED_ROUTE_H
#define VPMU_SCHED_ROUTE_H

#include "sched/layout.h"

/* As match(), and also gives each demand a route whose resources no other takes. */
bool route_and_match(const struct layout *layout, struct demands *demands,
		     uint64_t shared_counters);

#endif
