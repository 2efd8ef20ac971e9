// SPDX-License-Identifier: MIT
/* The test runner. */
#include "test.h"

/* One fault can fail thousands of checks in a sweep. */
#define DEFAULT_FAILURES_SHOWN 20

extern const struct guest_test __start_guest_tests[], __stop_guest_tests[];

static unsigned int checks, failures;

static bool check(const char *file, int line, uint64_t got, uint64_t least, uint64_t most,
		  const char *format, va_list args)
{
	checks++;
	if (got >= least && got <= most)
		return true;
	if (++failures > option_number("show", DEFAULT_FAILURES_SHOWN))
		return false;

	printf("# %s:%d: ", file, line);
	vprintf(format, args);
	printf(": expected %ld (%#lx)", least, least);
	if (most != least)
		printf(" to %lu (%#lx)", most, most);
	printf(", got %ld (%#lx)\n", got, got);
	return false;
}

bool expect_at(const char *file, int line, uint64_t got, uint64_t least, uint64_t most,
	       const char *format, ...)
{
	va_list args;
	bool held;

	va_start(args, format);
	held = check(file, line, got, least, most, format, args);
	va_end(args);
	return held;
}

bool expect_eq_at(const char *file, int line, uint64_t got, uint64_t expected, const char *format,
		  ...)
{
	va_list args;
	bool held;

	va_start(args, format);
	held = check(file, line, got, expected, expected, format, args);
	va_end(args);
	return held;
}

static bool is_planned(const struct guest_test *test)
{
	if (option_given("only") && !option_lists("only", test->name))
		return false;
	return !test->applies || test->applies();
}

static bool run_test(const struct guest_test *test, unsigned int number)
{
	bool passed;

	checks = 0;
	failures = 0;
	test->run();
	passed = checks && !failures;
	printf("# %s: %u of %u checks held\n", test->name, checks - failures, checks);
	printf("%s %u %s\n", passed ? "ok" : "not ok", number, test->name);
	return passed;
}

int run_tests(void (*prepare)(void))
{
	const struct guest_test *test;
	unsigned int planned = 0, number = 0, passed = 0;

	for (test = __start_guest_tests; test < __stop_guest_tests; test++)
		planned += is_planned(test);
	if (!planned)
		bail_out("no test to run: only= must name one that applies to this machine");

	printf("KTAP version 1\n1..%u\n", planned);
	for (test = __start_guest_tests; test < __stop_guest_tests; test++) {
		if (!is_planned(test))
			continue;
		if (prepare)
			prepare();
		passed += run_test(test, ++number);
	}
	return passed != planned;
}
