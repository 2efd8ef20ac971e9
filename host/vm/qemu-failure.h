/* SPDX-License-Identifier: MIT */
/* Tells from QEMU's status and its last words what became of it. */
#ifndef VM_QEMU_FAILURE_H
#define VM_QEMU_FAILURE_H

#include "vm/qemu.h"

/* What QEMU said, less its warnings and its own name, as one line after ": ". May be empty. */
char *qemu_last_words(const struct qemu *qemu);

/*
 * After qemu_stop(): whether QEMU failed or somebody else ended it. Sets no error if QEMU has told
 * the user why.
 */
bool qemu_has_failed(const struct qemu *qemu, GError **error);

#endif
