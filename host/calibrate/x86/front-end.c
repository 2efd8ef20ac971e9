// SPDX-License-Identifier: MIT
/* How fast the core runs, and takes in straight code and taken branches. */
#include <math.h>
#include "calibrate/x86/code.h"
#include "calibrate/x86/experiments.h"

#define WIDTH_COPIES 8
/* A width further than this from a whole number was cut short by something else. */
#define WIDTH_SLACK 0.3

/* Too long for the decoders to keep up with the operation cache. */
#define LONG_INSTRUCTION 7
#define USUAL_INSTRUCTION 4
#define SURELY_CACHED 512
#define CODE_IN_L2 (128 * KIB)

#define LEAST_BURST 3
#define MOST_BURST 24
#define LEAST_BURST_CYCLES 0.6

#define BLOCK_SIZE 16
#define FEW_BRANCHES 32
#define UNEVEN_BRANCHES 64

enum {
	SIZES,
	IN_L1,
	IN_L2,
	FEW
};

static const guint8 ignored_prefix = 0x3e;

static void add_lanes(struct trial *trial, const char *text, unsigned int instructions)
{
	struct code code = code_begin();

	code_begin_loop(&code);
	emit_lanes(&code, text, LANES);
	code_repeat(&code, code.loop, WIDTH_COPIES);
	/* The loop's own branch is one more. */
	trial_add(trial, (struct probe){ .series = SIZES,
					 .kernel = code_finish(&code, trial->bench),
					 .units = instructions * LANES * WIDTH_COPIES + 1 });
}

/* Each timing of any probe finds the frequency. */
static void prepare_frequency(struct trial *trial)
{
	add_lanes(trial, "add $r, rbx", 1);
}

static void conclude_frequency(struct trial *trial)
{
	trial_find(trial, "frequency", FOUND_COUNT, stopwatch_megahertz(trial->watch));
}

/* The instructions zero a register, for which they need no port. */
static void add_straight_code(struct trial *trial, int series, size_t count, size_t length)
{
	static const char *const registers[] = { "r8", "r9", "r10", "r11" };
	struct code code = code_begin();

	code_begin_loop(&code);
	for (size_t i = 0; i < G_N_ELEMENTS(registers); i++) {
		for (size_t bytes = 3; bytes < length; bytes++)
			g_byte_array_append(code.bytes, &ignored_prefix, 1);
		emit(&code, "xor %s, %s", registers[i], registers[i]);
	}
	code_repeat(&code, code.loop, count / G_N_ELEMENTS(registers));
	trial_add(trial, (struct probe){ .series = series,
					 .x = (double)count,
					 .kernel = code_finish(&code, trial->bench),
					 .units = (double)count });
}

/* Each mix avoids some core's other limits. NOPs would not do, as some cores fuse them. */
static void prepare_width(struct trial *trial)
{
	add_straight_code(trial, SIZES, SURELY_CACHED, USUAL_INSTRUCTION + 1);
	add_lanes(trial, "xor $e, $e; xorps $x, $x", 2);
	add_lanes(trial, "add $r, r14; lea rbx, [r14+8]; mov ebx, [rsp]; pand $x, xmm15", 4);
}

static void conclude_width(struct trial *trial)
{
	struct curve mixes = trial_curve(trial, SIZES);
	double width = 1 / quantile(mixes.y, mixes.count, 0);

	trial_find(trial, "width", FOUND_COUNT,
		   fabs(width - round(width)) <= WIDTH_SLACK ? width : NAN);
}

/* Loops of growing length within one line, whose last micro-operation is their branch. */
static void prepare_bursts(struct trial *trial)
{
	for (unsigned int uops = LEAST_BURST; uops <= MOST_BURST + 1; uops++) {
		/* Prefixes take the place of padding, which would be one more micro-operation. */
		size_t prefixes = code_padding_before_loop_end(2 * ((size_t)uops - 1));
		struct code code = code_begin();

		code_begin_loop(&code);
		for (size_t i = 0; i < uops - 1; i++) {
			g_byte_array_append(code.bytes, &ignored_prefix, i < prefixes);
			emit(&code, "xor eax, eax");
		}
		trial_add(trial, (struct probe){ .series = SIZES,
						 .x = uops,
						 .kernel = code_finish(&code, trial->bench),
						 .units = 1 });
	}
}

/* The width alone makes the time grow evenly. A further burst adds much for one micro-operation. */
static void conclude_bursts(struct trial *trial)
{
	struct curve curve = trial_curve(trial, SIZES);
	double burst = MOST_BURST, next = curve.count ? 0 : NAN;

	for (unsigned int i = 1; i < curve.count && next == 0; i++) {
		if (curve.y[i] - curve.y[i - 1] >= LEAST_BURST_CYCLES) {
			burst = curve.x[i - 1];
			next = round(curve.y[i]) - 1;
		}
	}
	trial_find(trial, "burst", FOUND_COUNT, isnan(next) ? NAN : burst);
	trial_find(trial, "next-burst", FOUND_NUMBER, next);
}

static size_t instructions_in_l1(const struct trial *trial)
{
	return trial->bench->cpu.l1i.size * 7 / 8 / USUAL_INSTRUCTION;
}

static void prepare_decoding(struct trial *trial)
{
	for (unsigned int count = 256; count <= 24 * KIB; count = next_size(count, 8))
		add_straight_code(trial, SIZES, count, LONG_INSTRUCTION);
	if (instructions_in_l1(trial))
		add_straight_code(trial, IN_L1, instructions_in_l1(trial), USUAL_INSTRUCTION);
	add_straight_code(trial, IN_L2, CODE_IN_L2 / USUAL_INSTRUCTION, USUAL_INSTRUCTION);
}

static void conclude_decoding(struct trial *trial)
{
	struct curve curve = trial_curve(trial, SIZES);
	/* The first rise, since a steeper one may follow at the size of L1I. */
	double cached = curve_crossing(&curve, 1.2 * curve_at(&curve, SURELY_CACHED));
	bool l1_is_larger = (double)instructions_in_l1(trial) >= 1.5 * cached;

	trial_find(trial, "op-cache", FOUND_COUNT, 64 * round(cached / 64));
	trial_find(trial, "decode-width", FOUND_NUMBER,
		   isnan(cached) ? NAN : 1 / trial_cost(trial, l1_is_larger ? IN_L1 : IN_L2));
}

static void add_jumps(struct trial *trial, int series, unsigned int count, size_t block_size)
{
	struct code code = code_begin();

	code_begin_loop(&code);
	emit(&code, "mov eax, 1");
	emit_hop(&code, ALWAYS, block_size);
	code_repeat(&code, code.loop, count - 1);
	trial_add(trial, (struct probe){ .series = series,
					 .x = count,
					 .kernel = code_finish(&code, trial->bench),
					 .units = count });
}

/* The blocks lie unevenly, as a program's do. A front end that pairs branches cannot pair all. */
static void prepare_taken_branch(struct trial *trial)
{
	struct code code = code_begin();

	code_begin_loop(&code);
	for (size_t i = 0; i < UNEVEN_BRANCHES; i++) {
		emit(&code, "lea rax, [rbx+1]; lea rdx, [rbx+2]; lea rcx, [rbx+3]; test rsp, rsp");
		emit_skip(&code, IF_NOT_ZERO, g_rand_int_range(trial->bench->random, 4, 48));
	}
	trial_add(trial, (struct probe){ .series = FEW,
					 .kernel = code_finish(&code, trial->bench),
					 .units = UNEVEN_BRANCHES + 1 });
}

/* Each call has a function of its own. The cost is the mean of a call and a return. */
static void prepare_call(struct trial *trial)
{
	const size_t calls = FEW_BRANCHES / 2, functions = KIB;
	struct code code = code_begin();

	code_begin_loop(&code);
	for (size_t i = 0; i < calls; i++) {
		emit_jump(&code, CALL, functions + i * 2 * BLOCK_SIZE);
		code_align(&code, BLOCK_SIZE);
	}
	code_end_loop(&code);
	code_return(&code);
	code_align(&code, functions);
	emit(&code, "mov eax, 1; ret");
	code_align(&code, 2 * (size_t)BLOCK_SIZE);
	code_repeat(&code, functions, calls);
	trial_add(trial, (struct probe){ .series = FEW,
					 .kernel = code_install(&code, trial->bench),
					 .units = FEW_BRANCHES + 1 });
}

static void conclude_few_branches(struct trial *trial)
{
	trial_find(trial, trial->experiment->keys, FOUND_NUMBER, trial_cost(trial, FEW));
}

/* It starts beyond the small, fast buffers, whose steps are not the one that is sought. */
static void prepare_many_branches(struct trial *trial)
{
	for (unsigned int count = KIB; count <= 48 * KIB; count = next_size(count, 4))
		add_jumps(trial, SIZES, count, BLOCK_SIZE);
}

static void conclude_many_branches(struct trial *trial)
{
	struct curve curve = trial_curve(trial, SIZES);
	double remembered =
		curve_step(&curve, (struct step_shape){ .span = 2, .ratio = 1.5, .share = 0.25 });

	trial_find(trial, "taken-branches", FOUND_COUNT, remembered);
	trial_find(trial, "redirect", FOUND_NUMBER, curve_at(&curve, 3 * remembered));
}

const struct experiment front_end_experiments[] = {
	{ "frequency", prepare_frequency, conclude_frequency, NULL },
	{ "width", prepare_width, conclude_width, NULL },
	{ "op-cache decode-width", prepare_decoding, conclude_decoding, NULL },
	{ "burst next-burst", prepare_bursts, conclude_bursts, NULL },
	{ "taken-branch", prepare_taken_branch, conclude_few_branches, NULL },
	{ "call", prepare_call, conclude_few_branches, NULL },
	{ "taken-branches redirect", prepare_many_branches, conclude_many_branches, NULL },
	{ 0 },
};
