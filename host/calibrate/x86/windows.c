// SPDX-License-Identifier: MIT
/*
 * How far the core looks ahead. Two chains of misses to memory take turns, with fillers between
 * them. The time doubles when the fillers no longer let one miss start before the other has ended.
 */
#include "calibrate/x86/experiments.h"
#include "calibrate/x86/loads.h"

#define PAIRS 64

struct window {
	const char *const *fillers; /* are used in turn, up to NULL */
	unsigned int least, most;
	unsigned int overhead; /* what the two misses themselves take of the window */
};

/* In a filler, $m is the register that the miss before it loads. */
static void emit_filler(struct code *code, const char *filler, const char *miss)
{
	g_autoptr(GString) text = g_string_new(filler);

	g_string_replace(text, "$m", miss, 0);
	emit(code, "%s", text->str);
}

static void emit_fillers(struct code *code, const char *const *fillers, const char *miss,
			 unsigned int count)
{
	unsigned int kinds = g_strv_length((char **)fillers);
	size_t start = code_here(code);

	g_assert(kinds);
	for (unsigned int i = 0; i < kinds; i++)
		emit_filler(code, fillers[i], miss);
	code_repeat(code, start, count / kinds);
	for (unsigned int i = 0; i < count % kinds; i++)
		emit_filler(code, fillers[i], miss);
}

static void prepare(struct trial *trial)
{
	const struct window *window = trial->experiment->detail;
	struct load_list *list = load_list_new(trial, REGION_UNCACHED, 2 * PAIRS);

	for (unsigned int size = window->least; list && size <= window->most;
	     size = next_size(size, 16)) {
		struct code code = load_list_begin();

		load_list_emit(&code, "rax");
		emit_fillers(&code, window->fillers, "rax", size - window->overhead);
		load_list_emit(&code, "rcx");
		emit_fillers(&code, window->fillers, "rcx", size - window->overhead);
		trial_add(trial, (struct probe){ .x = size,
						 .kernel = code_finish(&code, trial->bench),
						 .data = list,
						 .units = 1,
						 .iterations = PAIRS,
						 .before = load_list_pick_uncached });
	}
}

static void conclude(struct trial *trial)
{
	struct curve curve = trial_curve(trial, 0);

	trial_find(trial, trial->experiment->keys, FOUND_COUNT,
		   curve_step(&curve,
			      (struct step_shape){ .span = 1.25, .ratio = 1.25, .share = 0.5 }));
}

/* Two in three write an integer register. The stores go to the red zone. */
static const char *const ordinary[] = {
	"add r8, rbx",
	"mov r9, [r14]",
	"lea r10, [rbx+8]",
	"cmp r11, rbx",
	"xor r11, rbx",
	"lea rdi, [rbx+r14]",
	"paddd xmm1, xmm2",
	"sub r12, rbx",
	"mov r13, [r14]",
	"mov [rsp-8], rbx",
	"and rbp, rbx",
	"test r8, rbx",
	NULL,
};
static const char *const dependent[] = { "lea r8, [$m+rbx]", "cmp $m, rbx", NULL };
static const char *const stores[] = { "mov [rsp-8], rbx", NULL };

const struct experiment window_experiments[] = {
	{ "window", prepare, conclude, &(const struct window){ ordinary, 32, 992, 5 } },
	{ "scheduler", prepare, conclude, &(const struct window){ dependent, 12, 248, 0 } },
	{ "store-buffer", prepare, conclude, &(const struct window){ stores, 12, 248, 0 } },
	{ 0 },
};
