/* SPDX-License-Identifier: MIT */
/* The small programs of `make bench-accuracy`. Documentation/users/accuracy.md has the method. */
#ifndef ACCURACY_PROGRAMS_H
#define ACCURACY_PROGRAMS_H

#include <stddef.h>
#include <stdint.h>

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define noinline __attribute__((noinline))

/* Which of a run's turns stands for the program on the host. */
enum statistic {
	LEAST,
	/*
	 * The median of the quietest spell. It is for a program that waits for L3 or memory, where
	 * the fastest turn is a lucky one.
	 */
	MEDIAN,
};

/* Does the same amount of work each time, in under a millisecond or so, and returns a checksum. */
typedef uint64_t turn_fn(void);

struct program {
	const char *name;
	void (*set_up)(void);
	turn_fn *turn;
	enum statistic statistic;
};

/* The two sides must return the same checksums. */
struct pair {
	const char *name;
	void (*set_up)(void);
	turn_fn *before;
	turn_fn *after;
	enum statistic statistic;
};

/* Each table ends with an empty entry. driver.c says which half it is in. */
extern const struct program arithmetic_programs[];
extern const struct program branch_programs[];
extern const struct program memory_programs[];
extern const struct program fetch_programs[];
extern const struct program library_programs[];
extern const struct program structure_programs[];
extern const struct pair pairs[];

/* The same sequence in every process. */
uint64_t random_number(void);
void fill_randomly(void *buffer, size_t size);
/* Returns the numbers below @count in a random order. */
uint32_t *shuffled(size_t count);

/* These return zeroed memory in small or in huge pages, whatever the system's default is. */
void *allocate(size_t size);
void *allocate_huge(size_t size);

/*
 * A predictor learns tens of thousands of outcomes if they repeat. So a turn takes its random input
 * from the next window of a pool that is far longer than that.
 */
#define POOL_SIZE MIB
#define WINDOW (32 * KIB)
extern uint8_t *pool;
void fill_pool(void);
const void *next_window(void);

uint64_t bits_of(double value);

#endif
