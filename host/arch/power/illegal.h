/* SPDX-License-Identifier: MIT */
/* Tells what an illegal instruction is, and which CPUs have it. */
#ifndef ARCH_POWER_ILLEGAL_H
#define ARCH_POWER_ILLEGAL_H

#include "arch/architecture.h"

bool power_explain_illegal(GString *text, const struct illegal_instruction *illegal);

#endif
