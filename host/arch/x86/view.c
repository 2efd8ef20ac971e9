// SPDX-License-Identifier: MIT
#include <string.h>

#include "arch/x86/layout.h"
#include "arch/x86/unwind.h"
#include "kvm/paging.h"

/* With page table isolation, the kernel's tables are in the page before user mode's. */
#define CR3_USER_TABLES UINT64_C(0x1000)

static bool suits(const struct vpmu_monitor_config *config)
{
	return config->registers;
}

static bool open_view(struct view *view)
{
	struct vpmu_x86_registers registers = { 0 };

	if (!view->config->registers(view->cpu, &registers))
		return false;
	memcpy(view->general, registers.general, sizeof(registers.general));
	view->ip = registers.ip;
	view->user = registers.user;
	view->narrow = !registers.code64;
	view->anchor = registers.lstar;
	*(struct x86_view *)&view->arch = (struct x86_view){
		.cr0 = registers.cr0,
		.cr3 = registers.cr3,
		.cr4 = registers.cr4,
		.efer = registers.efer,
		.gs_base = registers.gs_base,
		.kernel_gs_base = registers.kernel_gs_base,
	};
	return true;
}

static size_t read_linear(const struct view *view, uint64_t address, void *data, size_t size)
{
	const struct x86_view *registers = x86_view(view);
	struct paging paging = { registers->cr0,
				 registers->cr3,
				 registers->cr4,
				 registers->efer,
				 view->config->read_memory,
				 view->cpu };
	size_t done;

	if (view->user_tables && !is_kernel_address(address)) {
		/* A view_word() of a user address would come back here for ever. */
		if (!is_kernel_address(x86_layout(view)->page_offset_base))
			return 0;
		paging.cr3 =
			view->user_tables - view_word(view, x86_layout(view)->page_offset_base);
	}
	done = paging_read(&paging, address, data, size);
	if (done == size || !is_kernel_address(address) || !(paging.cr3 & CR3_USER_TABLES))
		return done;
	paging.cr3 &= ~CR3_USER_TABLES;
	return done + paging_read(&paging, address + done, (char *)data + done, size - done);
}

static uint64_t cpu_area(const struct view *view)
{
	uint64_t base = x86_view(view)->gs_base, other = x86_view(view)->kernel_gs_base;

	/* The privilege alone does not say whether SWAPGS has run. */
	if (view->user || !is_kernel_address(base))
		return other;
	/* WRGSBASE lets a process choose any base. */
	if (is_kernel_address(other) &&
	    view_word(view, base + x86_layout(view)->own_address) != base)
		return other;
	return base;
}

static uint64_t thread_pointer(const struct view *view, uint64_t task, const uint64_t *general)
{
	(void)general;
	return view_word(view, task + x86_layout(view)->fs_base);
}

static uint64_t running_g(const struct view *view, uint64_t task)
{
	uint64_t base = thread_pointer(view, task, NULL);

	return base ? view_word(view, base - 8) : 0;
}

/* As in <vpmu/region.h> and <valgrind/valgrind.h>. */
static const struct mark marks[] = {
	{ MARK_BEGIN, 7, "\x0f\x1f\x80VPMB", .argument = RAX },
	{ MARK_END, 7, "\x0f\x1f\x80VPME", .argument = RAX },
	{ MARK_REQUEST, 3, "\x48\x87\xdb", RAX, 16,
	  "\x48\xc1\xc7\x03\x48\xc1\xc7\x0d\x48\xc1\xc7\x3d\x48\xc1\xc7\x33", 8 },
	{ MARK_REQUEST, 2, "\x87\xdb", RAX, 12, "\xc1\xc7\x03\xc1\xc7\x0d\xc1\xc7\x1d\xc1\xc7\x13",
	  4 },
	{ 0 },
};

const struct view_ops x86_view_ops = {
	.architecture = VPMU_ARCHITECTURE_X86,
	.stack_pointer = RSP,
	.arguments = { RDI, RSI },
	.red_zone = 128,
	.signal_sp = 160,
	.marks = marks,
	.suits = suits,
	.open = open_view,
	.read = read_linear,
	.cpu_area = cpu_area,
	.stack_owner = x86_stack_owner,
	.unwind = x86_unwind,
	.thread_pointer = thread_pointer,
	.running_g = running_g,
};
