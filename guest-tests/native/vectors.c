// SPDX-License-Identifier: MIT
/*
 * Usage: vectors SEED TRIALS [TEXT]
 * Runs SSE and AVX instructions on awkward numbers, with each rounding mode and with and without
 * FTZ and DAZ. Prints a digest of each one's results and flags, or every trial of the one named.
 */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include "native.h"

#define MXCSR_MASKS 0x1f80
#define MXCSR_FLAGS 0x3f
#define MODES 16
#define ARITHMETIC_FLAGS 0x8d5
#define OPERAND_PAGE 0x10000000
/* Now and then the operand's page is new to the TLB. */
#define TRIALS_PER_MISS 64

union vector {
	uint64_t doubles[4];
	uint32_t floats[8];
};

struct registers {
	union vector ymm[3];
	uint64_t rax, mxcsr, flags;
};

struct form {
	const char *text;
	void (*run)(struct registers *registers, const void *operand);
	size_t operand_size;
};

extern const struct form forms[], forms_end[];

static uint64_t draw_number(unsigned int exponent_bits, unsigned int fraction_bits)
{
	uint64_t ones = (UINT64_C(1) << fraction_bits) - 1, top = (1u << exponent_bits) - 1;
	uint64_t bias = top / 2, any = draw() & ones;
	/* Zeros, denormals, infinities, NaNs, and where results and conversions run out of range.
	 */
	const uint64_t exponents[] = { 0,
				       0,
				       1,
				       2,
				       top,
				       top - 1,
				       bias - 1,
				       bias,
				       bias + 1,
				       bias + 31,
				       bias + 63,
				       bias / 2,
				       bias - 126,
				       bias + 127,
				       bias + draw_below(fraction_bits),
				       draw_below(top) };
	const uint64_t fractions[] = { 0,
				       0,
				       1,
				       ones,
				       ones - 1,
				       ones / 2 + 1,
				       any,
				       any,
				       (any << draw_below(fraction_bits)) & ones,
				       any >> draw_below(fraction_bits) };
	uint64_t exponent = exponents[draw_below(COUNT_OF(exponents))];
	uint64_t fraction = fractions[draw_below(COUNT_OF(fractions))];

	return ((draw() & 1) << exponent_bits | exponent) << fraction_bits | fraction;
}

static struct registers draw_registers(bool doubles, unsigned int mode)
{
	struct registers drawn = { .rax = draw() };

	drawn.rax >>= draw_below(2) ? draw_below(64) : 0;
	/* The rounding mode and FTZ are neighbours. Flags that are set must stay so. */
	drawn.mxcsr = MXCSR_MASKS | (mode & 7) << 13 | (mode >> 3) << 6;
	drawn.mxcsr |= draw_below(4) ? 0 : draw() & MXCSR_FLAGS;
	for (union vector *ymm = drawn.ymm; ymm < drawn.ymm + COUNT_OF(drawn.ymm); ymm++) {
		for (size_t i = 0; doubles && i < COUNT_OF(ymm->doubles); i++)
			ymm->doubles[i] = draw_number(11, 52);
		for (size_t i = 0; !doubles && i < COUNT_OF(ymm->floats); i++)
			ymm->floats[i] = draw_number(8, 23);
	}
	return drawn;
}

static void print_words(const void *data, size_t size, const char *end)
{
	for (const uint64_t *word = data; size; size -= sizeof(*word))
		printf("%016" PRIx64 " ", *word++);
	printf("%s", end);
}

static uint64_t try_form(const struct form *form, const struct registers *inputs, long count,
			 bool verbose)
{
	/* It ends where the memory does, so that to read more is to fault. */
	uint8_t *operand = (uint8_t *)OPERAND_PAGE + PAGE - form->operand_size;
	uint64_t results = 0;

	for (long i = 0; i < count; i++) {
		struct registers after = inputs[i];

		memcpy(operand, &after.ymm[2], form->operand_size);
		if (form->operand_size && i % TRIALS_PER_MISS == 0) {
			protect(OPERAND_PAGE, PAGE, PROT_READ);
			protect(OPERAND_PAGE, PAGE, PROT_READ | PROT_WRITE);
		}
		form->run(&after, operand);
		after.flags &= ARITHMETIC_FLAGS;
		results = digest(results, &after.ymm[0], sizeof(after.ymm[0]));
		results = digest(results, &after.rax, 3 * sizeof(uint64_t));
		if (verbose) {
			print_words(&inputs[i], sizeof(after) - sizeof(after.flags), "-> ");
			print_words(&after.ymm[0], sizeof(after.ymm[0]), "");
			print_words(&after.rax, 3 * sizeof(uint64_t), "\n");
		}
	}
	return results;
}

int main(int argc, char **argv)
{
	long count = read_arguments(argc, argv) * MODES * 2;
	struct registers *inputs = calloc(count, sizeof(*inputs));
	const char *only = argv[3];

	if (!inputs)
		err(1, "calloc");
	map_at(OPERAND_PAGE, PAGE, PROT_READ | PROT_WRITE);
	for (long i = 0; i < count; i++)
		inputs[i] = draw_registers(i & 1, i / 2 % MODES);
	setlinebuf(stdout);
	for (const struct form *form = forms; form < forms_end; form++) {
		if (!only || strcmp(only, form->text) == 0)
			printf("%s: %016" PRIx64 "\n", form->text,
			       try_form(form, inputs, count, only));
	}
	free(inputs);
	return 0;
}
