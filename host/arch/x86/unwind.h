/* SPDX-License-Identifier: MIT */
/* Kernel call chains, from the ORC tables that Linux keeps in its own memory. */
#ifndef ARCH_X86_UNWIND_H
#define ARCH_X86_UNWIND_H

#include "linux/view.h"

/* These are for struct view_ops. */
uint64_t x86_stack_owner(const struct view *view);
bool x86_unwind(const struct view *view, struct kernel_chain *chain);

#endif
