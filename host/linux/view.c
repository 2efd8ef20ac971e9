// SPDX-License-Identifier: MIT
#include "linux/view.h"

size_t view_read(const struct view *view, uint64_t address, void *data, size_t size)
{
	if (view->user_tables == NO_USER_TABLES && !is_kernel_address(address))
		return 0;
	return view->ops->read(view, address, data, size);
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
	return GET(view, view->ops->cpu_area(view), current_task);
}

struct vpmu_task linux_task(const struct view *view, uint64_t task)
{
	return (struct vpmu_task){ .key = task,
				   .pid = view_int(view, AT(view, task, task_struct_tgid)),
				   .tid = view_int(view, AT(view, task, task_struct_pid)) };
}
