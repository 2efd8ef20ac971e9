/* SPDX-License-Identifier: MIT */
/* A machine whose vCPUs count on tallies, and a context that keeps what it is told. */
#ifndef VPMU_TESTS_CONTEXT_RIG_H
#define VPMU_TESTS_CONTEXT_RIG_H

#include <vpmu/context.h>

#include "rig.h"

#define EVERYWHERE (VPMU_ANY_PRIVILEGE | VPMU_ANY_NESTING | VPMU_ANY_ACTIVITY)
#define IN_HANDLER (VPMU_IN_KERNEL | VPMU_IN_HOST | VPMU_IN_INTERRUPT)
#define PERIOD(events) (-(uint64_t)(events))
#define VM_CPUS 4
#define KEPT_OVERFLOWS 64

struct vm_cpu {
	struct rig rig;
	struct vpmu_cpu *cpu;
	uint64_t now_ns;
};

struct kept_overflow {
	struct vpmu_overflow overflow;
	uint64_t recorded[4];
};

struct vm {
	struct vpmu_machine *machine;
	struct vm_cpu cpus[VM_CPUS];
	struct vpmu_context_config config;
	struct vpmu_context *context;

	unsigned int samples, notices;
	unsigned int room; /* the sample that fills the buffer; 0 for none */
	struct kept_overflow kept[KEPT_OVERFLOWS];
};

/* These abort where they cannot do as asked. */
void vm_start(struct vm *vm, enum vpmu_context_mode mode);
void vm_stop(struct vm *vm);
void vm_update(struct vm *vm);

/* Has PMC @number drive the PMD of the same number. */
void vm_program(struct vm *vm, uint16_t set, unsigned int number, unsigned int event);
/* Also starts the register at its short reset value. */
void vm_configure(struct vm *vm, uint16_t set, unsigned int number, struct vpmu_pmd_config config);
void vm_add_set(struct vm *vm, uint16_t set, struct vpmu_set_config config);
/* Attaches and starts. */
void vm_measure(struct vm *vm, uint32_t id, uint32_t flags);

/* After an update of every vCPU. */
struct vpmu_reading vm_read(struct vm *vm, uint16_t set, unsigned int number, int cpu);
uint64_t vm_count(struct vm *vm, uint16_t set, unsigned int number);

void vm_retire(struct vm *vm, unsigned int cpu, uint64_t instructions);
/* Each nanosecond has three instructions and one branch. */
void vm_run_for(struct vm *vm, unsigned int cpu, uint64_t ns);

/* A thread's key follows from its id. */
struct vpmu_task thread(uint32_t pid, uint32_t tid);
void vm_switch(struct vm *vm, unsigned int cpu, uint32_t pid, uint32_t tid);
void vm_fork(struct vm *vm, unsigned int cpu, uint32_t pid, uint32_t tid);

#endif
