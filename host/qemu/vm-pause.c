// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "qemu/main-loop.h"
#include "system/runstate.h"

#include "qemu/vm-pause.h"

/* After vm_stop() the vCPU would look idle for a moment, and icount might skip ahead. */
static void request_stop(CPUState *cpu, run_on_cpu_data unused)
{
	if (!runstate_is_running())
		return;
	qemu_system_vmstop_request_prepare();
	qemu_system_vmstop_request(RUN_STATE_PAUSED);
	while (runstate_is_running())
		qemu_cond_wait_bql(cpu->halt_cond);
}

void vm_pause_from(CPUState *cpu)
{
	async_run_on_cpu(cpu, request_stop, RUN_ON_CPU_NULL);
}
