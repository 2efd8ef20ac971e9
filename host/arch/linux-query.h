/* SPDX-License-Identifier: MIT */
/* Asks a running Linux where it keeps things: by its symbols, its BTF and its memory. */
#ifndef ARCH_LINUX_QUERY_H
#define ARCH_LINUX_QUERY_H

#include <glib.h>
#include <stdbool.h>
#include "arch/btf-members.h"

#define MAX_VDSO (1u << 20)

struct linux_query {
	void *opaque;
	bool (*find_symbol)(void *opaque, const char *name, uint64_t *address);
	GBytes *(*read)(void *opaque, uint64_t address, uint64_t size); /* all of it, or NULL */

	struct btf *btf;
	const char *missing; /* the first thing that the kernel needs and lacks */
	const char *obstacle_to_chains; /* why the kernel's callers cannot be found, or NULL */
};

void query_lacks(struct linux_query *query, const char *what);

bool query_has_symbol(const struct linux_query *query, const char *name);
uint64_t query_address_if_any(const struct linux_query *query, const char *name);

/* These give 0 for what is missing, and note its name. With no @needed_as, it may be missing. */
uint64_t query_address(struct linux_query *query, const char *name);
uint32_t query_offset(struct linux_query *query, const char *type, const char *member,
		      const char *needed_as);

#endif
