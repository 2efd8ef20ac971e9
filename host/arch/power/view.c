// SPDX-License-Identifier: MIT
/*
 * A little-endian pseries guest. A hash MMU holds only the translations that were used of late, so
 * once Linux has been described, its own tables are used instead.
 */
#include <byteswap.h>
#include <string.h>

#include "arch/power/layout.h"
#include "arch/power/unwind.h"
#include "linux/bits.h"

#define MSR_64_BIT (UINT64_C(1) << 63)
#define MSR_INSTRUCTION_RELOCATE (1u << 5)

/* From POWER_KERNEL_BASE. Other mappings start beyond this, with either MMU and any page size. */
#define LINEAR_MAP_SIZE (UINT64_C(1) << 45)

/* Linux's page tables are big-endian, and have this form with either MMU. */
#define ENTRY_PRESENT (UINT64_C(1) << 63)
#define ENTRY_LEAF (UINT64_C(1) << 62)
#define ENTRY_ADDRESS UINT64_C(0x001fffffffffff00)
#define MAX_INDEX_BITS 16
#define KERNEL_TABLES_BITS 52
/* Only with 4K pages does the last level have this many. */
#define SMALL_PAGE_INDEX_BITS 9

#define MAX_VMEMMAP_BLOCKS 1024

static bool is_linear(uint64_t address)
{
	return address - POWER_KERNEL_BASE < LINEAR_MAP_SIZE;
}

/* Returns 0 unless it is in the linear map, like all that leads to a translation. */
static uint64_t linear_word(const struct view *view, uint64_t address)
{
	uint64_t value;

	return is_linear(address) && !(address % 8) &&
			       view->config->read_memory(view->cpu, address - POWER_KERNEL_BASE,
							 &value, sizeof(value)) ?
		       value :
		       0;
}

static bool suits(const struct vpmu_monitor_config *config)
{
	return config->power_registers && config->translate;
}

static bool open_view(struct view *view)
{
	struct vpmu_power_registers registers = { 0 };
	const struct linux_layout *layout = view->layout;

	if (!view->config->power_registers(view->cpu, &registers))
		return false;
	memcpy(view->general, registers.general, sizeof(registers.general));
	view->general[LINK_REGISTER] = registers.lr;
	view->ip = registers.ip;
	view->user = registers.msr & MSR_PROBLEM_STATE;
	view->narrow = !(registers.msr & MSR_64_BIT);
	view->anchor = is_linear(registers.sprg1) ? POWER_KERNEL_BASE : 0;
	*(struct power_view *)&view->arch = (struct power_view){ registers.srr0, registers.sprg1 };
	if (!layout)
		return true;
	/* Some interrupts begin with translation off. */
	if (!(registers.msr & MSR_INSTRUCTION_RELOCATE) &&
	    (view->ip | POWER_KERNEL_BASE) < layout->text_end)
		view->ip |= POWER_KERNEL_BASE;
	if (linear_word(view, power_layout(view)->index_bits[POWER_LEVELS - 1]) !=
	    SMALL_PAGE_INDEX_BITS)
		view->page_shift = 16;
	return true;
}

/* Linux keeps the address of each CPU's paca there. R13 is user mode's for a while. */
static uint64_t cpu_area(const struct view *view)
{
	return power_view(view)->sprg1;
}

static bool is_leaving(const struct view *view, uint64_t task)
{
	const struct power_layout *layout = power_layout(view);
	uint64_t sp = view->general[STACK_POINTER];

	return is_kernel_address(sp) &&
	       linear_word(view, task + layout->thread + layout->saved_sp) == sp &&
	       sp - linear_word(view, AT(view, task, task_struct_stack)) < MAX_STACK_SIZE;
}

/*
 * _switch() makes the new task current before it leaves the old one's stack. It gets the old
 * thread_struct in R3, and at some point turns that into the task, to return it.
 */
static uint64_t stack_owner(const struct view *view)
{
	uint64_t old = view->general[3];

	if (is_leaving(view, old))
		return old;
	old -= power_layout(view)->thread;
	return is_leaving(view, old) ? old : linux_current(view);
}

static uint64_t user_tables(const struct view *view)
{
	uint64_t task, mm;

	if (view->user_tables)
		return view->user_tables;
	task = linear_word(view, AT(view, cpu_area(view), current_task));
	mm = linear_word(view, AT(view, task, task_struct_mm));
	return linear_word(view, AT(view, mm, mm_struct_pgd));
}

static bool walk_tables(const struct view *view, uint64_t table, uint64_t address,
			uint64_t *physical)
{
	unsigned int bits[POWER_LEVELS], shift = view->page_shift;

	for (int level = 0; level < POWER_LEVELS; level++) {
		bits[level] =
			linear_word(view, power_layout(view)->index_bits[level]) % MAX_INDEX_BITS;
		shift += bits[level];
	}
	if (shift >= 64 || address >> shift)
		return false;
	for (int level = 0; level < POWER_LEVELS; level++) {
		uint64_t entry;

		shift -= bits[level];
		entry = bswap_64(
			linear_word(view, table + 8 * bits_at(address, shift, bits[level])));
		if (entry & ENTRY_LEAF) {
			*physical = (entry & ENTRY_ADDRESS) >> shift << shift |
				    bits_at(address, 0, shift);
			return entry & ENTRY_PRESENT;
		}
		if (!entry)
			break;
		table = POWER_KERNEL_BASE + (entry & ENTRY_ADDRESS);
	}
	return false;
}

/* With a hash MMU the struct pages are in no table, but in a list: next, physical, virtual. */
static bool find_in_vmemmap(const struct view *view, uint64_t address, uint64_t *physical)
{
	uint64_t block = linear_word(view, power_layout(view)->vmemmap_list), nearest = 0;

	for (int i = 0; block && i < MAX_VMEMMAP_BLOCKS; i++, block = linear_word(view, block)) {
		uint64_t start = linear_word(view, block + 16);

		if (start <= address && start > nearest) {
			nearest = start;
			*physical = linear_word(view, block + 8) + address - start;
		}
	}
	/* The blocks' size is not known, so only the whole list shows which holds the address. */
	return nearest && (!block || address - nearest < GUEST_PAGE);
}

static bool translate(const struct view *view, uint64_t address, uint64_t *physical)
{
	const struct linux_layout *layout = view->layout;

	if (view->anchor && is_linear(address)) {
		*physical = address - POWER_KERNEL_BASE;
		return true;
	}
	if (!layout)
		return view->config->translate(view->cpu, address, physical);
	if (!is_kernel_address(address))
		return walk_tables(view, user_tables(view), address, physical);
	return (address >= linear_word(view, layout->vmemmap_base) &&
		find_in_vmemmap(view, address, physical)) ||
	       walk_tables(view, power_layout(view)->kernel_tables,
			   bits_at(address, 0, KERNEL_TABLES_BITS), physical);
}

static size_t read_effective(const struct view *view, uint64_t address, void *data, size_t size)
{
	size_t done = 0;
	uint64_t physical;

	while (done < size && translate(view, address + done, &physical)) {
		size_t part = GUEST_PAGE - physical % GUEST_PAGE;

		if (part > size - done)
			part = size - done;
		if (!view->config->read_memory(view->cpu, physical, (char *)data + done, part))
			break;
		done += part;
	}
	return done;
}

static uint64_t thread_pointer(const struct view *view, uint64_t task, const uint64_t *general)
{
	(void)view;
	(void)task;
	return general[13];
}

/* As in <vpmu/region.h> and <valgrind/valgrind.h>, for little-endian code. */
static const struct mark marks[] = {
	{ MARK_BEGIN, 4, "\x00\x00\xce\x79", .argument = 3 },
	{ MARK_END, 4, "\x00\x00\xef\x79", .argument = 3 },
	{ MARK_REQUEST, 4, "\x78\x0b\x21\x7c", 4, 16,
	  "\x00\x18\x00\x78\x00\x68\x00\x78\x02\xe8\x00\x78\x02\x98\x00\x78", 8 },
	{ 0 },
};

const struct view_ops power_view_ops = {
	.architecture = VPMU_ARCHITECTURE_POWER,
	.stack_pointer = STACK_POINTER,
	.arguments = { 3, 4 },
	.red_zone = 288,
	.signal_sp = 240,
	.thread_pointer = thread_pointer,
	.link_register = LINK_REGISTER,
	.marks = marks,
	.suits = suits,
	.open = open_view,
	.read = read_effective,
	.cpu_area = cpu_area,
	.stack_owner = stack_owner,
	.unwind = power_unwind,
};
