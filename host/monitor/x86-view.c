// SPDX-License-Identifier: MIT
#include <string.h>

#include "monitor/x86.h"

/* With page table isolation, the kernel's tables are in the page before user mode's. */
#define CR3_USER_TABLES UINT64_C(0x1000)

static bool open_view(struct view *view)
{
	const struct vpmu_x86_registers *registers = &view->x86;

	if (!view->config->registers(view->cpu, &view->x86))
		return false;
	memcpy(view->general, registers->general, sizeof(registers->general));
	view->ip = registers->ip;
	view->user = registers->user;
	view->narrow = !registers->code64;
	view->landmark = registers->lstar;
	return true;
}

static size_t read_linear(const struct view *view, uint64_t address, void *data, size_t size)
{
	const struct vpmu_x86_registers *registers = &view->x86;
	struct paging paging = { registers->cr0,
				 registers->cr3,
				 registers->cr4,
				 registers->efer,
				 view->config->read_memory,
				 view->cpu };
	size_t done;

	if (view->user_tables && !is_kernel_address(address)) {
		/* A view_word() of a user address would come back here for ever. */
		if (!is_kernel_address(view->layout->page_offset_base))
			return 0;
		paging.cr3 = view->user_tables - view_word(view, view->layout->page_offset_base);
	}
	done = paging_read(&paging, address, data, size);
	if (done == size || !is_kernel_address(address) || !(paging.cr3 & CR3_USER_TABLES))
		return done;
	paging.cr3 &= ~CR3_USER_TABLES;
	return done + paging_read(&paging, address + done, (char *)data + done, size - done);
}

static uint64_t cpu_area(const struct view *view)
{
	uint64_t base = view->x86.gs_base, other = view->x86.kernel_gs_base;

	/* The privilege alone does not say whether SWAPGS has run. */
	if (view->user || !is_kernel_address(base))
		return other;
	/* WRGSBASE lets a process choose any base. */
	return is_kernel_address(other) && GET(view, base, own_address) != base ? other : base;
}

static bool unwind(const struct view *view, struct control_sample *sample)
{
	if (view->layout->orc_format)
		x86_unwind(view, sample);
	return view->layout->orc_format;
}

const struct view_ops x86_view_ops = {
	.architecture = VPMU_ARCHITECTURE_X86,
	.stack_pointer = RSP,
	.arguments = { RDI, RSI },
	.red_zone = 128,
	.open = open_view,
	.read = read_linear,
	.cpu_area = cpu_area,
	.stack_owner = x86_stack_owner,
	.unwind = unwind,
};
