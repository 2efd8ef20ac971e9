/* SPDX-License-Identifier: MIT */
/*
 * The VMM's end of the control socket, through which `vpmu stat`, `record` and `top` measure a
 * guest. It is part of libvpmu-host. No client can make any of these calls wait.
 *
 * The functions that take a monitor are for one thread at a time. Those that take one of its vCPUs
 * belong to the thread that owns that vCPU's source, as in <vpmu/machine.h>.
 *
 * A *hold* is a stop of the VM that a guest process asks for, so that a client can get ready to
 * measure it. The process does so by writing to the *doorbell*, a device register of the
 * embedder's. What it writes is the address of its *note*, which only the client reads. A *probe*
 * is a kernel function whose every call the embedder reports, and by which the monitor follows the
 * guest's tasks.
 */
#ifndef VPMU_MONITOR_H
#define VPMU_MONITOR_H

#include <vpmu/machine.h>

struct vpmu_monitor;
struct vpmu_monitor_cpu;

struct vpmu_x86_registers {
	uint64_t general[16]; /* in the order of their encoding: RAX, RCX, RDX, RBX, RSP... */
	uint64_t ip; /* a linear address */
	uint64_t cr0, cr3, cr4, efer;
	uint64_t gs_base, kernel_gs_base, lstar;
	bool user;
	bool code64;
};

struct vpmu_power_registers {
	uint64_t general[32];
	uint64_t ip, lr, msr, srr0, sprg1;
};

#define VPMU_MAX_PROBES 8

/* Grows only at the end. */
struct vpmu_monitor_config {
	uint32_t size; /* sizeof this struct in the embedder's build */
	void *opaque;

	/* These three get a vCPU's opaque pointer, and run on its thread. */
	uint64_t (*now_ns)(void *cpu); /* the guest's clock */
	/* For x86. Returns false if they are a nested guest's, or cannot be had. */
	bool (*registers)(void *cpu, struct vpmu_x86_registers *registers);
	/* Reads within one page, at a physical address. Must fail for anything but RAM and ROM. */
	bool (*read_memory)(void *cpu, uint64_t address, void *data, size_t size);

	/* Has the vCPU call vpmu_monitor_update() soon, even if it is stopped. Must not wait. */
	void (*request_update)(void *cpu);

	/* Optional, for vpmu_monitor_hold(): lets the VM go on. */
	void (*resume)(void *opaque);
	/*
	 * Optional. From then on, a vCPU that has run the first instruction of one of these kernel
	 * functions calls vpmu_monitor_probe(). Only vpmu's own QEMU gets it outside a hold.
	 */
	void (*set_probes)(void *opaque, const uint64_t *addresses, unsigned int count);

	/* A POWER embedder gives these two in place of registers(), and they are called like it. */
	bool (*power_registers)(void *cpu, struct vpmu_power_registers *registers);
	/* As for a load, but with no fault. User mode's pages must be in reach at any time. */
	bool (*translate)(void *cpu, uint64_t address, uint64_t *physical);
};

/* Returns NULL on failure. */
struct vpmu_monitor *vpmu_monitor_new(const struct vpmu_monitor_config *config,
				      struct vpmu_error *error);
/*
 * Free its vCPUs first. Gives the clients their last results, and is the one call that waits for
 * them: 2 seconds for one that reads nothing, and 8 at most.
 */
void vpmu_monitor_free(struct vpmu_monitor *monitor);

/* Makes a socket with mode 0600, which lasts as long as the monitor. Replaces a dead one. */
bool vpmu_monitor_listen(struct vpmu_monitor *monitor, const char *path, struct vpmu_error *error);
/* Takes over a connected stream socket, as a client. */
bool vpmu_monitor_adopt(struct vpmu_monitor *monitor, int fd, struct vpmu_error *error);

/* Call vpmu_monitor_dispatch() whenever this is readable. */
int vpmu_monitor_fd(const struct vpmu_monitor *monitor);
void vpmu_monitor_dispatch(struct vpmu_monitor *monitor);

/* The VM has stopped, because a process on this vCPU has left a note at @address for a client. */
void vpmu_monitor_hold(struct vpmu_monitor *monitor, unsigned int cpu, uint64_t address);

/* Grows only at the end. */
struct vpmu_monitor_cpu_config {
	uint32_t size; /* sizeof this struct in the embedder's build */
	unsigned int index;
	const struct vpmu_model *model; /* of the guest's PMU, or NULL */
	const struct vpmu_source_ops *source_ops;
	void *source; /* must outlive the vCPU */
	bool probes; /* it heeds set_probes() */
	void *opaque;
};

/* Returns NULL on failure. */
struct vpmu_monitor_cpu *vpmu_monitor_add_cpu(struct vpmu_monitor *monitor,
					      const struct vpmu_monitor_cpu_config *config,
					      struct vpmu_error *error);
/* While the vCPU is stopped, and no call that takes the monitor is under way. */
void vpmu_monitor_free_cpu(struct vpmu_monitor_cpu *cpu);

void vpmu_monitor_update(struct vpmu_monitor_cpu *cpu);
void vpmu_monitor_probe(struct vpmu_monitor_cpu *cpu, unsigned int probe);

#endif
