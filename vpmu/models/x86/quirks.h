/* SPDX-License-Identifier: MIT */
#ifndef VPMU_MODELS_X86_QUIRKS_H
#define VPMU_MODELS_X86_QUIRKS_H

#include "core/quirk.h"

extern const struct quirk x86_quirks[]; /* ends with one that has no name */

#endif
