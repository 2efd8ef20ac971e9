/* SPDX-License-Identifier: MIT */
/* Works out where a Linux guest keeps things, from its symbols and the BTF in its memory. */
#ifndef CLI_GUEST_LINUX_H
#define CLI_GUEST_LINUX_H

#include "control.h"
#include "profile/symbols.h"

#define SYSCALL_ENTRY "entry_SYSCALL_64"

/* The symbols must not be sealed. Returns NULL if there is none of that name. */
const struct symbol *linux_symbol(const struct symbols *symbols, const char *name);

/* Tells the monitor. Only for following tasks are the probes needed. */
bool linux_describe(struct control *control, const struct symbols *symbols, bool with_probes,
		    GError **error);

/* Returns NULL if it cannot be found. */
GBytes *linux_vdso(struct control *control, const struct symbols *symbols);

#endif
