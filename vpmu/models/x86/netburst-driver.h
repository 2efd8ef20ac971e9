/* SPDX-License-Identifier: MIT */
#ifndef VPMU_MODELS_X86_NETBURST_DRIVER_H
#define VPMU_MODELS_X86_NETBURST_DRIVER_H

#include "driver/backend.h"

extern const struct backend netburst_backend;

#endif
