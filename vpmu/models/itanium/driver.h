/* SPDX-License-Identifier: MIT */
#ifndef VPMU_MODELS_ITANIUM_DRIVER_H
#define VPMU_MODELS_ITANIUM_DRIVER_H

#include "driver/backend.h"

extern const struct backend itanium_backend;

#endif
