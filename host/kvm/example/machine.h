/* SPDX-License-Identifier: MIT */
/* The least of a PC that runs a multiboot kernel. It knows nothing of PMUs, and exits on errors. */
#ifndef EXAMPLE_MACHINE_H
#define EXAMPLE_MACHINE_H

#include <linux/kvm.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EXIT_VMM_FAILED 125
#define KICK_SIGNAL SIGUSR1
#define MAX_CPUID_ENTRIES 256

/* An MSR of the machine's own: it reads as its own number, and ignores writes. */
#define MSR_MACHINE 0x4b564dffu

struct machine {
	int kvm_fd, vm_fd, vcpu_fd;
	struct kvm_run *run;
	uint8_t *memory;
	struct kvm_msr_filter msr_filter; /* not yet installed */
	struct kvm_cpuid2 *cpuid; /* not yet set; has room for MAX_CPUID_ENTRIES */
};

void machine_create(struct machine *machine);

/* From here on, KICK_SIGNAL gets the vCPU out of KVM_RUN. */
void machine_add_vcpu(struct machine *machine);

/* Sets CPUID, and leaves the vCPU at the entry point of a 32-bit ELF file. */
void machine_load(struct machine *machine, const char *kernel, const char *command_line);

/* Returns false if it was interrupted, and so has no exit to handle. */
bool machine_run(struct machine *machine);

/* Serves the serial port and MSR_MACHINE. A write to port 0xf4 ends the process. */
void machine_handle_exit(struct machine *machine);

bool machine_read_memory(void *machine, uint64_t address, void *data, size_t size);
void machine_log(void *machine, const char *line);

#endif
