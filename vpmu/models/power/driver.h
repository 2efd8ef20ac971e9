/* SPDX-License-Identifier: MIT */
#ifndef VPMU_MODELS_POWER_DRIVER_H
#define VPMU_MODELS_POWER_DRIVER_H

#include "driver/backend.h"

extern const struct backend power_backend;

#endif
