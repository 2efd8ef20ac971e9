/* SPDX-License-Identifier: MIT */
/* Kernel call chains, from the back chain and the registers that interrupts leave on it. */
#ifndef ARCH_POWER_UNWIND_H
#define ARCH_POWER_UNWIND_H

#include "linux/view.h"

/* For struct view_ops. */
bool power_unwind(const struct view *view, struct kernel_chain *chain);

#endif
