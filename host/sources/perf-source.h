/* SPDX-License-Identifier: MIT */
#ifndef VPMU_SOURCES_PERF_SOURCE_H
#define VPMU_SOURCES_PERF_SOURCE_H

#include "sources/backend.h"

extern const struct backend perf_backend;

#endif
