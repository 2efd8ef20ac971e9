/* SPDX-License-Identifier: MIT */
/* A virtual machine's configuration, and the two ways to run one. */
#ifndef VM_VM_H
#define VM_VM_H

#include <vpmu/host-source.h>
#include "arch/architecture.h"

#define DEFAULT_PMU "skylake"
#define DEFAULT_KERNEL "6.12"

/* Later than any file, so that make finds none from the future. */
#define DETERMINISTIC_DATE "2037-01-01"
#define DETERMINISTIC_TIME 2114380800

/* Measures a guest from a thread of its own, which lasts until QEMU has gone. */
struct vm_observer {
	GThreadFunc measure; /* gets this struct */
	bool needs_symbols; /* from a command's guest */

	int control; /* the control socket, connected */
	/* Lets an image start. NULL for a command, which is held through the control socket. */
	void (*release)(void *boot);
	void *boot;
	bool guest_failed; /* as opposed to its command */
};

struct published_port {
	guint16 host, guest;
};

/* The GPtrArrays hold strings, and a subcommand may add its own with strings_add(). */
struct vm_config {
	const struct vpmu_model *pmu; /* NULL for none */
	bool kvm;
	bool icount;
	bool verbose;
	bool deterministic;
	bool strict_events;
	bool miss_penalties;
	enum vpmu_host_source_kind source; /* under KVM */
	const char *event_filter; /* likewise, or NULL */
	const char *control_socket; /* or NULL */
	unsigned int cpus; /* 0 for one core */
	unsigned int threads;
	guint64 memory_mib; /* 0 for the default */
	GPtrArray *quirks;
	GPtrArray *geometry; /* PART=SHAPE */
	GPtrArray *cpu_properties; /* NAME=VALUE */
	GPtrArray *kvm_properties; /* NAME=VALUE */
	GPtrArray *qemu_args;
	GPtrArray *kernel_args;
	struct vm_observer *observer; /* or NULL */

	/* For vm_run() only. */
	const char *kernel;
	bool root;
	bool cold_boot;
	bool zero_absent_events;
	bool network;
	GArray *published; /* struct published_port */
	unsigned int warmups;
	bool *not_executed; /* learns whether the exec failed, or was never reached; or NULL */
	GPtrArray *writable, *throwaway; /* absolute, with no symbolic links */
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
