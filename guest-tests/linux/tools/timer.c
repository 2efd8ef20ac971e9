// SPDX-License-Identifier: MIT
/* Prints how far a loop had got at each of its timer's signals. */
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

#define SIGNALS 10

static volatile unsigned long turns, seen[SIGNALS];
static volatile sig_atomic_t signals;

static void note(int number)
{
	(void)number;
	if (signals < SIGNALS)
		seen[signals++] = turns;
}

int main(void)
{
	const struct itimerval often = { { 0, 50000 }, { 0, 50000 } }, never = { 0 };

	signal(SIGALRM, note);
	setitimer(ITIMER_REAL, &often, NULL);
	while (signals < SIGNALS)
		turns++;
	setitimer(ITIMER_REAL, &never, NULL);
	for (int i = 0; i < SIGNALS; i++)
		printf("%lu\n", seen[i]);
	return 0;
}
