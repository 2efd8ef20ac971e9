/* SPDX-License-Identifier: MIT */
/* Where Linux keeps things on POWER. */
#ifndef ARCH_POWER_LINUX_H
#define ARCH_POWER_LINUX_H

#include "arch/architecture.h"

extern const struct linux_port power_linux_port;

size_t power_skipped_by_local_call(const uint8_t *code, size_t size);

#endif
