/* SPDX-License-Identifier: MIT */
#ifndef VPMU_SOURCES_CLOCK_SOURCE_H
#define VPMU_SOURCES_CLOCK_SOURCE_H

#include "sources/backend.h"

extern const struct backend clock_backend;

#endif
