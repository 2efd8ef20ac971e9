// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/tb-flush.h"

#include "qemu/tcg/counting.h"
#include "qemu/tcg/probes.h"

static uint64_t probes[VPMU_MAX_PROBES];
static unsigned int probe_count;

void probes_set(const uint64_t *addresses, unsigned int count)
{
	memcpy(probes, addresses, count * sizeof(*probes));
	probe_count = count;
	tb_flush(first_cpu);
}

/* A function is entered by a call or a jump, so it starts a block. */
uint8_t probes_find(vaddr pc)
{
	for (unsigned int i = 0; i < probe_count; i++) {
		if (probes[i] == pc)
			return i + 1;
	}
	return 0;
}

void probes_report_hit(CPUState *cpu)
{
	VPMUCounting *c = cpu->vpmu;

	tcg_vpmu_sync(cpu, NULL);
	/* A handler that switches tasks does not return for now. */
	c->in_handler = false;
	if (c->monitor)
		vpmu_monitor_probe(c->monitor, c->probe_hit - 1);
	c->probe_hit = 0;
}
