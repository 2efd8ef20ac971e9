// SPDX-License-Identifier: MIT
/*
 * Linux's selftests allow for the speed of real hardware. The linker sends their waits through
 * here, so that their sources need no change.
 */
#include <unistd.h>

/* The harness kills a test when its alarm rings. */
#define TIMEOUT_FACTOR 30
/* multi_ebb_procs_test sleeps while its four children each count 2^30 cycles. */
#define SLEEP_FACTOR 6

typeof(alarm) __real_alarm, __wrap_alarm;
typeof(sleep) __real_sleep, __wrap_sleep;

unsigned int __wrap_alarm(unsigned int seconds)
{
	return __real_alarm(seconds * TIMEOUT_FACTOR);
}

unsigned int __wrap_sleep(unsigned int seconds)
{
	return __real_sleep(seconds * SLEEP_FACTOR);
}
