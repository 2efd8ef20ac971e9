// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/tb-flush.h"
#include "system/runstate.h"

#include "qemu/tcg/counting.h"
#include "qemu/tcg/probes.h"
#include "qemu/tcg/visits.h"

typedef struct VPMUProbes {
	uint64_t addresses[VPMU_MAX_PROBES];
	unsigned int count;
} VPMUProbes;

/* They change only while no vCPU runs. */
static VPMUProbes probes;

static void install(CPUState *cpu, run_on_cpu_data data)
{
	probes = *(VPMUProbes *)data.host_ptr;
	g_free(data.host_ptr);
	tb_flush(cpu);
}

void probes_set(const uint64_t *addresses, unsigned int count)
{
	VPMUProbes wanted = { .count = count };
	run_on_cpu_data data;

	memcpy(wanted.addresses, addresses, count * sizeof(*addresses));
	data.host_ptr = g_memdup2(&wanted, sizeof(wanted));
	if (runstate_is_running())
		async_safe_run_on_cpu(first_cpu, install, data);
	else
		install(first_cpu, data);
}

/* A function is entered by a call or a jump, so it starts a block. */
uint8_t probes_find(vaddr pc)
{
	for (unsigned int i = 0; i < probes.count; i++) {
		if (probes.addresses[i] == pc)
			return i + 1;
	}
	return 0;
}

void probes_report_hit(CPUState *cpu)
{
	VPMUCounting *c = cpu->vpmu;

	visits_hand_over(cpu);
	tcg_vpmu_sync(cpu, NULL);
	/* A handler that switches tasks does not return for now. */
	c->in_handler = false;
	if (c->monitor)
		vpmu_monitor_probe(c->monitor, c->probe_hit - 1);
	c->probe_hit = 0;
}
