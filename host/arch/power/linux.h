/* SPDX-License-Identifier: MIT */
/* Where Linux keeps things on POWER. */
#ifndef ARCH_POWER_LINUX_H
#define ARCH_POWER_LINUX_H

#include "arch/architecture.h"

extern const struct linux_port power_linux_port;

#endif
