/* SPDX-License-Identifier: MIT */
/* Gets JIT compilers to name their code, and reads what they have written at the end. */
#ifndef MEASURE_JIT_SOURCES_H
#define MEASURE_JIT_SOURCES_H

#include "profile/names/jit-code.h"
#include "vm/config.h"

struct jit_sources {
	GArray *files; /* on the host */
	bool knows_clock;
	uint64_t boot_ns; /* when the guest's CLOCK_MONOTONIC was 0, on the samples' clock */
};

void jit_sources_init(struct jit_sources *sources);

/* Has a command's guest send its perf maps. With @adds_flags, Node and Java then write them. */
void jit_sources_request(struct vm_config *config, bool adds_flags);

/* Whether a file of --symbols is a perf map or a jitdump. If so, it is checked and kept. */
bool jit_sources_recognise(const char *path);
bool jit_sources_add_given(struct jit_sources *sources, const char *path, GError **error);

/* A process has mapped this file of the host's as code, which is how it tells of a jitdump. */
void jit_sources_note_map(struct jit_sources *sources, uint32_t pid, const char *path);

/* @perf_maps is what the guest has sent, or NULL. Unless @knows_pids, all code is process 0's. */
void jit_sources_read(const struct jit_sources *sources, GBytes *perf_maps, bool knows_pids,
		      struct jit_code *jit);

#endif
