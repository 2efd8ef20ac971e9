/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef VPMU_QEMU_X86_CACHES_H
#define VPMU_QEMU_X86_CACHES_H

#include <vpmu/uarch.h>
#include <vpmu/x86.h>

/* Puts these caches in place of QEMU's in what a CPUID leaf says. Who shares them stays. */
void x86_describe_caches(const struct vpmu_geometry *geometry, uint32_t leaf,
			 struct vpmu_cpuid *regs);

#endif
