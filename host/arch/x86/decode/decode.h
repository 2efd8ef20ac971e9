/* SPDX-License-Identifier: MIT */
/* What an x86 instruction counts as, and how a core times it. Other folders use only this header.
 */
#ifndef VPMU_ARCH_X86_DECODE_DECODE_H
#define VPMU_ARCH_X86_DECODE_DECODE_H

#include <vpmu/cost.h>
#include <vpmu/private/insn.h>

struct x86_decoded {
	struct vpmu_cost cost;
	/* The operands or elements that it reads besides the first: if it repeats, each time. */
	unsigned int extra_loads;
	struct vpmu_insn insn;
};

/*
 * @code is one whole instruction, and @code_bits is 16, 32 or 64. Reads no more than @length bytes,
 * whatever they hold. The values of displacements and immediates make no difference. The result
 * lasts until this thread's next call.
 */
const struct x86_decoded *x86_decode(const uint8_t *code, size_t length, unsigned int code_bits);

#endif
