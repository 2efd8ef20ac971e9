// SPDX-License-Identifier: MIT
/*
 * Usage: strings SEED TRIALS
 * Runs REP MOVS and REP STOS in both directions, over themselves and over pages that fault.
 * Prints for each trial the registers at its end and a digest of the memory.
 */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include "native.h"

#define DATA 0x10000000
#define PAGES 96
#define MIDDLE (DATA + PAGES / 2 * PAGE)
/* Past 65,536 bytes, after which an emulator looks for interrupts. */
#define MOST_BYTES (20 * PAGE)

struct registers {
	uint64_t to, from, count, value;
};

#define STRING(name)                                                          \
	static void name(struct registers *r, bool down)                      \
	{                                                                     \
		asm volatile("test %4, %4; jz 1f; std; 1: rep " #name "; cld" \
			     : "+D"(r->to), "+S"(r->from), "+c"(r->count)     \
			     : "a"(r->value), "r"(down)                       \
			     : "memory", "cc");                               \
	}

STRING(movsb)
STRING(movsw)
STRING(movsl)
STRING(movsq)
STRING(stosb)
STRING(stosw)
STRING(stosl)
STRING(stosq)

static void handle_fault(int number, siginfo_t *info, void *context)
{
	(void)number;
	(void)context;
	protect((uintptr_t)info->si_addr, PAGE, PROT_READ | PROT_WRITE);
}

int main(int argc, char **argv)
{
	static void (*const kinds[])(struct registers *, bool) = { movsb, movsw, movsl, movsq,
								   stosb, stosw, stosl, stosq };
	long trials = read_arguments(argc, argv);
	uint64_t *data = (uint64_t *)map_at(DATA, PAGES * PAGE, PROT_READ | PROT_WRITE);

	on_fault(handle_fault);
	for (long trial = 0; trial < trials; trial++) {
		unsigned int kind = draw_below(COUNT_OF(kinds));
		uint64_t distance = draw_below(draw_below(2) ? 16 : MOST_BYTES);
		struct registers r = { .value = draw() };

		for (size_t i = 0; i < PAGES * PAGE / sizeof(*data); i++)
			data[i] = (r.value + i) * GOLDEN_RATIO;
		r.to = MIDDLE + draw_below(PAGE);
		r.from = draw_below(2) ? r.to + distance : r.to - distance;
		r.count = draw_below(draw_below(3) ? MOST_BYTES : 256) >> kind % 4;
		for (int i = 0; i < 4; i++) {
			uintptr_t page = DATA + draw_below(PAGES) * PAGE;

			protect(page, PAGE, i % 2 ? PROT_NONE : PROT_READ);
		}
		kinds[kind](&r, !draw_below(4));
		protect(DATA, PAGES * PAGE, PROT_READ | PROT_WRITE);
		printf("%ld: kind %u, %" PRIx64 " %" PRIx64 " %" PRIx64 ", %016" PRIx64 "\n", trial,
		       kind, r.to, r.from, r.count, digest(0, data, PAGES * PAGE));
	}
	return 0;
}
