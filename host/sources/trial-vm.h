/* SPDX-License-Identifier: MIT */
/* A KVM guest of a few instructions, in long mode and without a PMU, to try the host on. */
#ifndef VPMU_SOURCES_TRIAL_VM_H
#define VPMU_SOURCES_TRIAL_VM_H

#include <linux/kvm.h>
#include <vpmu/pmu.h>

#define TRIAL_MAX_CODE 128
/* The guest writes AL to one of these ports when its code ends, or when it takes a #GP. */
#define TRIAL_PORT_DONE 0x80
#define TRIAL_PORT_FAULTED 0x81

struct trial_vm {
	int vm_fd, fd;
	struct kvm_run *run;
	size_t run_size;
	struct trial_memory *memory;
};

struct trial_code {
	uint8_t bytes[TRIAL_MAX_CODE];
	size_t size;
	uint32_t rcx;
};

/* Close it even if this fails. */
bool trial_vm_open(struct trial_vm *vm, int kvm_fd, struct vpmu_error *error);
void trial_vm_close(const struct trial_vm *vm);

/* These two set errno on failure. The first leaves the vCPU at the code, in ring 0 or 3. */
bool trial_vm_load(const struct trial_vm *vm, const struct trial_code *code, unsigned int ring);
bool trial_vm_run(const struct trial_vm *vm);

bool trial_vm_wrote_to(const struct trial_vm *vm, uint16_t port);
bool trial_vm_read(const struct trial_vm *vm, uint64_t address, void *data, size_t size);

#endif
