/* SPDX-License-Identifier: MIT */
/* How much memory a guest gets without --mem. */
#ifndef VM_MEMORY_SIZE_H
#define VM_MEMORY_SIZE_H

#include "vm/config.h"

/* What the host's limits allow vpmu in all. */
guint64 memory_mib_available(void);

/* For a guest that runs a command: --mem, or else what suits this host. */
guint64 memory_mib_for_command(const struct vm_config *config);

#endif
