// SPDX-License-Identifier: MIT
/* What a misprediction costs, and how much the branch predictors can learn. */
#include <math.h>
#include "calibrate/x86/code.h"
#include "calibrate/x86/experiments.h"
#include "calibrate/x86/loads.h"

#define BLOCK_SIZE 16
#define TRAINING_PASSES 12
/* Less than this between a hit and a miss, and nothing was being predicted. */
#define LEAST_GAIN_CYCLES 2

#define WORD_BITS 64
#define UNLEARNABLE_OUTCOMES (2 * MIB)
#define MOST_OUTCOMES (256 * KIB)
#define TIMED_WORDS 128

#define FILTERED_BYTES (512 * KIB)
#define TIMED_BYTES (8 * KIB)
#define JUMP_AND_ADD_SIZE 5

#define HANDLERS 32
#define SUCCESSORS 4
#define HANDLER_SIZE 32
#define MOST_TARGETS (32 * KIB)

#define MOST_HISTORY 256
#define HISTORY_ITERATIONS 500
#define DELAYING_MULTIPLIES 12

#define MOST_DEPTH 128
#define FUNCTION_SIZE 64

enum {
	SIZES,
	LEARNT,
	RANDOM,
	NESTED,
	SHALLOW,
	L1_HIT
};

/* The length at which the cost is half way from @learnt to @random. */
static double half_gain(const struct trial *trial, double learnt, double random)
{
	struct curve curve = trial_curve(trial, SIZES);

	return random - learnt >= LEAST_GAIN_CYCLES ?
		       curve_crossing(&curve, (learnt + random) / 2) :
		       NAN;
}

struct outcomes {
	uint64_t position, mask;
	const uint32_t *bits;
};

/* A branch for each bit of a word. The next word is loaded early, so that none has to wait. */
static kernel_fn *outcomes_kernel(struct bench *bench)
{
	struct code code = code_begin();
	size_t first;

	emit(&code, "mov rcx, [r14+%zu]; mov rbx, [r14+%zu]; mov rsi, [r14+%zu]",
	     offsetof(struct outcomes, position), offsetof(struct outcomes, mask),
	     offsetof(struct outcomes, bits));
	emit(&code, "mov rdx, [rsi+rcx*8]");
	code_begin_loop(&code);
	emit(&code, "mov rax, rdx; inc rcx; and rcx, rbx; mov rdx, [rsi+rcx*8]");
	code_align(&code, BLOCK_SIZE);
	first = code_here(&code);
	emit(&code, "add rax, rax");
	emit_hop(&code, IF_CARRY, BLOCK_SIZE);
	code_repeat(&code, first, WORD_BITS);
	code_end_loop(&code);
	emit(&code, "mov [r14+%zu], rcx", offsetof(struct outcomes, position));
	code_return(&code);
	return code_install(&code, bench);
}

static void train_outcomes(struct probe *probe)
{
	probe->kernel(TRAINING_PASSES * MAX((uint64_t)probe->x / WORD_BITS, TIMED_WORDS),
		      probe->data);
}

static void add_outcomes(struct trial *trial, int series, const uint32_t *bits, size_t length)
{
	struct outcomes *outcomes = trial_keep(trial, g_new(struct outcomes, 1));
	size_t words = length / WORD_BITS;

	*outcomes = (struct outcomes){ .mask = words - 1, .bits = bits };
	trial_add(trial, (struct probe){ .series = series,
					 .x = (double)length,
					 .kernel = outcomes_kernel(trial->bench),
					 .data = outcomes,
					 .units = WORD_BITS,
					 .iterations = TIMED_WORDS,
					 .before = series == RANDOM ? NULL : train_outcomes,
					 .is_random = true });
}

static const uint32_t *add_extremes(struct trial *trial)
{
	size_t count = UNLEARNABLE_OUTCOMES / 32;
	uint32_t *bits = trial_keep(trial, g_new(uint32_t, count));

	for (size_t i = 0; i < count; i++)
		bits[i] = g_rand_int(trial->bench->random);
	add_outcomes(trial, LEARNT, bits, 4 * (size_t)WORD_BITS);
	add_outcomes(trial, RANDOM, bits, UNLEARNABLE_OUTCOMES);
	return bits;
}

/*
 * A loop that loads a byte and branches on it. Straight code whose conditions are already in
 * registers recovers sooner than programs do.
 */
static void add_byte_filter(struct trial *trial, int series, const uint8_t *bytes)
{
	struct outcomes *outcomes = trial_keep(trial, g_new(struct outcomes, 1));
	struct code code = code_begin();

	*outcomes = (struct outcomes){ .mask = FILTERED_BYTES - 1, .bits = (const void *)bytes };
	emit(&code, "mov rsi, [r14+%zu]; mov rcx, [r14+%zu]; add rsi, rcx; add rcx, r15",
	     offsetof(struct outcomes, bits), offsetof(struct outcomes, position));
	emit(&code, "and rcx, [r14+%zu]; mov [r14+%zu], rcx", offsetof(struct outcomes, mask),
	     offsetof(struct outcomes, position));
	code_begin_loop(&code);
	emit(&code, "mov eax, [rsi]; add rsi, 1; test al, al");
	emit_jump(&code, IF_NOT_ZERO, code_here(&code) + JUMP_AND_ADD_SIZE);
	emit(&code, "add rdx, rax");
	trial_add(trial, (struct probe){ .series = series,
					 .kernel = code_finish(&code, trial->bench),
					 .data = outcomes,
					 .units = 1,
					 .iterations = TIMED_BYTES,
					 .is_random = true });
}

static void prepare_mispredict(struct trial *trial)
{
	const size_t size = FILTERED_BYTES + TIMED_BYTES + sizeof(uint32_t);
	uint8_t *bytes = trial_keep(trial, g_malloc0(2 * size));

	for (size_t i = 0; i < size; i++)
		bytes[i] = g_rand_boolean(trial->bench->random);
	add_byte_filter(trial, RANDOM, bytes);
	add_byte_filter(trial, LEARNT, bytes + size);
	add_chase(trial, L1_HIT, trial_keep(trial, g_malloc(SMALL_PAGE)), SMALL_PAGE / LINE, LINE);
}

static void conclude_mispredict(struct trial *trial)
{
	/* Half of the guesses are right by chance. After a wrong one, the next load starts anew. */
	trial_find(trial, "mispredict", FOUND_NUMBER,
		   2 * (trial_cost(trial, RANDOM) - trial_cost(trial, LEARNT)) -
			   trial_cost(trial, L1_HIT));
}

static void prepare_directions(struct trial *trial)
{
	const uint32_t *bits = add_extremes(trial);

	for (size_t length = 512; length <= MOST_OUTCOMES; length *= 2)
		add_outcomes(trial, SIZES, bits, length);
}

static void conclude_directions(struct trial *trial)
{
	trial_find(trial, "directions", FOUND_POWER_OF_TWO,
		   half_gain(trial, trial_cost(trial, LEARNT), trial_cost(trial, RANDOM)));
}

static void train_targets(struct probe *probe)
{
	probe->kernel(TRAINING_PASSES * probe->iterations, probe->data);
}

static unsigned int random_successor(struct bench *bench, unsigned int handler)
{
	unsigned int first = handler * SUCCESSORS + handler * SUCCESSORS / HANDLERS + 1;

	return (first + g_rand_int_range(bench->random, 0, SUCCESSORS)) % HANDLERS;
}

/* Like an interpreter: each handler jumps to the next in a list, whose last entry ends the loop. */
static void add_targets(struct trial *trial, size_t length, bool is_varied)
{
	static const char dispatch[] = "add rsi, 8; jmp [rsi-8]";
	uintptr_t *list = trial_keep(trial, g_new(uintptr_t, length));
	struct code code = code_begin();
	unsigned int handler = 0;
	size_t first, end;
	kernel_fn *kernel;

	code_begin_loop(&code);
	emit(&code, "mov rsi, r14; %s", dispatch);
	code_align(&code, HANDLER_SIZE);
	first = code_here(&code);
	emit(&code, "%s", dispatch);
	code_align(&code, HANDLER_SIZE);
	code_repeat(&code, first, HANDLERS);
	end = code_here(&code);
	kernel = code_finish(&code, trial->bench);

	for (size_t i = 0; i < length - 1; i++) {
		handler = is_varied ? random_successor(trial->bench, handler) : i;
		list[i] = (uintptr_t)kernel + first + (size_t)handler * HANDLER_SIZE;
	}
	list[length - 1] = (uintptr_t)kernel + end;
	trial_add(trial, (struct probe){ .series = SIZES,
					 .x = (double)length,
					 .kernel = kernel,
					 .data = list,
					 .units = (double)length,
					 .iterations = MAX(4 * KIB / length, 1),
					 .before = train_targets });
}

static void prepare_targets(struct trial *trial)
{
	for (size_t length = 64; length <= MOST_TARGETS; length = next_size(length, 2))
		add_targets(trial, length, true);
}

static void conclude_targets(struct trial *trial)
{
	struct curve curve = trial_curve(trial, SIZES);

	trial_find(trial, "targets", FOUND_POWER_OF_TWO,
		   half_gain(trial, curve_at(&curve, 0), curve_at(&curve, MOST_TARGETS)));
}

static void prepare_indirect(struct trial *trial)
{
	add_targets(trial, HANDLERS + 1, false);
}

static void prepare_varied_indirect(struct trial *trial)
{
	add_targets(trial, (size_t)HANDLERS * SUCCESSORS, true);
}

static void conclude_cost(struct trial *trial)
{
	trial_find(trial, trial->experiment->keys, FOUND_NUMBER, trial_cost(trial, SIZES));
}

struct correlation {
	uint64_t seed;
	uint64_t second_bit; /* of each random number; the first branch tests the top one */
};

/* A random branch, then jumps, then a branch that is slow to resolve and so dear to mispredict. */
static kernel_fn *history_kernel(struct bench *bench, unsigned int distance)
{
	struct code code = code_begin();
	size_t start;

	emit(&code, "mov rax, [r14+%zu]; mov rsi, [r14+%zu]", offsetof(struct correlation, seed),
	     offsetof(struct correlation, second_bit));
	emit(&code, "mov rbx, 6364136223846793005; mov edi, 1");
	code_begin_loop(&code);
	emit(&code, "mov rcx, rax; mov rdx, rax; imul rax, rbx; inc rax; add rcx, rcx");
	emit_hop(&code, IF_CARRY, 2 * (size_t)BLOCK_SIZE);
	start = code_here(&code);
	emit_hop(&code, ALWAYS, 2 * (size_t)BLOCK_SIZE);
	code_repeat(&code, start, distance - 1);
	start = code_here(&code);
	emit(&code, "imul rdx, rdi");
	code_repeat(&code, start, DELAYING_MULTIPLIES);
	emit(&code, "test rdx, rsi");
	emit_hop(&code, IF_NOT_ZERO, 2 * (size_t)BLOCK_SIZE);
	code_end_loop(&code);
	emit(&code, "mov [r14+%zu], rax", offsetof(struct correlation, seed));
	code_return(&code);
	return code_install(&code, bench);
}

static void train_history(struct probe *probe)
{
	probe->kernel(4 * probe->iterations, probe->data);
}

static void prepare_history(struct trial *trial)
{
	for (unsigned int distance = 4; distance <= MOST_HISTORY;
	     distance = next_size(distance, distance < 32 ? 2 : 8)) {
		for (int series = LEARNT; series <= RANDOM; series++) {
			struct correlation *data = trial_keep(trial, g_new(struct correlation, 1));

			*data = (struct correlation){ distance,
						      UINT64_C(1) << (series == LEARNT ? 63 : 55) };
			trial_add(trial,
				  (struct probe){ .series = series,
						  .x = distance,
						  .kernel = history_kernel(trial->bench, distance),
						  .data = data,
						  .units = 1,
						  .iterations = HISTORY_ITERATIONS,
						  .before = train_history,
						  .is_random = true });
		}
	}
}

static void conclude_history(struct trial *trial)
{
	struct curve loss = trial_curve(trial, LEARNT), random = trial_curve(trial, RANDOM);
	double near, reach = NAN;

	for (unsigned int i = 0; i < loss.count; i++)
		loss.y[i] -= curve_at(&random, loss.x[i]);
	near = curve_at(&loss, 0);
	if (near <= -LEAST_GAIN_CYCLES)
		reach = curve_at(&loss, MOST_HISTORY) <= near / 2 ? MOST_HISTORY :
								    curve_crossing(&loss, near / 2);
	trial_find(trial, "history", FOUND_COUNT, reach);
}

/*
 * All calls end at one return, so that its address alone does not tell where it goes. The shallow
 * series has as many branches in the same places, and so meets the front end's other limits alike.
 */
static void add_calls(struct trial *trial, int series, unsigned int calls)
{
	struct code code = code_begin();
	size_t last;

	code_begin_loop(&code);
	last = code.loop + (size_t)calls * FUNCTION_SIZE;
	emit_jump(&code, CALL, code.loop + FUNCTION_SIZE);
	code_end_loop(&code);
	code_return(&code);
	code_align(&code, FUNCTION_SIZE);
	while (code_here(&code) < last) {
		size_t next = code_here(&code) + FUNCTION_SIZE;

		emit_jump(&code, CALL, series == NESTED ? next : last);
		emit_jump(&code, ALWAYS, series == NESTED ? last : next);
		code_align(&code, FUNCTION_SIZE);
	}
	emit(&code, "ret");
	trial_add(trial, (struct probe){ .series = series,
					 .x = calls,
					 .kernel = code_install(&code, trial->bench),
					 .units = calls });
}

static void prepare_returns(struct trial *trial)
{
	for (unsigned int calls = 6; calls <= MOST_DEPTH; calls = next_size(calls, 16)) {
		add_calls(trial, NESTED, calls);
		add_calls(trial, SHALLOW, calls);
	}
}

static void conclude_returns(struct trial *trial)
{
	struct curve nested = trial_curve(trial, NESTED), shallow = trial_curve(trial, SHALLOW);
	struct curve curve = curve_without(&nested, &shallow);

	trial_find(
		trial, "returns", FOUND_COUNT,
		curve_step(&curve, (struct step_shape){ .span = 1.5, .ratio = 1.4, .share = 0.1 }));
}

const struct experiment predictor_experiments[] = {
	{ "mispredict", prepare_mispredict, conclude_mispredict, NULL },
	{ "directions", prepare_directions, conclude_directions, NULL },
	{ "targets", prepare_targets, conclude_targets, NULL },
	{ "indirect", prepare_indirect, conclude_cost, NULL },
	{ "varied-indirect", prepare_varied_indirect, conclude_cost, NULL },
	{ "history", prepare_history, conclude_history, NULL },
	{ "returns", prepare_returns, conclude_returns, NULL },
	{ 0 },
};
