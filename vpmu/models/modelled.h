/* SPDX-License-Identifier: MIT */
/*
 * The vendors' codes for what the cache, TLB and predictor models count. Those never prefetch,
 * speculate or share a line, so such parts of an event add nothing, and alone they are absent.
 * Events that need write-backs, page sizes or fetches that hit are absent too.
 */
#ifndef VPMU_MODELS_MODELLED_H
#define VPMU_MODELS_MODELLED_H

#include "models/events.h"

extern const struct event_row core2_modelled[], since_haswell_modelled[], haswell_modelled[],
	before_icelake_modelled[], since_skylake_modelled[], skylake_modelled[], icelake_modelled[];
extern const struct event_row amd_modelled[], k8_modelled[], zen_modelled[], zen2_modelled[],
	zen4_modelled[];
extern const struct event_row book3s_modelled[], before_power10_modelled[], power8_modelled[],
	power9_modelled[], power10_modelled[];

#endif
