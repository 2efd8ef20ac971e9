/* SPDX-License-Identifier: MIT */
/* A meter's alarm: a sampling event that kicks the vCPU near a deadline. */
#ifndef VPMU_SOURCES_PERF_ALARM_H
#define VPMU_SOURCES_PERF_ALARM_H

#include "sources/perf-meters.h"

/* Before a run. With @retry, an alarm that found no counter tries again. */
void alarm_follow_deadline(struct perf_source *perf, struct meter *meter, bool retry);

/* Finds out whether it still has its counter. That takes a system call. */
void alarm_check(struct perf_source *perf, struct meter *meter);

#endif
