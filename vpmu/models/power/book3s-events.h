/* SPDX-License-Identifier: MIT */
/* The event lists that several POWER models have. The first TLB is what IBM calls an ERAT. */
#ifndef VPMU_MODELS_POWER_BOOK3S_EVENTS_H
#define VPMU_MODELS_POWER_BOOK3S_EVENTS_H

#include "models/events.h"

extern const struct event_row book3s_since_power8[], book3s_since_power9[];
extern const struct event_row book3s_since_power8_modelled[], book3s_before_power10_modelled[];

#endif
