/* SPDX-License-Identifier: MIT */
/* A virtual machine's configuration, and the two ways to run one. */
#ifndef CLI_VM_H
#define CLI_VM_H

#include <vpmu/model.h>
#include "util.h"

#define DEFAULT_PMU "skylake"
#define DEFAULT_KERNEL "6.12"

/* The arrays hold strings, and a subcommand may add its own with strings_add(). */
struct vm_config {
	const struct vpmu_model *pmu; /* NULL for none */
	bool kvm;
	bool icount;
	bool verbose;
	unsigned int cpus; /* 0 for one core */
	unsigned int threads;
	guint64 memory_mib;
	GPtrArray *quirks;
	GPtrArray *cpu_properties; /* NAME=VALUE */
	GPtrArray *kvm_properties; /* NAME=VALUE */
	GPtrArray *qemu_args;
	GPtrArray *kernel_args;

	/* For vm_run() only. */
	const char *kernel;
	bool root;
	GPtrArray *writable; /* absolute, with no symbolic links */
	GPtrArray *env; /* NAME=VALUE */
	GPtrArray *sysctls; /* NAME=VALUE */
};

void vm_config_init(struct vm_config *config);
void vm_config_free(struct vm_config *config);

/* Returns why KVM cannot be used, with the cure, or NULL if it can. */
char *kvm_problem(void);

/* A QEMU command line with the configuration's CPUs and memory, and no devices. */
GPtrArray *vm_qemu_args(const struct vm_config *config);

/*
 * These two use the caller's stdin, stdout and stderr, and return a wait status when QEMU has
 * gone. If vpmu, QEMU or the guest's kernel fails, they say why and the status is an exit with 125.
 */

/* Runs a command in a Linux guest that sees the host's files. */
int vm_run(const struct vm_config *config, char *const *command);

/* Boots a kernel image, with its serial port on stdio. */
int vm_boot(const struct vm_config *config, const char *image);

#endif
