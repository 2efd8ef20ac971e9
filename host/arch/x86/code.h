/* SPDX-License-Identifier: MIT */
/* Reads x86 code for a profile. See struct architecture. */
#ifndef ARCH_X86_CODE_H
#define ARCH_X86_CODE_H

#include "arch/architecture.h"

size_t x86_read_stub(const uint8_t *code, size_t size, uint64_t address, uint64_t *slot);
struct disassembly x86_disassemble(const uint8_t *code, size_t size, uint64_t address,
				   bool is_32_bit);

#endif
