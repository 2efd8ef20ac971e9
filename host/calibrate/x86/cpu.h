/* SPDX-License-Identifier: MIT */
/* What CPUID says of the host. */
#ifndef CALIBRATE_X86_CPU_H
#define CALIBRATE_X86_CPU_H

#include "calibrate/bench.h"

enum extension {
	BASELINE,
	SSSE3,
	SSE4_2,
	POPCNT,
	AES,
	PCLMUL,
	AVX,
	FMA,
	AVX2,
	BMI2,
	SHA
};

/* Whether its instructions may be used, which for some also takes the kernel's support. */
bool cpu_has(enum extension extension);
/* The name of a built-in core, from EBX of leaf 0 and EAX of leaf 1. */
const char *cpu_nearest_core(uint32_t vendor, uint32_t signature);
void cpu_describe(struct host_cpu *cpu);

#endif
