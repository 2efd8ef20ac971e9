/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The moment at which a guest that has booted first asks for the host's files. Its snapshot is
 * taken there, so whatever a snapshot lacks starts anew there, in a guest that booted as well.
 */
#ifndef VPMU_QEMU_BOOT_END_H
#define VPMU_QEMU_BOOT_END_H

/* What may differ between guests of one snapshot: see clock_end_boot() and frame_set_skew(). */
typedef struct AfterBoot {
	uint32_t clock_rate;
	bool clock_awaits_function;
	uint32_t skew;
} AfterBoot;

/* On the vCPU's thread. */
void boot_end(CPUState *cpu, const AfterBoot *after);

#endif
