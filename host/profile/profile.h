/* SPDX-License-Identifier: MIT */
/* What a profile is made of, on its way from a guest or from a file. */
#ifndef PROFILE_PROFILE_H
#define PROFILE_PROFILE_H

#include <vpmu/private/emulator.h>
#include "profile/code.h"

#define MAX_PROFILE_EVENTS 32

struct profile_info {
	const struct architecture *architecture; /* NULL if a file does not say */
	bool is_exact, has_chains;
	uint32_t cpus; /* when the recording began; 0 if it is read from a file */
	unsigned int event_count; /* 1 unless it is exact */
	struct profile_event {
		const char *name; /* plain */
		enum vpmu_fidelity fidelity;
		bool has_reasons; /* at most one has */
	} events[MAX_PROFILE_EVENTS];
	uint64_t lost; /* samples */
	bool lacks_callers; /* of some code, in an exact one */
};

bool profile_has_reasons(const struct profile_info *info);

struct task {
	uint32_t pid, tid;
	const char *name; /* plain */
};

/* From Linux's own, which need not end in NUL. It lasts for ever. */
const char *task_name_from(const char *name, size_t size);

/* One sample. Its addresses go from the running instruction out to the oldest call. */
struct sample {
	uint64_t time_ns, period;
	uint32_t cpu;
	struct task task;
	struct vpmu_culprit culprit;
	unsigned int depth, kernel_depth; /* the kernel's come first */
	uint64_t addresses[];
};

#define MAX_DEPTH 512

/* With room for MAX_DEPTH addresses. */
struct sample *sample_new(void);

/* One of its addresses, without its names. */
struct code_location sample_locate(const struct code *code, const struct sample *sample,
				   bool in_kernel, uint64_t address);

/* Instructions that follow each other, in an exact profile. */
struct block {
	struct object *object; /* or NULL */
	uint64_t offset;
	uint64_t lengths; /* as in a visit's shape. With none, it stands for the address alone */
	/* Only for code that is in no file, whose offset is its address. The time is never 0. */
	uint32_t pid, time_ms;
};

/* Takes the first off a block's lengths. */
static inline unsigned int take_length(uint64_t *lengths)
{
	unsigned int length = *lengths % (1u << VPMU_SHAPE_LENGTH_BITS);

	*lengths >>= VPMU_SHAPE_LENGTH_BITS;
	return length;
}

static inline unsigned int count_lengths(uint64_t lengths)
{
	return lengths ? (63 - __builtin_clzll(lengths)) / VPMU_SHAPE_LENGTH_BITS + 1 : 0;
}

/* Paths of calls are numbered from 1, and the outer one comes first. 0 has no calls. */
struct path {
	uint32_t outer;
	uint32_t block; /* its last call's number, from 0 */
};

/* All the times that a thread ran a block on one path. */
struct run {
	struct task task;
	uint32_t path, block;
	uint64_t calls; /* that led to its first instruction */
	/* Of each instruction: one for each event, and then for each reason if there are any. */
	const uint64_t *amounts;
};

/* Where a profile goes. One of samples needs only @sample, and an exact one the three after it. */
struct profile_sink {
	void (*map)(void *opaque, uint32_t pid, const struct map *map);
	void (*lost)(void *opaque, uint64_t count);
	void (*sample)(void *opaque, const struct sample *sample);
	void (*block)(void *opaque, const struct block *block);
	void (*path)(void *opaque, struct path path);
	void (*run)(void *opaque, const struct run *run);
	void *opaque;
};

/* How many a run has. */
unsigned int profile_amounts(const struct profile_info *info);

#endif
