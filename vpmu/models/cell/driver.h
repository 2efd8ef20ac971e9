/* SPDX-License-Identifier: MIT */
#ifndef VPMU_MODELS_CELL_DRIVER_H
#define VPMU_MODELS_CELL_DRIVER_H

#include "driver/backend.h"

extern const struct backend cell_backend;

#endif
