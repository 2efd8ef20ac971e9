/* SPDX-License-Identifier: MIT */
/* POWER's parts of a view and of Linux's layout. */
#ifndef ARCH_POWER_LAYOUT_H
#define ARCH_POWER_LAYOUT_H

#include "linux/view.h"

#define POWER_KERNEL_BASE UINT64_C(0xc000000000000000)
#define POWER_LEVELS 4 /* of page tables */
#define MSR_PROBLEM_STATE (1u << 14)

/* Among a view's general registers. */
#define STACK_POINTER 1
#define LINK_REGISTER 32

struct IN_ARCH_AREA power_layout {
	/* The variables' addresses. The levels are from the top. */
	uint64_t kernel_tables, vmemmap_list, index_bits[POWER_LEVELS];
	uint32_t thread, saved_sp; /* the thread_struct in a task, and ksp in that */
};

struct IN_ARCH_AREA power_view {
	uint64_t srr0, sprg1;
};

CHECK_FITS_ARCH_AREA(struct power_layout);
CHECK_FITS_ARCH_AREA(struct power_view);

static inline const struct power_layout *power_layout(const struct view *view)
{
	return (const struct power_layout *)&view->layout->arch;
}

static inline const struct power_view *power_view(const struct view *view)
{
	return (const struct power_view *)&view->arch;
}

#endif
