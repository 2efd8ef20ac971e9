/* SPDX-License-Identifier: MIT */
/* One run of a case's kernel, up to its verdict. */
#ifndef LAB_REPRO_GUEST_H
#define LAB_REPRO_GUEST_H

#include "vm/vm.h"

/* How the kernel's last line starts, unless it saw something else. */
#define SAW_BUG "bug: "
#define SAW_RIGHT "right: "

/*
 * Adds the kernel's lines to @transcript, and saves and restores the VM if the kernel asks for it.
 * Returns false, having said why, if QEMU failed or the kernel never finished.
 */
bool repro_guest_run(const struct vm_config *config, const char *image, GPtrArray *transcript);

#endif
