// SPDX-License-Identifier: MIT
/* Works where unwinding is hard: in a signal handler, a thread, the vDSO and the kernel. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <time.h>
#include <unistd.h>

#include "shares.h"

#define TURNS (20UL * QUARTER_TURNS)
#define COPIES 60

extern const char __ehdr_start[]; /* NOLINT(bugprone-reserved-identifier): the linker's name */

static OWN_FRAME void in_handler(int number)
{
	(void)number;
	spin(TURNS);
}

static OWN_FRAME void raises(void)
{
	signal(SIGUSR1, in_handler);
	raise(SIGUSR1);
	KEEP_FRAME();
}

static OWN_FRAME void *in_thread(void *unused)
{
	prctl(PR_SET_NAME, "<b>&\033[1m;\",\xff");
	spin(TURNS);
	return unused;
}

static OWN_FRAME void reads_clock(void)
{
	struct timespec now;

	for (int i = 0; i < 100000; i++)
		clock_gettime(CLOCK_MONOTONIC, &now);
}

static OWN_FRAME int reads_random(void)
{
	static char bytes[1 << 16];
	int fd = open("/dev/urandom", O_RDONLY);

	for (int i = 0; i < 10; i++) {
		if (read(fd, bytes, sizeof(bytes)) < 0)
			return 1;
	}
	return 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is what there is to find */
static OWN_FRAME void descends(volatile int levels)
{
	if (levels > 1)
		descends(levels - 1);
	else
		spin(TURNS);
	KEEP_FRAME();
}

static OWN_FRAME void in_copy(void)
{
	spin(QUARTER_TURNS);
}

/* Each copy is first seen while it is being faulted in, which locks its pages in turn. */
static OWN_FRAME int runs_copy(int number)
{
	int self = open("/proc/self/exe", O_RDONLY), copy;
	char name[32], *image;
	ssize_t size;

	snprintf(name, sizeof(name), "copy %d", number);
	copy = memfd_create(name, 0);
	size = sendfile(copy, self, NULL, 1 << 20);
	image = mmap(NULL, size, PROT_READ | PROT_EXEC, MAP_PRIVATE, copy, 0);
	if (image == MAP_FAILED)
		return 1;
	for (int i = 0; i < 50; i++) {
		madvise(image, size, MADV_DONTNEED);
		(void)*(volatile char *)image;
	}
	((void (*)(void))(image + ((const char *)in_copy - __ehdr_start)))();
	return close(copy) || close(self);
}

int main(void)
{
	pthread_t thread;

	raises();
	reads_clock();
	descends(100);
	for (int i = 0; i < COPIES; i++) {
		if (runs_copy(i))
			return 1;
	}
	return reads_random() || pthread_create(&thread, NULL, in_thread, NULL) ||
	       pthread_join(thread, NULL);
}
