/* SPDX-License-Identifier: MIT */
/* x86's parts of a view and of Linux's layout. */
#ifndef ARCH_X86_LAYOUT_H
#define ARCH_X86_LAYOUT_H

#include "linux/view.h"

enum x86_register {
	RAX,
	RCX,
	RDX,
	RBX,
	RSP,
	RBP,
	RSI,
	RDI,
	R8,
	R9,
	R10,
	R11,
	R12,
	R13,
	R14,
	R15
};

enum orc_format {
	ORC_NONE,
	ORC_WITH_END_BIT, /* until Linux 6.2 */
	ORC_WITH_END_TYPE, /* from 6.4 */
	ORC_RENUMBERED, /* from 7.1, with other numbers for the registers */
};

struct IN_ARCH_AREA x86_layout {
	/* Within a CPU's own data: the scheduler's choice, and the data's own address. */
	uint64_t chosen_task, own_address;
	uint64_t page_offset_base, modules; /* the variables' addresses */

	uint32_t fs_base; /* in a struct task_struct */

	uint64_t orc_ips, orc_ips_end, orc_entries;
	uint32_t orc_format;
	uint32_t module_list, module_arch; /* in a struct module */
	uint32_t num_orcs, orc_unwind_ip, orc_unwind; /* in its struct mod_arch_specific */
};

struct IN_ARCH_AREA x86_view {
	uint64_t cr0, cr3, cr4, efer;
	uint64_t gs_base, kernel_gs_base;
};

CHECK_FITS_ARCH_AREA(struct x86_layout);
CHECK_FITS_ARCH_AREA(struct x86_view);

static inline const struct x86_layout *x86_layout(const struct view *view)
{
	return (const struct x86_layout *)&view->layout->arch;
}

static inline const struct x86_view *x86_view(const struct view *view)
{
	return (const struct x86_view *)&view->arch;
}

#endif
