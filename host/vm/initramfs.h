/* SPDX-License-Identifier: MIT */
/* The archive that takes init and its job into the guest. */
#ifndef VM_INITRAMFS_H
#define VM_INITRAMFS_H

#include "vm/kernel.h"

/* Returns a file in memory that holds init, the kernel's modules and the boot's job, or -1. */
int initramfs_create(const struct kernel *kernel, GString *job, GError **error);

#endif
