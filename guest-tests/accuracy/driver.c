// SPDX-License-Identifier: MIT
/*
 * Usage: programs list         prints each program's kind, half and name
 *        programs clock        prints the CPU's cycles in a nanosecond
 *        programs time NAME    prints the name, a turn's cycles and a checksum, using no counter
 *        programs count NAME   prints the same, from a cycles counter
 *
 * The sides of a pair are called NAME/before and NAME/after.
 */
#include <err.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "held-out/tables.h"
#include "programs.h"

#define WARM_UP_TURNS 24
/* Enough to touch all of the data of a program that lives in L3. */
#define LONG_WARM_UP_TURNS 96
#define COUNTED_TURNS 7
#define TIMED_TURNS 600
#define TURNS_IN_SPELL 15
#define CLOCK_CHAINS 100
#define CHAIN_MULTIPLIES 100000
/* On Intel's cores since Nehalem, and on every Zen. */
#define MULTIPLY_CYCLES 3

#define TUNE "tune"
#define HELD_OUT "held-out"

/* Each has either programs or pairs. */
static const struct table {
	const char *half;
	const struct program *programs;
	const struct pair *pairs;
} tables[] = {
	{ TUNE, .programs = arithmetic_programs },
	{ TUNE, .programs = branch_programs },
	{ TUNE, .programs = memory_programs },
	{ TUNE, .programs = fetch_programs },
	{ TUNE, .programs = library_programs },
	{ TUNE, .programs = structure_programs },
	{ TUNE, .pairs = pairs },
	{ HELD_OUT, .programs = integer_programs },
	{ HELD_OUT, .programs = float_programs },
	{ HELD_OUT, .programs = vector_programs },
	{ HELD_OUT, .programs = image_programs },
	{ HELD_OUT, .programs = control_programs },
	{ HELD_OUT, .programs = sorting_programs },
	{ HELD_OUT, .programs = codec_programs },
	{ HELD_OUT, .programs = graph_programs },
	{ HELD_OUT, .programs = array_programs },
	{ HELD_OUT, .programs = index_programs },
	{ HELD_OUT, .programs = large_code_programs },
	{ HELD_OUT, .programs = libc_programs },
	{ HELD_OUT, .pairs = loop_pairs },
	{ HELD_OUT, .pairs = layout_pairs },
	{ HELD_OUT, .pairs = algorithm_pairs },
};

static double nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* Times a chain of dependent multiplications. A disturbance can only make the result too low. */
static double cycles_per_nanosecond(void)
{
	double start = nanoseconds();
	uint64_t value = 3;

	for (int i = 0; i < CHAIN_MULTIPLIES / 10; i++)
		asm volatile(".rept 10; imul %0, %0; .endr" : "+r"(value) : : "cc");
	return CHAIN_MULTIPLIES * MULTIPLY_CYCLES / (nanoseconds() - start);
}

static int compare_doubles(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

static double median(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare_doubles);
	return values[count / 2];
}

static uint64_t warm_up(const struct program *program)
{
	int turns = program->statistic == MEDIAN ? LONG_WARM_UP_TURNS : WARM_UP_TURNS;
	uint64_t checksum = 0;

	for (int i = 0; i < turns; i++)
		checksum = checksum * 1000003 + program->turn();
	return checksum;
}

static double time_turns(const struct program *program, uint64_t *checksum)
{
	int spell = program->statistic == MEDIAN ? TURNS_IN_SPELL : 1;
	double taken[TIMED_TURNS], least = INFINITY, rate = 0;

	*checksum = warm_up(program);
	for (int i = 0; i < TIMED_TURNS; i++) {
		double start;

		/* A pause gives other cores time to evict the data from L3. */
		if (i % spell == 0)
			rate = fmax(rate, cycles_per_nanosecond());
		start = nanoseconds();
		program->turn();
		taken[i] = nanoseconds() - start;
	}
	for (int i = 0; i + spell <= TIMED_TURNS; i += spell)
		least = fmin(least, median(&taken[i], spell));
	return least * rate;
}

static double read_counter(int counter)
{
	uint64_t count;

	if (read(counter, &count, sizeof(count)) != sizeof(count))
		err(1, "cannot read the cycles counter");
	return (double)count;
}

static double count_turns(const struct program *program, uint64_t *checksum)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.pinned = 1,
	};
	/* The model runs only while cycles are counted, and it has to see the warm-up. */
	int counter = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	double taken[COUNTED_TURNS], overhead = INFINITY;

	if (counter < 0)
		err(1, "cannot open a cycles counter");
	for (int i = 0; i < COUNTED_TURNS; i++) {
		double start = read_counter(counter);

		overhead = fmin(overhead, read_counter(counter) - start);
	}
	*checksum = warm_up(program);
	for (int i = 0; i < COUNTED_TURNS; i++) {
		double start = read_counter(counter);

		program->turn();
		taken[i] = read_counter(counter) - start;
	}
	close(counter);
	return median(taken, COUNTED_TURNS) - overhead;
}

static bool is_side(const char *name, const struct pair *pair, const char *side)
{
	size_t length = strlen(pair->name);

	return !strncmp(name, pair->name, length) && !strcmp(name + length, side);
}

static struct program find(const char *name)
{
	for (const struct table *table = tables; table < tables + ARRAY_SIZE(tables); table++) {
		for (const struct program *p = table->programs; p && p->name; p++)
			if (!strcmp(name, p->name))
				return *p;
		for (const struct pair *p = table->pairs; p && p->name; p++) {
			if (is_side(name, p, "/before"))
				return (struct program){ name, p->set_up, p->before, p->statistic };
			if (is_side(name, p, "/after"))
				return (struct program){ name, p->set_up, p->after, p->statistic };
		}
	}
	errx(2, "there is no program called '%s'", name);
}

static void measure(const char *name, double (*method)(const struct program *, uint64_t *))
{
	struct program program = find(name);
	uint64_t checksum;
	double cycles;

	if (program.set_up)
		program.set_up();
	cycles = method(&program, &checksum);
	printf("%s %.0f %016" PRIx64 "\n", name, cycles, checksum);
}

static void list(void)
{
	for (const struct table *table = tables; table < tables + ARRAY_SIZE(tables); table++) {
		for (const struct program *p = table->programs; p && p->name; p++)
			printf("small %s %s\n", table->half, p->name);
		for (const struct pair *p = table->pairs; p && p->name; p++)
			printf("pairs %s %s\n", table->half, p->name);
	}
}

static void print_clock(void)
{
	double rate = 0;

	for (int i = 0; i < CLOCK_CHAINS; i++)
		rate = fmax(rate, cycles_per_nanosecond());
	printf("%f\n", rate);
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "list"))
		list();
	else if (argc == 2 && !strcmp(argv[1], "clock"))
		print_clock();
	else if (argc == 3 && !strcmp(argv[1], "time"))
		measure(argv[2], time_turns);
	else if (argc == 3 && !strcmp(argv[1], "count"))
		measure(argv[2], count_turns);
	else
		errx(2, "usage: programs list | clock | time NAME | count NAME");
	return 0;
}
