/* SPDX-License-Identifier: MIT */
#ifndef CLI_REPRO_NARROW_H
#define CLI_REPRO_NARROW_H

#include "vm.h"

/* As repro_guest_run(), for the wrong code or the right code of narrow-counter-storm. */
bool repro_narrow_counters(const struct vm_config *config, bool wrong, GPtrArray *transcript);

#endif
