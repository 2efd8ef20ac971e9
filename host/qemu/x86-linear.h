/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef VPMU_X86_LINEAR_H
#define VPMU_X86_LINEAR_H

/*
 * Reads or writes at a linear address, as the kernel of a stopped TCG vCPU, or from its own thread.
 * Where anything but RAM or its permission is missing it fails, with no fault and no effect on a
 * device, the TLB or the page tables. A write may then be partial.
 */
bool x86_linear_access(CPUState *cpu, uint64_t address, void *data, size_t size, bool write);

#endif
