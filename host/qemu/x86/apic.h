/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The way from an x86 PMU to its CPU, through the local APIC's LVTPC. */
#ifndef VPMU_QEMU_X86_APIC_H
#define VPMU_QEMU_X86_APIC_H

/* With the BQL. */
void x86_deliver_pmi(struct GuestPMU *guest);

/* This needs cpu->vpmu. */
void x86_vpmu_lvtpc_written(X86CPU *cpu);

#endif
