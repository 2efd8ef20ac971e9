/* SPDX-License-Identifier: MIT */
/* The Linux kernel of a guest that runs a command. */
#ifndef VM_KERNEL_H
#define VM_KERNEL_H

#include "vm/config.h"

struct kernel {
	const struct architecture *architecture;
	char *image;
	char *release; /* NULL if the image does not say */
	GPtrArray *modules; /* the files that init needs, in the order to load them */
	guint needed_modules; /* a guest can do without those after the first so many */
};

/* The names of the kernels that come with vpmu, then NULL. */
extern const char *const bundled_kernels[];

/* @name is a file or a bundled kernel. Even after a failure, call kernel_clear(). */
bool kernel_find(struct kernel *kernel, const struct architecture *architecture, const char *name,
		 GError **error);
/* Adds the modules that this guest has a use for, if the kernel has them. */
void kernel_add_extras(struct kernel *kernel, const struct vm_config *config);
void kernel_clear(struct kernel *kernel);

typedef struct kernel Kernel;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Kernel, kernel_clear)

#endif
