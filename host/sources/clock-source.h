/* SPDX-License-Identifier: MIT */
#ifndef VPMU_SOURCES_CLOCK_SOURCE_H
#define VPMU_SOURCES_CLOCK_SOURCE_H

#include "sources/backend.h"

extern const struct backend clock_backend;

/* @model is the guest's, or NULL. */
bool clock_source_fits(const struct vpmu_model *model);

#endif
