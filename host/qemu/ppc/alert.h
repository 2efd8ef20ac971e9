/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The way from a POWER PMU's alert to its CPU: SIAR, the interrupt, and event-based branches. */
#ifndef VPMU_QEMU_PPC_ALERT_H
#define VPMU_QEMU_PPC_ALERT_H

/* For the target's descriptor. */
void ppc_vpmu_note_alert(struct GuestPMU *guest);
void ppc_vpmu_restored(struct GuestPMU *guest);

/* The rest need cpu->vpmu. */
void ppc_vpmu_msr_written(PowerPCCPU *cpu);
void ppc_vpmu_update_interrupts(PowerPCCPU *cpu);

/* Acts on an alert, which the instruction before @next_ip caused, and passes on MSR[PMM]. */
void ppc_vpmu_update_registers(PowerPCCPU *cpu, vaddr next_ip);

#endif
