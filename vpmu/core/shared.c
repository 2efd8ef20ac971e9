// SPDX-License-Identifier: MIT
/* The span for which the embedder has stopped all the threads that share a set of registers. */
#include <vpmu/shared.h>

#include "core/counter.h"
#include "core/register-file.h"

void vpmu_begin_meeting(struct vpmu *pmu)
{
	struct register_file *file = pmu->file;

	pmu_enter_stopped(pmu);
	file->all_stopped = true;
	for_each_bit(thread, file->present)
		file->threads[thread]->awaits_stop = false;
	counters_catch_up(pmu, UINT32_MAX);
	counters_report_overflows(pmu);
	pmu_leave(pmu);
}

void vpmu_end_meeting(struct vpmu *pmu)
{
	pmu_enter(pmu);
	pmu->file->all_stopped = false;
	pmu_leave(pmu);
}
