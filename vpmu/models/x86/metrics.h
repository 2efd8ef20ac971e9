/* SPDX-License-Identifier: MIT */
/* IA32_PERF_METRICS. A model's inner counters are its metrics, one for each byte. */
#ifndef VPMU_MODELS_X86_METRICS_H
#define VPMU_MODELS_X86_METRICS_H

#include "models/x86/intel-registers.h"

#define LEVEL_1_METRICS 4
#define LEVEL_2_METRICS 8 /* with those of level 1 */

extern const struct vpmu_field metrics_fields[];

/* The set of slots whose share a byte gives. */
uint64_t metric_events(unsigned int metric);

/* For the register's rows. */
uint64_t metrics_valid_bits(const struct vpmu_model *model);
uint64_t metrics_read(const struct vpmu *pmu, unsigned int index);
void metrics_store(struct vpmu *pmu, struct reg_ref reg, uint64_t value, bool by_guest);

/* The codes that Linux makes up for the metrics. */
void metrics_list_patterns(const struct pattern_sink *sink);

#endif
