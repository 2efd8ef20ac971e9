/* SPDX-License-Identifier: MIT */
#ifndef VPMU_SCHED_ASSIGN_H
#define VPMU_SCHED_ASSIGN_H

#include "sched/layout.h"

/* Gives each demand a counter within the policy, if that can be done. If not, changes nothing. */
bool layout_assign(const struct layout *layout, struct demands *demands);

#endif
