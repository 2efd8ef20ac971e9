/* SPDX-License-Identifier: MIT */
/* The two formats in which JIT compilers tell perf of their code. Neither is trusted. */
#ifndef PROFILE_NAMES_JIT_FILES_H
#define PROFILE_NAMES_JIT_FILES_H

#include <stdio.h>
#include "profile/names/jit-code.h"

/* Adds each line that is 'START SIZE NAME'. Returns the number of the first that is not, or 0. */
size_t perf_map_parse(struct jit_code *jit, uint32_t pid, uint64_t time_ns, const char *text,
		      size_t size);

/* Whether a file begins as a jitdump does. If so, gives the process that wrote it. */
bool jitdump_is(FILE *file, uint32_t *pid);

/*
 * Adds what is whole of one. @boot_ns is when the guest's CLOCK_MONOTONIC was 0, on the samples'
 * clock, or NULL if that is not known.
 */
void jitdump_parse(struct jit_code *jit, uint32_t pid, const uint64_t *boot_ns, FILE *file);

#endif
