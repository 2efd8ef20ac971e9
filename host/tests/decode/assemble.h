/* SPDX-License-Identifier: MIT */
/* The assembler, and not the tests, knows the encodings. */
#ifndef VPMU_TESTS_DECODE_ASSEMBLE_H
#define VPMU_TESTS_DECODE_ASSEMBLE_H

#include "arch/x86/decode/decode.h"

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

struct code {
	const char *text;
	const uint8_t *bytes;
	size_t length;
};

#define ASSEMBLE(text)                                                        \
	({                                                                    \
		const uint8_t *start, *end;                                   \
		__asm__(".pushsection .rodata\n1: " text "\n2: .popsection\n" \
			"lea 1b(%%rip), %0\nlea 2b(%%rip), %1"                \
			: "=r"(start), "=r"(end));                            \
		(struct code){ text, start, (size_t)(end - start) };          \
	})

static inline const struct x86_decoded *decode64(struct code code)
{
	return x86_decode(code.bytes, code.length, 64);
}

#endif
