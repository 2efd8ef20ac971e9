/* SPDX-License-Identifier: MIT */
#ifndef VPMU_MODELS_POWER_QUIRKS_H
#define VPMU_MODELS_POWER_QUIRKS_H

#include "core/quirk.h"

extern const struct quirk power_quirks[]; /* ends with one that has no name */

#endif
