// SPDX-License-Identifier: MIT
#include "monitor/linux.h"

/* With page table isolation, the kernel's tables are in the page before user mode's. */
#define CR3_USER_TABLES UINT64_C(0x1000)

size_t view_read(const struct view *view, uint64_t address, void *data, size_t size)
{
	size_t done = paging_read(&view->paging, address, data, size);
	struct paging whole;

	if (done == size || !is_kernel_address(address) || !(view->paging.cr3 & CR3_USER_TABLES))
		return done;
	whole = view->paging;
	whole.cr3 &= ~CR3_USER_TABLES;
	return done + paging_read(&whole, address + done, (char *)data + done, size - done);
}

uint64_t view_word(const struct view *view, uint64_t address)
{
	uint64_t value;

	return view_read(view, address, &value, sizeof(value)) == sizeof(value) ? value : 0;
}

uint32_t view_int(const struct view *view, uint64_t address)
{
	uint32_t value;

	return view_read(view, address, &value, sizeof(value)) == sizeof(value) ? value : 0;
}

uint64_t linux_current(const struct view *view)
{
	const struct vpmu_x86_registers *registers = &view->registers;
	/* The privilege alone does not say whether SWAPGS has run. */
	bool swapped = !registers->user && is_kernel_address(registers->gs_base);

	return GET(view, swapped ? registers->gs_base : registers->kernel_gs_base, current_task);
}

struct vpmu_task linux_task(const struct view *view, uint64_t task)
{
	return (struct vpmu_task){ .key = task,
				   .pid = view_int(view, AT(view, task, task_struct_tgid)),
				   .tid = view_int(view, AT(view, task, task_struct_pid)) };
}
