// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"

#include "qemu/tcg/irq-context.h"
#include "qemu/tcg/state.h"

void irq_context_set(CPUState *cpu, bool in_handler)
{
	VPMUCounting *c = cpu->vpmu;

	if (c->splitting && in_handler != c->in_handler)
		tcg_vpmu_replan(cpu);
	c->in_handler = in_handler;
}

void tcg_vpmu_enter_handler(CPUState *cpu, uint64_t sp)
{
	if (!cpu->vpmu || cpu->vpmu->in_handler)
		return;
	cpu->vpmu->interrupted_sp = sp;
	irq_context_set(cpu, true);
}

void tcg_vpmu_returned(CPUState *cpu, uint64_t sp)
{
	const VPMUCounting *c = cpu->vpmu;

	if (c && ((c->target->mode(cpu) & MODE_USER) || sp == c->interrupted_sp))
		irq_context_set(cpu, false);
}
