/* SPDX-License-Identifier: MIT */
/* What each PMU model should be, and a small driver for all of them. */
#ifndef LIB_X86_PMU_H
#define LIB_X86_PMU_H

#include "work.h"
#include "x86/cpu.h"
#include "x86/pmu-registers.h"

#define BOTH_RINGS (SELECT_OS | SELECT_USR)

struct event {
	uint64_t code; /* as in an event select */
	unsigned int counts; /* from work.h; 0 ends a list */
};

struct pmu_model {
	const char *name;
	unsigned int intel_version; /* 0 on AMD */
	unsigned int general, fixed, width;
	bool full_width_alias, perfctr_core, perfmon_v2, recording, lbr_stack;
	uint64_t offcore_bits;
	const struct event *events;
};

/* The model that pmu=NAME on the command line names, once choose_model() has run. */
extern const struct pmu_model *model;
void choose_model(void);

/*
 * kvm-host=NAME says that the machine is a KVM guest, whose host has that PMU. The model's events
 * are then only those that the host has too, and the others are here.
 */
extern const struct pmu_model *kvm_host;
extern const struct event *const events_the_host_lacks;
bool under_kvm(void);

/* The model's first event that counts exactly this, or NULL. */
const struct event *find_event(unsigned int counts);

bool is_intel(void);
bool is_amd(void);
bool has_global_control(void);
bool has_status_set(void);
bool has_intel_v4(void);
/* PEBS and BTS. */
bool has_recording(void);
bool has_adaptive_pebs(void);
bool has_lbr_stack(void);

/* A counter, and the event that it is to count. */
struct counter {
	uint32_t control_msr, value_msr, rdpmc_index;
	uint64_t global_bit;
	bool is_fixed;
	unsigned int index;
	struct event event;
};

struct counter general_counter(unsigned int index, const struct event *event);
/* Counts all the instructions, cycles or whatever else `counts` says. */
struct counter counter_of(unsigned int index, unsigned int counts);
struct counter fixed_counter(unsigned int index);
/* The general counters, counting instructions, and then the fixed ones. */
struct counter nth_counter(unsigned int n);
unsigned int counter_count(void);

/* What starts the counter when written to its control_msr. Flags are SELECT_* bits. */
uint64_t counter_control(const struct counter *counter, uint64_t flags);
void counter_start(const struct counter *counter, uint64_t flags);
void counter_stop(const struct counter *counter);
uint64_t counter_read(const struct counter *counter);
/* On Intel a general counter takes a signed 32-bit value. */
void counter_write(const struct counter *counter, int64_t value);

uint64_t counter_mask(void);
/* The bits of all counters in the global registers. */
uint64_t global_counter_bits(void);
/* The bits that a write may clear in the global status. */
uint64_t clearable_status_bits(void);
uint32_t global_control_msr(void);
uint32_t global_status_msr(void);
uint32_t status_clear_msr(void);
uint32_t status_set_msr(void);

/* Stops and zeroes all counters, enables them globally, clears the status, and asks for NMIs. */
void pmu_clear(void);

#endif
