/* SPDX-License-Identifier: MIT */
/*
 * QEMU runs some encodings that Zydis refuses. Nearly all are undefined: they have a prefix or a
 * VEX field that QEMU ignores, or put VEX before an instruction that has no such form.
 */
#ifndef VPMU_ARCH_X86_DECODE_RESPELL_H
#define VPMU_ARCH_X86_DECODE_RESPELL_H

#include <stdbool.h>
#include <stdint.h>

/* The longest instruction, and zeros enough that nothing in it leads past the end. */
struct spelling {
	uint8_t bytes[40];
	bool dropped_lock;
};

/* After this many, nothing is left to drop. */
#define MAX_RESPELLINGS 2

/* A plainer encoding, which has the same operand in memory. */
struct spelling x86_respell(const struct spelling *refused, bool code64);

#endif
