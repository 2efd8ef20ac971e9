/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An x86 guest's memory and address spaces. */
#ifndef VPMU_QEMU_X86_MEMORY_H
#define VPMU_QEMU_X86_MEMORY_H

/* Within one page of RAM or ROM, at a physical address. */
bool x86_read_physical(CPUState *cpu, uint64_t address, void *data, size_t size);

/*
 * Reads or writes at a linear address, as the kernel of a stopped TCG vCPU, or from its own thread.
 * Where anything but RAM or its permission is missing it fails, with no fault and no effect on a
 * device, the TLB or the page tables. A write may then be partial.
 */
bool x86_linear_access(CPUState *cpu, uint64_t address, void *data, size_t size, bool write);

/* After QEMU's TLB has been filled. */
void x86_vpmu_note_page(CPUState *cpu, vaddr address, int mmu_idx, uint64_t size);

/* Before CR3 changes. */
void x86_vpmu_switch_space(CPUX86State *env, uint64_t next_cr3);

#endif
