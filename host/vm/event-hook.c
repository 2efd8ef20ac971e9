// SPDX-License-Identifier: MIT
/*
 * perf_event_alloc() calls the hook after the driver has turned whatever the user asked for into
 * the values of the PMU's registers, so the program needs to know nothing of perf's generic events.
 */
#include <errno.h>
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include "arch/btf-members.h"
#include "base/error.h"
#include "vm/decision.h"
#include "vm/event-hook.h"

#define HOOK "bpf_lsm_perf_event_alloc"

/* This register and the three after it hold the code and the qualifier, 32 bits in each. */
#define FIRST_WORD BPF_REG_6
#define WORDS 4

/* The bit fields of struct perf_event_attr follow its read_format. */
#define ATTR_FLAGS (offsetof(struct perf_event_attr, read_format) + sizeof(uint64_t))
#define ATTR_PRECISE_IP (3u << 15)

/* Each decision takes this many instructions, and so does each answer. */
#define SLOT 2

struct layout {
	struct btf *btf;
	const char *missing; /* from it, or NULL */
};

static int16_t offset_of(struct layout *layout, const char *type, const char *member)
{
	int64_t position = member_position(layout->btf, type, member);

	if (position < 0)
		layout->missing = type;
	return (int16_t)(position / 8);
}

static void emit(GArray *program, struct bpf_insn instruction)
{
	g_array_append_val(program, instruction);
}

static void load(GArray *program, uint8_t size, uint8_t to, uint8_t base, int offset)
{
	emit(program, (struct bpf_insn){ BPF_LDX | BPF_MEM | size, to, base, (int16_t)offset, 0 });
}

static void jump(GArray *program, uint8_t code, uint8_t reg, uint32_t operand, guint to)
{
	emit(program,
	     (struct bpf_insn){ code, reg, 0, (int16_t)(to - program->len - 1), (int32_t)operand });
}

static void answer(GArray *program, int result)
{
	emit(program, (struct bpf_insn){ .code = BPF_ALU64 | BPF_MOV | BPF_K, .imm = result });
	emit(program, (struct bpf_insn){ .code = BPF_JMP | BPF_EXIT });
}

static void note_precision(GArray *program, struct layout *layout)
{
	load(program, BPF_W, BPF_REG_2, BPF_REG_1,
	     offset_of(layout, "perf_event", "attr") + (int)ATTR_FLAGS);
	jump(program, BPF_JMP32 | BPF_JSET | BPF_K, BPF_REG_2, ATTR_PRECISE_IP, program->len + 2);
	jump(program, BPF_JMP | BPF_JA, 0, 0, program->len + 2);
	emit(program, (struct bpf_insn){ BPF_ALU | BPF_OR | BPF_K, FIRST_WORD + PRECISE_BIT / 32, 0,
					 0, (int32_t)(1u << PRECISE_BIT % 32) });
}

static void load_event(GArray *program, struct layout *layout)
{
	int hardware = offset_of(layout, "perf_event", "hw");
	int values[] = {
		hardware + offset_of(layout, "hw_perf_event", "config"),
		hardware + offset_of(layout, "hw_perf_event", "extra_reg") +
			offset_of(layout, "hw_perf_event_extra", "config"),
	};

	load(program, BPF_DW, BPF_REG_1, BPF_REG_1, 0);
	for (int i = 0; i < WORDS; i++)
		load(program, BPF_W, FIRST_WORD + i, BPF_REG_1, values[i / 2] + 4 * (i % 2));
	note_precision(program, layout);
	load(program, BPF_DW, BPF_REG_1, BPF_REG_1, offset_of(layout, "perf_event", "pmu"));
	load(program, BPF_W, BPF_REG_1, BPF_REG_1, offset_of(layout, "pmu", "type"));
}

/* The diagram comes last to first, which is the start first, and so every jump is forward. */
static void decide(GArray *program, const GArray *diagram, unsigned int start)
{
	guint last_slot = program->len + 2 + SLOT * (diagram->len - 1);

	jump(program, BPF_JMP32 | BPF_JNE | BPF_K, BPF_REG_1, PERF_TYPE_RAW,
	     last_slot - SLOT * DECIDED_YES);
	jump(program, BPF_JMP | BPF_JA, 0, 0, last_slot - SLOT * start);
	for (guint index = diagram->len - 1; index >= FIRST_TEST; index--) {
		const struct decision *decision = &g_array_index(diagram, struct decision, index);

		jump(program, BPF_JMP32 | BPF_JSET | BPF_K, FIRST_WORD + decision->bit / 32,
		     1u << decision->bit % 32, last_slot - SLOT * decision->if_set);
		jump(program, BPF_JMP | BPF_JA, 0, 0, last_slot - SLOT * decision->if_clear);
	}
	answer(program, 0);
	/* A driver's own word for an event that it lacks. After EINVAL, perf would try again. */
	answer(program, -ENOENT);
}

GArray *event_hook_program(const char *vmlinux, const GArray *patterns, int *hook, GError **error)
{
	g_autoptr(GArray) program = g_array_new(FALSE, FALSE, sizeof(struct bpf_insn));
	unsigned int start;
	g_autoptr(GArray) diagram = decision_diagram(patterns, &start);
	struct layout layout = { 0 };

	if (start == DECIDED_YES)
		return g_steal_pointer(&program);
	layout.btf = btf__parse_elf(vmlinux, NULL);
	*hook = layout.btf ? btf__find_by_name_kind(layout.btf, HOOK, BTF_KIND_FUNC) : -1;
	if (*hook < 0)
		layout.missing = HOOK;
	else
		load_event(program, &layout);
	btf__free(layout.btf);
	if (layout.missing) {
		fail_with(error, "the kernel '%s' has no BTF for %s; build or unpack vpmu again",
			  vmlinux, layout.missing);
		return NULL;
	}
	decide(program, diagram, start);
	return g_steal_pointer(&program);
}
