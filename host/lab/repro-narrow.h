/* SPDX-License-Identifier: MIT */
#ifndef LAB_REPRO_NARROW_H
#define LAB_REPRO_NARROW_H

#include "vm/config.h"

/* As repro_guest_run(), for the wrong code or the right code of narrow-counter-storm. */
bool repro_narrow_counters(const struct vm_config *config, bool wrong, GPtrArray *transcript,
			   GError **error);

#endif
