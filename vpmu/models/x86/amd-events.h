/* SPDX-License-Identifier: MIT */
/* The event lists that several of AMD's models have. */
#ifndef VPMU_MODELS_X86_AMD_EVENTS_H
#define VPMU_MODELS_X86_AMD_EVENTS_H

#include "models/events.h"

extern const struct event_row amd_since_zen[];
extern const struct event_row amd_since_k8_modelled[], amd_since_zen_modelled[];
extern const struct event_row amd_since_zen_timed[], amd_since_zen_never[];

#endif
