// SPDX-License-Identifier: MIT
#include <string.h>

#include "arch/x86/layout.h"
#include "arch/x86/unwind.h"
#include "linux/bits.h"

#define ORC_ENTRY_SIZE 6
#define MAX_MODULES 1024
#define MAX_STEPS 256

/* In the order that Linux had until 7.0, but for the last two. */
enum orc_base {
	BASE_NONE,
	BASE_CALLERS_SP,
	BASE_RDX,
	BASE_RDI,
	BASE_RBP,
	BASE_RSP,
	BASE_R10,
	BASE_R13,
	BASE_AT_RBP,
	BASE_AT_RSP,
	BASE_RAX,
	BASE_UNKNOWN,
};

enum frame_kind {
	FRAME_CALL,
	FRAME_ALL_REGISTERS,
	FRAME_INTERRUPT,
};

struct rule {
	int16_t sp_offset, bp_offset;
	enum orc_base sp_base, bp_base;
	unsigned int kind;
};

struct table {
	uint64_t ips, count, entries;
};

struct cursor {
	uint64_t general[16];
	uint64_t ip; /* within the instruction that was running: for a caller, its call */
	bool user;
};

/* Each address is relative to the place that holds it. */
static uint64_t table_ip(const struct view *view, const struct table *table, uint64_t index)
{
	return table->ips + 4 * index + (int32_t)view_int(view, table->ips + 4 * index);
}

static enum orc_base base_numbered(const struct view *view, unsigned int number)
{
	static const enum orc_base renumbered[] = { BASE_NONE,	 BASE_RAX,   BASE_RDX,
						    BASE_RSP,	 BASE_RBP,   BASE_RDI,
						    BASE_R10,	 BASE_R13,   BASE_CALLERS_SP,
						    BASE_AT_RSP, BASE_AT_RBP };

	if (x86_layout(view)->orc_format != ORC_RENUMBERED)
		return number <= BASE_AT_RSP ? number : BASE_UNKNOWN;
	return number < sizeof(renumbered) / sizeof(*renumbered) ? renumbered[number] :
								   BASE_UNKNOWN;
}

static struct rule rule_in(const struct view *view, struct table table, uint64_t ip)
{
	uint64_t low = 0, high = table.count, entry = 0;

	while (low < high) {
		uint64_t middle = low + (high - low) / 2;

		if (table_ip(view, &table, middle) <= ip)
			low = middle + 1;
		else
			high = middle;
	}
	if (low)
		view_read(view, table.entries + (low - 1) * ORC_ENTRY_SIZE, &entry, ORC_ENTRY_SIZE);
	return (struct rule){
		.sp_offset = (int16_t)entry,
		.bp_offset = (int16_t)(entry >> 16),
		.sp_base = base_numbered(view, bits_at(entry, 32, 4)),
		.bp_base = base_numbered(view, bits_at(entry, 36, 4)),
		/* The newer formats put "undefined" and "end of stack" first. */
		.kind = x86_layout(view)->orc_format == ORC_WITH_END_BIT ?
				bits_at(entry, 40, 2) :
				bits_at(entry, 40, 3) - 2,
	};
}

static struct rule find_rule(const struct view *view, uint64_t ip)
{
	const struct x86_layout *layout = x86_layout(view);
	uint64_t link = layout->modules;

	if (ip >= view->layout->text_start && ip < view->layout->text_end)
		return rule_in(view,
			       (struct table){ layout->orc_ips,
					       (layout->orc_ips_end - layout->orc_ips) / 4,
					       layout->orc_entries },
			       ip);
	for (int i = 0; i < MAX_MODULES; i++) {
		uint64_t arch;
		struct rule rule;

		link = view_word(view, link);
		if (!link || link == layout->modules)
			break;
		/* Each section's last entry is empty, so only the right module has a rule. */
		arch = link - layout->module_list + layout->module_arch;
		rule = rule_in(view,
			       (struct table){ view_word(view, arch + layout->orc_unwind_ip),
					       view_int(view, arch + layout->num_orcs),
					       view_word(view, arch + layout->orc_unwind) },
			       ip);
		if (rule.sp_base != BASE_NONE)
			return rule;
	}
	return (struct rule){ 0 };
}

/* Returns 0 at the end of the chain. */
static uint64_t callers_sp(const struct view *view, const uint64_t *general, struct rule rule)
{
	switch (rule.sp_base) {
	case BASE_RSP:
		return general[RSP] + rule.sp_offset;
	case BASE_RBP:
		return general[RBP] + rule.sp_offset;
	case BASE_AT_RSP:
		return view_word(view, general[RSP]) + rule.sp_offset;
	case BASE_AT_RBP:
		return view_word(view, general[RBP] + rule.sp_offset);
	case BASE_RAX:
		return general[RAX];
	case BASE_RDX:
		return general[RDX];
	case BASE_RDI:
		return general[RDI];
	case BASE_R10:
		return general[R10];
	case BASE_R13:
		return general[R13];
	default:
		return 0;
	}
}

/* A struct pt_regs has these, the system call's number, and then what the CPU pushed. */
static const uint8_t pushed[] = { R15, R14, R13, R12, RBP, RBX, R11, R10,
				  R9,  R8,  RAX, RCX, RDX, RSI, RDI };

static bool step(const struct view *view, struct cursor *cursor)
{
	struct rule rule = find_rule(view, cursor->ip);
	uint64_t *general = cursor->general, sp = callers_sp(view, general, rule);
	uint64_t saved[sizeof(pushed) + 1];
	struct {
		uint64_t ip, cs, flags, sp;
	} frame;

	if (!is_kernel_address(sp) || rule.kind > FRAME_INTERRUPT)
		return false;
	if (rule.bp_base != BASE_NONE)
		general[RBP] = view_word(view, (rule.bp_base == BASE_RBP ? general[RBP] : sp) +
						       rule.bp_offset);
	if (rule.kind == FRAME_CALL) {
		general[RSP] = sp;
		cursor->ip = view_word(view, sp - 8) - 1;
		return is_kernel_address(cursor->ip + 1);
	}
	if (rule.kind == FRAME_ALL_REGISTERS) {
		if (view_read(view, sp, saved, sizeof(saved)) != sizeof(saved))
			return false;
		for (size_t i = 0; i < sizeof(pushed); i++)
			general[pushed[i]] = saved[i];
		sp += sizeof(saved);
	}
	if (view_read(view, sp, &frame, sizeof(frame)) != sizeof(frame))
		return false;
	general[RSP] = frame.sp;
	cursor->ip = frame.ip;
	cursor->user = frame.cs & 3;
	return cursor->user != is_kernel_address(frame.ip);
}

/* The scheduler chooses the next task, then moves to its stack, and only then makes it current. */
uint64_t x86_stack_owner(const struct view *view)
{
	uint64_t current = linux_current(view), old_stack, new_stack;
	uint64_t chosen =
		view_word(view, view->ops->cpu_area(view) + x86_layout(view)->chosen_task);
	struct cursor cursor = { .ip = view->ip };

	if (chosen == current)
		return current;
	old_stack = GET(view, current, task_struct_stack);
	new_stack = GET(view, chosen, task_struct_stack);
	memcpy(cursor.general, view->general, sizeof(cursor.general));
	/* An NMI has a stack of its own. */
	for (int steps = 0; steps < MAX_STEPS; steps++) {
		uint64_t in_old = cursor.general[RSP] - old_stack;
		uint64_t in_new = cursor.general[RSP] - new_stack;

		if (in_old < MAX_STACK_SIZE || in_new < MAX_STACK_SIZE)
			return in_new < in_old ? chosen : current;
		if (!step(view, &cursor))
			break;
	}
	return current;
}

bool x86_unwind(const struct view *view, struct kernel_chain *chain)
{
	struct cursor cursor = { .ip = view->ip };

	if (x86_layout(view)->orc_format == ORC_NONE)
		return false;
	memcpy(cursor.general, view->general, sizeof(cursor.general));
	chain_add(chain, cursor.ip);
	/* Just after SYSCALL and just before SYSRET, the registers are still user mode's. */
	if (!is_kernel_address(cursor.general[RSP])) {
		cursor.ip = cursor.general[RCX];
		cursor.user = true;
	}
	for (int steps = 0; !cursor.user; steps++) {
		if (steps == MAX_STEPS || !step(view, &cursor))
			return true;
		if (!cursor.user)
			chain_add(chain, cursor.ip);
	}
	chain->reached_user = true;
	chain->user_ip = cursor.ip;
	memcpy(chain->user_general, cursor.general, sizeof(cursor.general));
	return true;
}
