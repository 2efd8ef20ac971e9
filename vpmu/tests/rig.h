/* SPDX-License-Identifier: MIT */
/* A PMU on a tally, driven through the public API as an emulator would drive it. */
#ifndef VPMU_TESTS_RIG_H
#define VPMU_TESTS_RIG_H

#include <vpmu/recording.h>
#include <vpmu/tally.h>
#include <vpmu/x86.h>

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define BIT64(n) (UINT64_C(1) << (n))

/* All but p4, which has no event selects. */
#define for_each_x86_model(model)                                      \
	for (const struct vpmu_model *model = vpmu_model_at(0); model; \
	     model = next_x86_model(model))

#define USER (VPMU_IN_USER | VPMU_IN_HOST | VPMU_IN_TASK)
#define KERNEL (VPMU_IN_KERNEL | VPMU_IN_HOST | VPMU_IN_TASK)

/* From the manuals, and not from the engine's tables. */
#define PMC0 0xc1
#define EVTSEL0 0x186
#define DEBUGCTL 0x1d9
#define FIXED_CTR0 0x309
#define FIXED_CTRL 0x38d
#define GLOBAL_STATUS 0x38e
#define GLOBAL_CTRL 0x38f
#define OVF_CTRL 0x390
#define A_PMC0 0x4c1
#define AMD_STATUS 0xc0000300
#define AMD_CTL0 0xc0010000
#define AMD_CTR0 0xc0010004

#define USR BIT64(16)
#define OS BIT64(17)
#define INT BIT64(20)
#define EN BIT64(22)

#define RIG_MEMORY 0x1000

struct rig {
	const struct vpmu_model *model;
	struct vpmu_tally *tally;
	struct vpmu *pmu;
	uint64_t interrupts;
	unsigned int absent_events;
	char last_absent[128];
	uint64_t memory[512]; /* all that the guest has, from RIG_MEMORY on */
	struct vpmu_moment moment;
};

const struct vpmu_model *next_x86_model(const struct vpmu_model *model);

/* Its tally also hears the events of a timed core. */
struct vpmu_config rig_config(struct rig *rig, const struct vpmu_model *model);

/* These abort where they cannot do as asked. */
void require(bool done, const char *what, uint64_t subject);
void rig_start_with(struct rig *rig, const struct vpmu_config *config);
void rig_start(struct rig *rig, const struct vpmu_model *model);
/* With a tally that lacks a core's events. */
void rig_start_flat(struct rig *rig, const struct vpmu_model *model);
void rig_stop(struct rig *rig);
uint64_t rdmsr(struct rig *rig, uint32_t msr);
void wrmsr(struct rig *rig, uint32_t msr, uint64_t value);

/* General counter 0's registers, whatever the vendor. */
uint32_t select_msr(const struct rig *rig);
uint32_t counter_msr(const struct rig *rig);

/* Makes some of the events happen, and none past a deadline. Returns how many. */
uint64_t retire_some(struct rig *rig, uint32_t place, enum vpmu_event event, uint64_t count);
/* Makes events happen, at most @slice at a time, and stops at every deadline. */
void retire_sliced(struct rig *rig, uint32_t place, enum vpmu_event event, uint64_t count,
		   uint64_t slice);
void retire(struct rig *rig, uint32_t place, enum vpmu_event event, uint64_t count);

/* SplitMix64: the same sequence for a seed everywhere. */
uint64_t next_random(uint64_t *state);

/* Every register of a model, one by one. */
struct address {
	enum vpmu_space space;
	uint32_t address;
};

#define MAX_ADDRESSES 192

size_t list_addresses(const struct vpmu_model *model, struct address *addresses);

/* What the guest would read from each. */
struct snapshot {
	uint64_t values[MAX_ADDRESSES];
};

struct snapshot take_snapshot(struct rig *rig);
bool same_snapshot(const struct snapshot *a, const struct snapshot *b);

/* A write of the kind that drivers and fuzzers make: mostly legal, and close to overflow. */
struct write {
	uint32_t msr;
	uint64_t value;
};

struct write random_write(const struct vpmu_model *model, uint64_t *seed);
enum vpmu_access try_write(struct rig *rig, struct write write);

struct burst {
	uint32_t place;
	enum vpmu_event event;
	uint64_t count;
};

struct burst random_burst(uint64_t *seed);

/* A random write, then a random burst. */
void random_step(struct rig *rig, uint64_t *seed);

#endif
