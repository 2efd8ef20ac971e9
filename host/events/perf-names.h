/* SPDX-License-Identifier: MIT */
/* perf's generic and cache events, for a model that has no code of its own under the name. */
#ifndef EVENTS_PERF_NAMES_H
#define EVENTS_PERF_NAMES_H

#include <vpmu/model.h>
#include "base/error.h"
#include "base/text.h"

/* Another of perf's names for the same count, or NULL. */
const char *perf_synonym(const char *name);

/* False for an unknown name. No events mean one that is absent. */
bool perf_meaning(const struct vpmu_model *model, const char *name, uint64_t *events);

void perf_add_names(GPtrArray *names);

#endif
