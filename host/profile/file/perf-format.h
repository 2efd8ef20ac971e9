/* SPDX-License-Identifier: MIT */
/* The parts of perf.data that vpmu writes. Documentation/users/profile-format.md has the rest. */
#ifndef PROFILE_FILE_PERF_FORMAT_H
#define PROFILE_FILE_PERF_FORMAT_H

#include <linux/perf_event.h>
#include "profile/object.h"

#define PERF_MAGIC "PERFILE2"
/* It has no samples, and perf must not take it for an empty profile. */
#define EXACT_MAGIC "VPMUEXCT"

#define FEATURE_BUILD_ID 2
#define FEATURE_ARCH 6
#define FEATURE_NRCPUS 7
#define FEATURE_EVENT_DESC 12
/* perf skips what it does not know, and this is the last that it would come to. */
#define FEATURE_VPMU 255

/* perf wants a symbol by which to tell whether the kernel has moved. This one never does. */
#define ANCHOR_NAME "vpmu_anchor"
#define ANCHOR_ADDRESS 1

#define SAMPLE_FIELDS \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)

struct perf_section {
	uint64_t offset, size;
};

struct perf_header {
	char magic[8];
	uint64_t size, attr_size;
	struct perf_section attrs, data, unused;
	uint64_t features[4];
};

struct perf_sample {
	uint64_t ip;
	uint32_t pid, tid;
	uint64_t time;
	uint32_t cpu, unused;
	uint64_t period;
};

/* A sample's raw data, which perf passes over. */
struct perf_culprit {
	uint32_t size; /* of the rest */
	uint32_t reason;
	uint64_t ip;
};

/* The name follows each of these. */
struct perf_mmap {
	uint32_t pid, tid;
	uint64_t start, length, offset;
};

struct perf_comm {
	uint32_t pid, tid;
};

#endif
