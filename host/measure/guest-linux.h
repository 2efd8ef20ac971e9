/* SPDX-License-Identifier: MIT */
/* Works out where a Linux guest keeps things, from its symbols and the BTF in its memory. */
#ifndef MEASURE_GUEST_LINUX_H
#define MEASURE_GUEST_LINUX_H

#include "arch/architecture.h"
#include "measure/control.h"
#include "profile/names/symbols.h"

/* The symbols must not be sealed. Returns NULL if there is none of that name. */
const struct symbol *linux_symbol(const struct symbols *symbols, const char *name);

/* The symbol that a struct control_welcome gives the address of. NULL unless it is such a Linux. */
const struct symbol *linux_anchor(const struct symbols *symbols,
				  const struct architecture *architecture);

/*
 * Tells the monitor. It gets the first so many of enum linux_probe. If call chains through this
 * kernel would be wrong, *@obstacle_to_chains is set to the reason.
 */
bool linux_describe(struct control *control, const struct architecture *architecture,
		    const struct symbols *symbols, unsigned int probes,
		    const char **obstacle_to_chains, GError **error);

/* Returns NULL if it cannot be found. */
GBytes *linux_vdso(struct control *control, const struct architecture *architecture,
		   const struct symbols *symbols);

#endif
