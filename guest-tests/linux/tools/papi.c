// SPDX-License-Identifier: MIT
/* Prints what 1,000 more turns of a loop add to each PAPI event that is named. */
#include <err.h>
#include <papi.h>
#include <stdio.h>

static void must(int result, const char *what)
{
	if (result < 0)
		errx(1, "%s: %s", what, PAPI_strerror(result));
}

/* A turn has five instructions, a load, a store, and 1 + 4 * 2 operations on doubles. */
static long long measure(int set, long turns)
{
	long long count;
	double cell = 0;

	must(PAPI_start(set), "start");
	__asm__ volatile("1: addsd %1, %%xmm0; vfmadd231pd %%ymm1, %%ymm1, %%ymm2\n"
			 "movsd %%xmm0, %1; dec %0; jnz 1b"
			 : "+r"(turns), "+m"(cell)
			 :
			 : "xmm0", "xmm2", "cc");
	must(PAPI_stop(set, &count), "stop");
	return count;
}

int main(int argc, char **argv)
{
	must(PAPI_library_init(PAPI_VER_CURRENT), "initialise");
	for (int i = 1; i < argc; i++) {
		int set = PAPI_NULL;
		long long shorter;

		must(PAPI_create_eventset(&set), "make a set");
		must(PAPI_add_named_event(set, argv[i]), argv[i]);
		/* The first time, PAPI and the dynamic linker have more to do. */
		measure(set, 1);
		shorter = measure(set, 1000);
		printf("%s %lld\n", argv[i], measure(set, 2000) - shorter);
	}
	return 0;
}
