/* SPDX-License-Identifier: MIT */
/* One run of a case's kernel, up to its verdict. */
#ifndef LAB_REPRO_GUEST_H
#define LAB_REPRO_GUEST_H

#include "vm/config.h"

/* How the kernel's last line starts, unless it saw something else. */
#define SAW_BUG "bug: "
#define SAW_RIGHT "right: "

/*
 * Adds the kernel's lines to @transcript, and saves and restores the VM if the kernel asks for it.
 * Fails if QEMU did, or the kernel never finished. There is no error if QEMU has told the user why,
 * or if *@signal gets one that should end vpmu.
 */
bool repro_guest_run(const struct vm_config *config, const char *image, GPtrArray *transcript,
		     int *signal, GError **error);

#endif
