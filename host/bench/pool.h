/* SPDX-License-Identifier: MIT */
/* Runs trials side by side. The caller has only one thread. */
#ifndef BENCH_POOL_H
#define BENCH_POOL_H

#include "bench/trial.h"

struct pool {
	unsigned int jobs;
	void (*leave)(int status); /* ends a child at once */
	void (*on_progress)(unsigned int done, unsigned int all); /* optional */
};

/* As many as the host has processors and memory for. */
unsigned int pool_default_jobs(const struct vm_config *config);

/* Returns when each struct trial has its status. */
void pool_run(const struct pool *pool, const GPtrArray *trials);

#endif
