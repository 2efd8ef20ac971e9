// SPDX-License-Identifier: MIT
/*
 * Usage: patterns PATTERN SIZE [CODE]...
 * Runs a pattern of accesses or branches to warm up, then again for STEPS steps, and prints what
 * each raw event counted in user mode, for each step.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define STEPS 600000
#define MAX_EVENTS 4
#define LINE 64
#define PAGE 4096
#define APART __attribute__((noinline))

#ifdef __powerpc__
#define LOAD_POINTER "ld %0, 0(%0)"
#else
#define LOAD_POINTER "mov (%0), %0"
#endif

static void *chain;
static volatile int sink;

static uint64_t next_random(uint64_t *state)
{
	*state ^= *state << 13;
	*state ^= *state >> 7;
	*state ^= *state << 17;
	return *state;
}

/* One cycle through all the cells, in random order. */
static void link_cells(size_t count, size_t stride, size_t stagger)
{
	char *base = mmap(NULL, count * stride, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);
	uint64_t state = 1;

	if (base == MAP_FAILED)
		err(1, "mmap");
	chain = base;
	*(void **)base = base;
	for (size_t i = 1; i < count; i++) {
		size_t other = next_random(&state) % i;
		void **cell = (void **)(base + i * stride + i * stagger % stride);
		void **before = (void **)(base + other * stride + other * stagger % stride);

		*cell = *before;
		*before = cell;
	}
}

static void link_lines(size_t bytes)
{
	link_cells(bytes / LINE, LINE, 0);
}

static void link_pages(size_t pages)
{
	link_cells(pages, PAGE, LINE);
}

static APART void chase(size_t size)
{
	void *cell = chain;

	(void)size;
	for (int i = 0; i < STEPS; i++)
		__asm__ volatile("chasing_load: " LOAD_POINTER "\nafter_chasing_load:"
				 : "+r"(cell));
	chain = cell;
}

/* Repeats one sequence of this many random outcomes. */
static APART void branch(size_t period)
{
	for (size_t lap = 0; lap < STEPS / period; lap++) {
		uint64_t state = 0x2545f4914f6cdd1d;

		for (size_t i = 0; i < period; i++) {
			if (next_random(&state) >> 32 & 1)
				sink = 1;
		}
	}
}

#define CALLEE(name, value)          \
	static APART void name(void) \
	{                            \
		sink = (value);      \
	}
CALLEE(north, 1)
CALLEE(east, 2)
CALLEE(south, 3)
CALLEE(west, 4)

static void (*volatile callees[])(void) = { north, east, south, west };

static APART void call_in_turn(size_t count)
{
	for (size_t i = 0; i < STEPS; i++)
		callees[i % count]();
}

static APART void call_at_random(size_t count)
{
	static uint64_t state = 1;

	for (size_t i = 0; i < STEPS; i++)
		callees[(next_random(&state) >> 32) % count]();
}

#ifdef __x86_64__
/* A load that overflows a counter comes just before the REP, which must keep its flags. */
static APART void compare_and_copy(size_t bytes)
{
	static char from[LINE], to[LINE];

	for (int i = 0; i < STEPS; i++) {
		char *source = from, *target = to;
		size_t count = bytes % LINE;
		bool below;

		__asm__ volatile("cmpl %[bit], %[zero]\n\trep movsb"
				 : "=@ccb"(below), "+S"(source), "+D"(target), "+c"(count)
				 : [bit] "r"(i & 1), [zero] "m"(sink)
				 : "memory");
		if (below != (i & 1))
			errx(1, "the flags changed in step %d", i);
	}
}

static APART void negate(size_t size)
{
	long *word = chain;

	(void)size;
	for (int i = 0; i < STEPS; i++)
		__asm__ volatile("lock negq %0" : "+m"(*word));
}

static void start_negating(size_t processes)
{
	chain = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (chain == MAP_FAILED)
		err(1, "mmap");
	*(long *)chain = 1;
	for (size_t i = 1; i < processes; i++) {
		if (fork())
			continue;
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		for (;;)
			negate(0);
	}
}
#endif

static const struct pattern {
	const char *name;
	void (*prepare)(size_t size);
	void (*run)(size_t size);
} patterns[] = {
	{ "lines", link_lines, chase },
	{ "pages", link_pages, chase },
	{ "branch", NULL, branch },
	{ "call-in-turn", NULL, call_in_turn },
	{ "call-at-random", NULL, call_at_random },
#ifdef __x86_64__
	{ "compare-and-copy", NULL, compare_and_copy },
	{ "negate", start_negating, negate },
#endif
	{ 0 },
};

static int open_event(const char *code)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_RAW,
		.config = strtoull(code, NULL, 16),
		.pinned = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

	if (fd < 0)
		err(1, "event %s", code);
	return fd;
}

static uint64_t read_event(int fd)
{
	uint64_t count;

	if (read(fd, &count, sizeof(count)) != sizeof(count))
		errx(1, "an event got no counter");
	return count;
}

int main(int argc, char **argv)
{
	const struct pattern *pattern = patterns;
	int events = argc - 3, fds[MAX_EVENTS];
	uint64_t counts[MAX_EVENTS];
	size_t size;

	if (events < 0 || events > MAX_EVENTS)
		errx(2, "usage: patterns PATTERN SIZE [CODE]...");
	while (pattern->name && strcmp(pattern->name, argv[1]) != 0)
		pattern++;
	size = strtoul(argv[2], NULL, 0);
	if (!pattern->name || !size)
		errx(2, "no such pattern");
	if (pattern->prepare)
		pattern->prepare(size);

	for (int i = 0; i < events; i++)
		fds[i] = open_event(argv[3 + i]);
	pattern->run(size);
	for (int i = 0; i < events; i++)
		counts[i] = read_event(fds[i]);
	pattern->run(size);
	for (int i = 0; i < events; i++)
		counts[i] = read_event(fds[i]) - counts[i];
	for (int i = 0; i < events; i++)
		printf("%f\n", (double)counts[i] / STEPS);
	return 0;
}
