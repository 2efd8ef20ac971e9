/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each RDPMC under KVM reads the same few pages, and QEMU takes long to find one. */
#ifndef VPMU_QEMU_X86_PAGE_CACHE_H
#define VPMU_QEMU_X86_PAGE_CACHE_H

/* With the BQL, before any read. */
void page_cache_init(void);

/* As x86_read_physical(), on the vCPU's own thread. */
bool page_cache_read(CPUState *cpu, uint64_t address, void *data, size_t size);

#endif
