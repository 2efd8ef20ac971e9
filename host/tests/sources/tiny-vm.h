/* SPDX-License-Identifier: MIT */
/*
 * A KVM guest that only counts down, with a PMU over a host source. A test makes the register
 * accesses on its behalf, so no front end is involved. Failures end the process.
 */
#ifndef TESTS_TINY_VM_H
#define TESTS_TINY_VM_H

#include <vpmu/host-source.h>

#define TINY_VM_TSC_KHZ 1000000

struct tiny_vm {
	int fd;
	struct kvm_run *run;
	struct vpmu_host_source *source;
	struct vpmu *pmu;

	unsigned int interrupts, absent_events, spoilt;
	uint64_t left_at_interrupt; /* the instructions of the count-down that had yet to run */
	char log[4096];
};

/* Fills in the config's size, signal, TSC rate and log. Returns false if the source refuses. */
bool tiny_vm_start(struct tiny_vm *vm, const char *model, struct vpmu_host_source_config config,
		   struct vpmu_error *error);

/* Retires DEC and JNZ @rounds times, in ring 0. */
void tiny_vm_run(struct tiny_vm *vm, uint32_t rounds);
/* The same, for as long as it takes the PMU to interrupt. */
void tiny_vm_run_until_interrupt(struct tiny_vm *vm);
/* Enters the guest and leaves it at once, with no system call but KVM_RUN. */
void tiny_vm_exit_once(struct tiny_vm *vm);

void tiny_vm_write(struct tiny_vm *vm, uint32_t msr, uint64_t value);
uint64_t tiny_vm_read(struct tiny_vm *vm, uint32_t msr);

#endif
