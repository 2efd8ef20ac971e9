/* SPDX-License-Identifier: MIT */
/* Tells what an illegal instruction is, and which CPUs have it. */
#ifndef ARCH_X86_ILLEGAL_H
#define ARCH_X86_ILLEGAL_H

#include "arch/architecture.h"

bool x86_explain_illegal(GString *text, const struct illegal_instruction *illegal);

#endif
