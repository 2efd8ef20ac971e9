/* SPDX-License-Identifier: MIT */
/* Saves a VM in a file, and loads it. @file is a descriptor of QEMU's own. */
#ifndef VM_MIGRATION_H
#define VM_MIGRATION_H

#include "vm/qmp.h"

bool migration_save(struct qmp *qmp, int file, GError **error);
/* Lets the VM go on after that, whether or not it succeeded. */
void migration_resume(struct qmp *qmp);

/* For a QEMU with "-incoming defer". */
bool migration_load(struct qmp *qmp, int file, GError **error);

#endif
