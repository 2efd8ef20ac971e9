/* SPDX-License-Identifier: MIT */
/* Boots the user's own kernel. */
#ifndef VM_BOOT_H
#define VM_BOOT_H

#include "vm/outcome.h"
#include "vm/qemu.h"

/* Boots an image with its serial port on our stdin and stdout, and returns when QEMU has gone. */
struct vm_outcome vm_boot(const struct vm_config *config, const char *path);

/* For a caller that runs QEMU itself: has it boot the image, with the kernel's arguments. */
bool boot_load_image(struct qemu *qemu, const char *path, GError **error);

#endif
