// SPDX-License-Identifier: MIT
/* Works where unwinding is hard: in a signal handler, a thread, the vDSO and the kernel. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "shares.h"

#define TURNS (20UL * QUARTER_TURNS)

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

int main(void)
{
	pthread_t thread;

	raises();
	reads_clock();
	descends(100);
	return reads_random() || pthread_create(&thread, NULL, in_thread, NULL) ||
	       pthread_join(thread, NULL);
}
