/* SPDX-License-Identifier: MIT */
/*
 * The vendors' codes for events of features that no emulated CPU has, and which are thus an exact
 * 0. An event that silicon would count for the same program, such as a stall, is absent instead.
 */
#ifndef VPMU_MODELS_NEVER_H
#define VPMU_MODELS_NEVER_H

#include "models/events.h"

extern const struct event_row since_haswell_never[], haswell_never[], skylake_never[],
	icelake_never[];
extern const struct event_row zen_never[], zen4_never[];

#endif
