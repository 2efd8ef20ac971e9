// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include "agent/fail.h"
#include "agent/spool.h"

#define CHECK_EVERY (1 << 20)
/* With less, Linux may evict and fetch programs' pages for ever, and kill nothing. */
#define RESERVE_KIB 16384

static bool memory_is_short(void)
{
	static const char name[] = "MemAvailable:";
	FILE *file = fopen("/proc/meminfo", "re");
	bool is_short = false;
	char line[128];

	while (file && fgets(line, sizeof(line), file))
		if (!strncmp(line, name, strlen(name)))
			is_short = strtoul(line + strlen(name), NULL, 10) < RESERVE_KIB;
	if (file)
		fclose(file);
	return is_short;
}

static bool store(int file, const char *bytes, ssize_t length)
{
	static ssize_t unchecked;

	unchecked += length;
	if (unchecked >= CHECK_EVERY && memory_is_short())
		return false;
	unchecked %= CHECK_EVERY;
	return write(file, bytes, length) == length;
}

void spool_open(struct spool *spool, int pipe)
{
	spool->pipe = pipe;
	spool->file = must(memfd_create("output", MFD_CLOEXEC), "make room for the output");
}

void spool_take(struct spool *spool)
{
	static char bytes[65536];
	ssize_t length;

	if (spool->pipe < 0)
		return;
	while ((length = read(spool->pipe, bytes, sizeof(bytes))) > 0) {
		if (!store(spool->file, bytes, length))
			fail("the guest ran out of memory for a repeatable run's output, which is lost; raise --mem");
	}
	if (!length || errno != EAGAIN) {
		close(spool->pipe);
		spool->pipe = -1;
	}
}

int spool_finish(struct spool *spool)
{
	spool_take(spool);
	must(lseek(spool->file, 0, SEEK_SET), "rewind the output");
	return spool->file;
}
