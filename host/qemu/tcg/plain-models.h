/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs the plain cache and branch models, which go with the flat costs, over their two logs. */
#ifndef VPMU_QEMU_TCG_PLAIN_MODELS_H
#define VPMU_QEMU_TCG_PLAIN_MODELS_H

#include "qemu/tcg/model-kind.h"

extern const VPMUModelKind plain_models;

#endif
