/* SPDX-License-Identifier: MIT */
/* What kind of kernel a file holds. */
#ifndef VM_IMAGE_H
#define VM_IMAGE_H

#include "arch/architecture.h"

struct image {
	const struct architecture *architecture; /* NULL if it is no kernel */
	bool is_linux;
	char release[65]; /* empty if it does not say */
	/* The part in which it ends too early, or NULL. QEMU would run what there is. */
	const char *cut_in;
};

struct image image_inspect(const char *path);

#endif
