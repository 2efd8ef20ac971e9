/* SPDX-License-Identifier: MIT */
/* Where Linux keeps things on x86. */
#ifndef ARCH_X86_LINUX_H
#define ARCH_X86_LINUX_H

#include "arch/architecture.h"

extern const struct linux_port x86_linux_port;

#endif
