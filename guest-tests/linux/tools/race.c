// SPDX-License-Identifier: MIT
/* Prints a number that depends on the exact moments at which its threads changed places. */
#include <pthread.h>
#include <stdio.h>

#define THREADS 3

static volatile unsigned long history;
static volatile int finished;

static void *race(void *number)
{
	for (int i = 0; i < 3000000; i++)
		history = history * 31 + *(int *)number;
	return NULL;
}

/* A debugger goes back to here. */
static void finish(void)
{
	finished = 1;
}

int main(void)
{
	pthread_t threads[THREADS];
	int numbers[THREADS];

	for (int i = 0; i < THREADS; i++) {
		numbers[i] = i;
		pthread_create(&threads[i], NULL, race, &numbers[i]);
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	finish();
	printf("%lu\n", history);
	return 0;
}
