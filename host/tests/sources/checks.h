/* SPDX-License-Identifier: MIT */
/* What the tests of both sources share. Their guest has an icelake PMU by default. */
#ifndef TESTS_SOURCE_CHECKS_H
#define TESTS_SOURCE_CHECKS_H

#include <kselftest_harness.h>
#include <vpmu/x86.h>

#include "tiny-vm.h"

#define SELECT(n) (0x186 + (n))
#define COUNTER(n) (0x4c1 + (n))
#define COUNTER_MASK ((UINT64_C(1) << 48) - 1)
#define USER (1 << 16)
#define KERNEL (1 << 17)
#define INTERRUPT (1 << 20)
#define ENABLE (1 << 22)

#define INSTRUCTIONS 0xc0
#define CYCLES 0x3c
#define REF_CYCLES 0x13c
#define BRANCHES 0xc4

/* The harness's own limit is too short for a busy machine. */
#define SOURCE_TEST(name) TEST_F_TIMEOUT(source, name, 600)
#define CONFIG(...) ((struct vpmu_host_source_config){ __VA_ARGS__ })

#define START(model, ...)                                                               \
	ASSERT_TRUE(tiny_vm_start(&self->vm, model, CONFIG(__VA_ARGS__), &self->error)) \
	TH_LOG("%s", self->error.message)

#define EXPECT_HOLDS(text, part) EXPECT_NE(NULL, strstr(text, part)) TH_LOG("in: %s", text)

#define EXPECT_REFUSAL(part, model, ...)                                                          \
	do {                                                                                      \
		EXPECT_FALSE(tiny_vm_start(&self->vm, model, CONFIG(__VA_ARGS__), &self->error)); \
		EXPECT_HOLDS(self->error.message, part);                                          \
	} while (0)

FIXTURE(source)
{
	struct tiny_vm vm;
	struct vpmu_error error;
};

FIXTURE_SETUP(source)
{
	*self = (FIXTURE_DATA(source)){ 0 };
}

FIXTURE_TEARDOWN(source)
{
	vpmu_free(self->vm.pmu);
	vpmu_host_source_free(self->vm.source);
}

static inline void count(struct tiny_vm *vm, unsigned int counter, uint64_t select)
{
	tiny_vm_write(vm, SELECT(counter), select | ENABLE);
}

static inline void sample(struct tiny_vm *vm, unsigned int counter, uint64_t select,
			  uint64_t period)
{
	tiny_vm_write(vm, COUNTER(counter), -period & COUNTER_MASK);
	count(vm, counter, select | INTERRUPT);
}

static inline uint64_t value_of(struct tiny_vm *vm, unsigned int counter)
{
	return tiny_vm_read(vm, COUNTER(counter));
}

/* CPUID's bits for cycles, instructions, reference cycles and branches. */
static inline uint32_t absent_in_cpuid(const struct tiny_vm *vm)
{
	struct vpmu_cpuid leaf = { 0 };

	vpmu_x86_amend_cpuid(vm->pmu, 0xa, &leaf);
	return leaf.ebx & 0x27;
}

#endif
