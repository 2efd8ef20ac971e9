/* SPDX-License-Identifier: MIT */
/*
 * The event lists that several of Intel's models have. "Before" counts from Haswell. See
 * models/events.h for what belongs in a list that is "modelled", "timed" or "never".
 */
#ifndef VPMU_MODELS_X86_INTEL_EVENTS_H
#define VPMU_MODELS_X86_INTEL_EVENTS_H

#include "models/events.h"

#define TSX(code, name) LACKING("TSX", code, name)
#define EPT(code, name) LACKING("VMX, and so no EPT", code, name)

/* Perf's formulas take this from the front end's slots, among which the core counts no such thing.
 */
#define UOP_DROPPING(code)                                        \
	EVENT(code, "INT_MISC:UOP_DROPPING", NULL, MODELLED_ZERO, \
	      "Always 0: the modelled front end drops nothing")

extern const struct event_row intel_since_core2[], intel_since_haswell[], intel_before_skylake[],
	intel_since_skylake[], intel_before_icelake[], intel_since_icelake[];
extern const struct event_row intel_fp_arith[], intel_fp_arith_512[];

extern const struct event_row intel_since_haswell_modelled[], intel_before_skylake_modelled[],
	intel_since_skylake_modelled[], intel_before_icelake_modelled[],
	intel_since_icelake_modelled[], intel_skylake_and_icelake_modelled[],
	intel_before_sapphirerapids_modelled[];

extern const struct event_row intel_since_haswell_timed[], intel_before_skylake_timed[],
	intel_since_skylake_timed[], intel_before_icelake_timed[], intel_since_icelake_timed[],
	intel_before_sapphirerapids_timed[];

extern const struct event_row intel_before_sapphirerapids_never[], intel_before_skylake_never[];

#endif
