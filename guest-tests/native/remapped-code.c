// SPDX-License-Identifier: MIT
/*
 * Usage: remapped-code SEED TRIALS
 * Calls the same addresses while other code comes to be there, though none is ever rewritten: by
 * a new mapping, and by a switch to a process that has another. Prints what each call returns.
 */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
#include "native.h"

#define CODE 0x20000000
#define VERSIONS 8
#define MOV_EAX 0xb8
#define RET 0xc3
/* This function's constant is on the second page. */
#define STRADDLING (PAGE - 1)
#define PLAIN 64

static int versions;

static void write_versions(void)
{
	versions = memfd_create("versions", 0);
	for (uint8_t number = 0; number < VERSIONS; number++) {
		uint8_t page[PAGE] = { number, 0, 0, 0, RET };

		memcpy(page + PLAIN, (uint8_t[]){ MOV_EAX, number, 0, 0, 0, RET }, 6);
		page[STRADDLING] = MOV_EAX;
		if (write(versions, page, PAGE) != PAGE)
			err(1, "write");
	}
}

static void map_version(long page)
{
	if (mmap((char *)CODE + page * PAGE, PAGE, PROT_READ | PROT_EXEC,
		 MAP_SHARED | MAP_FIXED | MAP_POPULATE, versions,
		 draw_below(VERSIONS) * PAGE) == MAP_FAILED)
		err(1, "mmap");
}

static void call_all(void)
{
	static const volatile long offsets[] = { PLAIN, STRADDLING, PAGE + PLAIN };

	/* The second time, an emulator remembers where each call went. */
	for (size_t i = 0; i < 2 * COUNT_OF(offsets); i++)
		printf("%d ", ((int (*)(void))(CODE + offsets[i % COUNT_OF(offsets)]))());
}

int main(int argc, char **argv)
{
	long trials = read_arguments(argc, argv);
	int turns[2][2], status = 0;
	char token = 0;
	int me;

	write_versions();
	if (pipe(turns[0]) || pipe(turns[1]) || write(turns[0][1], &token, 1) != 1)
		err(1, "pipe");
	me = !fork();
	seed += me;
	map_version(0);
	map_version(1);
	for (long trial = 0; trial < trials; trial++) {
		if (read(turns[me][0], &token, 1) != 1)
			err(1, "read");
		call_all();
		map_version(draw_below(2));
		call_all();
		puts("");
		if (fflush(stdout) || write(turns[!me][1], &token, 1) != 1)
			err(1, "write");
	}
	if (!me)
		wait(&status);
	return status != 0;
}
