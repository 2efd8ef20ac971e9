/* SPDX-License-Identifier: MIT */
/* The VM as the monitor has it: the embedder's callbacks, the vCPUs and the hold. */
#ifndef MONITOR_VM_H
#define MONITOR_VM_H

#include <pthread.h>
#include <vpmu/private/emulator.h>

#include "linux/view.h"

struct vpmu_monitor_cpu {
	struct monitor_vm *vm;
	struct vpmu_monitor_cpu *next;
	struct vpmu_monitor_cpu_config config;
	struct vpmu_cpu *cpu;
	uint8_t fidelity[VPMU_EVENT_LIMIT];
	bool takes_terms;
	uint64_t generation; /* the VM's, at its latest update */
	uint64_t task; /* that its events count for, according to the latest probe */

	const struct vpmu_emulator_ops *emulator; /* or NULL */
	uint32_t cycle_ticks;
	struct census *census; /* that it works for, or NULL */
	struct census_thread *thread; /* as that knows the running one */
	struct scope_cpu *scope; /* NULL unless it works for one */
	uint32_t part; /* of that, which its events belong to; or 0 */
};

struct monitor_vm {
	struct vpmu_monitor_config config;
	const struct view_ops *view_ops;
	struct vpmu_machine *machine;
	int wakeup; /* an eventfd that leads to vpmu_monitor_dispatch() */

	/* Guards what follows, and the clients. Take it before the lock of a send queue. */
	pthread_mutex_t lock;
	struct vpmu_monitor_cpu *cpus;
	unsigned int cpus_ever; /* one more than the highest index */
	uint64_t generation; /* how often the vCPUs have been asked to update */
	uint64_t now_ns; /* the guest's clock at the latest update */

	bool held;
	unsigned int held_cpu;
	uint64_t note, marked_ns;
	struct census *census; /* the one that is being taken, or NULL */
	struct scope *scope; /* likewise */
	unsigned int probe_users;
	struct linux_layout probed; /* changes only while there are none */
};

/* Give it zeroed memory, and destroy it even if this fails. */
bool monitor_vm_init(struct monitor_vm *vm, const struct vpmu_monitor_config *config,
		     struct vpmu_error *error);
void monitor_vm_destroy(struct monitor_vm *vm);

/* Takes the lock, as does vpmu_monitor_free_cpu(), which is defined beside it. */
struct vpmu_monitor_cpu *monitor_vm_add_cpu(struct monitor_vm *vm,
					    const struct vpmu_monitor_cpu_config *config,
					    struct vpmu_error *error);

/*
 * These need the lock. The first asks every vCPU to update, and returns a new generation. All
 * earlier changes are in force once the vCPUs have reached that.
 */
uint64_t monitor_vm_request_update(struct monitor_vm *vm);
bool monitor_vm_has_reached(const struct monitor_vm *vm, uint64_t generation);
void monitor_vm_end_hold(struct monitor_vm *vm);

/* These run on the vCPU's thread, and the first needs the lock. */
void monitor_cpu_update(struct vpmu_monitor_cpu *cpu);
bool monitor_cpu_view(const struct vpmu_monitor_cpu *cpu, const struct linux_layout *layout,
		      struct view *view);

#endif
