/* SPDX-License-Identifier: MIT */
/* What a virtual machine is to be like. */
#ifndef VM_CONFIG_H
#define VM_CONFIG_H

#include <vpmu/host-source.h>
#include <vpmu/sched.h>
#include "arch/architecture.h"
#include "vm/core.h"

#define DEFAULT_PMU "skylake"
#define DEFAULT_KERNEL "6.12"

/* For an image and a repeatable run, which must be the same on any host. Baselines rely on it. */
#define FIXED_MEMORY_MIB 1024

/* Later than any file, so that make finds none from the future. */
#define DETERMINISTIC_DATE "2037-01-01"
#define DETERMINISTIC_TIME 2114380800

struct published_port {
	guint16 host, guest;
};

/* A change that should not matter to a neutral run. All zeros is none. */
struct variation {
	unsigned int seed; /* any but 0 also moves the program in memory */
	unsigned int clock_rate; /* time passes so many times as fast; a power of two */
};

/* The GPtrArrays hold strings, and a subcommand may add its own with strings_add(). */
struct vm_config {
	const struct vpmu_model *pmu; /* NULL for none of ours */
	bool pmu_is_chosen; /* by the user */
	bool kvms_pmu; /* the guest has KVM's own */
	bool is_measured; /* it will get an observer */
	bool kvm;
	bool icount;
	bool verbose;
	bool deterministic;
	bool strict_events;
	bool model_clock; /* with @deterministic */
	struct core_choice core;
	enum vpmu_host_source_kind source; /* under KVM */
	enum vpmu_smt_policy smt_policy; /* likewise */
	const char *event_filter; /* likewise, or NULL */
	const char *control_socket; /* or NULL */
	unsigned int cpus; /* 0 for one core */
	unsigned int threads;
	guint64 memory_mib; /* 0 for the default */
	GPtrArray *quirks;
	GPtrArray *cpu_properties; /* NAME=VALUE */
	GPtrArray *kvm_properties; /* NAME=VALUE */
	GPtrArray *qemu_args;
	GPtrArray *kernel_args;
	struct vm_observer *observer; /* or NULL */

	/* For vm_run() only. */
	bool runs_command;
	const char *kernel;
	bool root;
	bool cold_boot;
	bool zero_absent_events;
	bool network;
	GArray *published; /* struct published_port */
	unsigned int warmups;
	GPtrArray *writable, *throwaway; /* absolute, with no symbolic links */
	GPtrArray *env; /* NAME=VALUE */
	GPtrArray *jit_settings; /* NULL for no perf maps; or those of @env that ask for them */
	unsigned int extra_stop_seconds; /* that QEMU may take to end */
	GPtrArray *sysctls; /* NAME=VALUE */
	const char *results; /* a glob() pattern for the guest's files to bring back, or NULL */

	/* For a neutral run, which is a repeatable one: see neutral.h. */
	char *checkout; /* absolute, with no symbolic links */
	const char *harness_directory; /* likewise, or NULL */
	bool neutral;
	bool discards_writes; /* everywhere */
	bool clock_awaits_function; /* the modelled one starts only at a scope's first call */
	struct variation variation;
};

void vm_config_init(struct vm_config *config);
void vm_config_free(struct vm_config *config);

/*
 * Settles the core, and fails if the settings contradict each other, or the host. The rest of vm/
 * relies on this.
 */
bool vm_config_check(struct vm_config *config, GError **error);

/* The model whose CPU the guest has, even if it has no PMU of ours. */
const struct vpmu_model *vm_cpu_model(const struct vm_config *config);

/* Fails unless the model, which is NULL for none, has each of the quirks. */
bool check_quirks(const struct vpmu_model *model, const GPtrArray *quirks, GError **error);

#endif
