/* SPDX-License-Identifier: MIT */
/* Tests that register themselves, and report in KTAP. */
#ifndef LIB_TEST_H
#define LIB_TEST_H

#include "kernel.h"

struct guest_test {
	const char *name;
	void (*run)(void);
	bool (*applies)(void); /* NULL: always */
};

/* A test that is left out of the plan unless condition() holds. */
#define GUEST_TEST_IF(condition, test)                                                     \
	static void test(void);                                                            \
	static const struct guest_test test##_entry                                        \
		__attribute__((used, section("guest_tests"), aligned(8))) = { #test, test, \
									      condition }; \
	static void test(void)

#define GUEST_TEST(test) GUEST_TEST_IF(NULL, test)

/*
 * Each returns whether it held. If not, it prints the values and the printf-style description,
 * and the test carries on. A test that expects nothing fails.
 */
#define expect_between(got, least, most, ...) \
	expect_at(__FILE__, __LINE__, got, least, most, __VA_ARGS__)
#define expect_eq(got, expected, ...) expect_eq_at(__FILE__, __LINE__, got, expected, __VA_ARGS__)

PRINTF_LIKE(6)
bool expect_at(const char *file, int line, uint64_t got, uint64_t least, uint64_t most,
	       const char *format, ...);
PRINTF_LIKE(5)
bool expect_eq_at(const char *file, int line, uint64_t got, uint64_t expected, const char *format,
		  ...);

/*
 * Runs the tests, or those that only=NAME,NAME on the command line names, calling prepare() before
 * each unless it is NULL. Returns 0 if all passed, else 1.
 */
int run_tests(void (*prepare)(void));

#endif
