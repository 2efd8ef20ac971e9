// SPDX-License-Identifier: MIT
/*
 * Two processes wake each other. One waits only in read() and the other only in recv(), and each
 * is named after the function that does so. Their stacks are at the same addresses.
 */
#include <err.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shares.h"

#define TURNS 1500

static OWN_FRAME void pings(int fd)
{
	char ball = 0;

	for (int i = 0; i < TURNS; i++)
		if (write(fd, &ball, 1) != 1 || read(fd, &ball, 1) != 1)
			err(1, "ping");
}

static OWN_FRAME void pongs(int fd)
{
	char ball;

	for (int i = 0; i < TURNS; i++)
		if (recv(fd, &ball, 1, 0) != 1 || send(fd, &ball, 1, 0) != 1)
			err(1, "pong");
}

/* Linux tells its own GS base from a process's by where it runs, so any address will do. */
static void take_a_kernel_address_for_gs(void)
{
#ifdef __x86_64__
	__asm__ volatile("wrgsbase %0" : : "r"(-4096L));
#endif
}

int main(void)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
		err(1, "socketpair");
	if (!fork()) {
		prctl(PR_SET_NAME, "pongs");
		take_a_kernel_address_for_gs();
		pongs(ends[1]);
		return 0;
	}
	prctl(PR_SET_NAME, "pings");
	pings(ends[0]);
	return wait(NULL) < 0;
}
