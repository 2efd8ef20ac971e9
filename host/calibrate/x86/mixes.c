// SPDX-License-Identifier: MIT
/*
 * What the integer units sustain. Work that depends on other work leaves some idle, as a scheduler
 * cannot place it ideally. So these are small random loops, and the middle one counts.
 */
#include <math.h>
#include "calibrate/x86/code.h"
#include "calibrate/x86/experiments.h"

#define LOOPS 15
/* With a load, the extras and the loop's branch, that is short enough for any front end. */
#define STEPS 7
#define EXTRAS 2
#define CHAIN_STEPS 128

enum {
	ADDITIONS,
	STORES,
	ADDRESSES,
	MULTIPLICATIONS,
	MIXES,
	CHAIN = MIXES
};

static void emit_extra(struct code *code, int mix, const char *value)
{
	if (mix == STORES)
		emit(code, "mov [rsp-8], %s", value);
	else if (mix == ADDRESSES)
		emit(code, "lea %s, [%s+rbx+8]", value, value);
	else
		emit(code, "%s %s, rbx", mix == MULTIPLICATIONS ? "imul" : "add", value);
}

/* Each step takes one of the two latest values, and either adds it up, copies it or changes it. */
static void add_loop(struct trial *trial, int mix, unsigned int number)
{
	static const char *const values[] = { "rax", "rcx", "rdx", "rsi", "rdi" };
	static const char *const sums[] = { "r8", "r9", "r10" };
	g_autoptr(GRand) random = g_rand_new_with_seed(number);
	unsigned int latest = 0, summed = 0;
	struct code code = code_begin();

	code_begin_loop(&code);
	emit(&code, "mov %s, [rsp]", values[latest]);
	for (int i = 1; i <= STEPS; i++) {
		const char *value = values[latest - (latest && g_rand_boolean(random))];
		int choice = g_rand_int_range(random, 0, 4);

		if (choice == 0 && summed < G_N_ELEMENTS(sums))
			emit(&code, "add %s, %s", sums[summed++], value);
		else if (choice == 1 && latest + 1 < G_N_ELEMENTS(values))
			emit(&code, "lea %s, [%s+rbx]", values[++latest], value);
		else
			emit(&code, "xor %s, rbx", value);
		if (i % (STEPS / EXTRAS) == 0)
			emit_extra(&code, mix, value);
	}
	trial_add(trial, (struct probe){ .series = mix,
					 .x = number,
					 .kernel = code_finish(&code, trial->bench),
					 .units = 1 });
}

static void prepare(struct trial *trial)
{
	struct code code = code_begin();

	code_begin_loop(&code);
	emit(&code, "add rax, rbx");
	code_repeat(&code, code.loop, CHAIN_STEPS);
	trial_add(trial, (struct probe){ .series = CHAIN,
					 .kernel = code_finish(&code, trial->bench),
					 .units = CHAIN_STEPS });
	for (int mix = 0; mix < MIXES; mix++) {
		for (unsigned int number = 0; number < LOOPS; number++)
			add_loop(trial, mix, number);
	}
}

static void find_turns(struct trial *trial, const char *key, int mix, double interval)
{
	double turns = 1 + (trial_median_cost(trial, mix) - trial_median_cost(trial, ADDITIONS)) /
				   EXTRAS / interval;

	trial_find(trial, key, FOUND_COUNT, turns < 0 ? 0 : round(turns));
}

static void conclude(struct trial *trial)
{
	/* The loop's branch takes a turn too. */
	double interval = trial_median_cost(trial, ADDITIONS) / (STEPS + EXTRAS + 1);

	trial_find_pair(trial, "alu", FOUND_COST, trial_cost(trial, CHAIN), interval);
	find_turns(trial, "store-turns", STORES, interval);
	find_turns(trial, "address-turns", ADDRESSES, interval);
	find_turns(trial, "multiply-turns", MULTIPLICATIONS, interval);
}

const struct experiment mix_experiments[] = {
	{ "alu store-turns address-turns multiply-turns", prepare, conclude, NULL },
	{ 0 },
};
