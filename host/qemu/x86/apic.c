// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/exec-all.h"
#include "hw/i386/apic.h"
#include "hw/i386/apic_internal.h"
#include "tcg/insn-start-words.h"

#include "qemu/x86/apic.h"
#include "qemu/x86/state.h"

static uint32_t lvtpc(const X86CPU *cpu)
{
	return APIC_COMMON(cpu->apic_state)->lvt[APIC_LVT_PERFORM];
}

static void trace_lvtpc(X86CPU *cpu, vaddr pc)
{
	x86_pmu(cpu->vpmu)->traced_lvtpc = lvtpc(cpu);
	pmu_trace_line(cpu->vpmu->trace, pc, "write LVTPC 0x%" PRIx32, lvtpc(cpu));
}

/* Whether the last interrupt's handler is still running, as far as the CPU can tell. */
static bool in_handler(const X86CPU *cpu)
{
	if (extract32(lvtpc(cpu), 8, 3) == APIC_DM_NMI)
		return cpu->env.hflags2 & HF2_NMI_MASK;
	return !(cpu->env.eflags & IF_MASK);
}

static void trace_interrupt(X86CPU *cpu)
{
	/* Reset, INIT and loading a snapshot all change it without a write. */
	if (lvtpc(cpu) != x86_pmu(cpu->vpmu)->traced_lvtpc || !lvtpc(cpu))
		trace_lvtpc(cpu, 0);
	pmu_trace_events(cpu->vpmu->trace);
	pmu_trace_line(cpu->vpmu->trace, CPU(cpu)->cc->get_pc(CPU(cpu)), "interrupt %s%s",
		       lvtpc(cpu) & APIC_LVT_MASKED ? "masked" : "delivered",
		       in_handler(cpu) ? " in-handler" : "");
}

void x86_deliver_pmi(GuestPMU *guest)
{
	X86CPU *cpu = X86_CPU(guest->cpu);

	if (!cpu->apic_state)
		return;
	if (guest->trace)
		trace_interrupt(cpu);
	apic_deliver_pmi(cpu->apic_state);
	if (vpmu_x86_masks_lvtpc(guest->pmu))
		APIC_COMMON(cpu->apic_state)->lvt[APIC_LVT_PERFORM] |= APIC_LVT_MASKED;
	x86_pmu(guest)->traced_lvtpc = lvtpc(cpu);
}

static void trace_lvtpc_write(X86CPU *cpu)
{
	uint64_t insn[TARGET_INSN_START_WORDS];
	CPUState *cs = CPU(cpu);
	vaddr pc;

	/* A store, unlike WRMSR, finds the program counter still at an earlier instruction. */
	pc = cs->cc->get_pc(cs);
	if (!is_x2apic_mode(cpu->apic_state) && cpu_unwind_state_data(cs, cs->mem_io_pc, insn))
		pc = QEMU_ALIGN_DOWN(pc, TARGET_PAGE_SIZE) | insn[0];
	pmu_trace_events_so_far(cpu->vpmu->trace);
	trace_lvtpc(cpu, pc);
}

void x86_vpmu_lvtpc_written(X86CPU *cpu)
{
	GuestPMU *guest = cpu->vpmu;

	if (guest->trace)
		trace_lvtpc_write(cpu);
	if (guest->pmu && !(lvtpc(cpu) & APIC_LVT_MASKED) &&
	    vpmu_x86_interrupt_asserted(guest->pmu))
		x86_deliver_pmi(guest);
}
