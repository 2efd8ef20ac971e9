/* SPDX-License-Identifier: MIT */
/*
 * A Linux guest's memory, read from outside while other vCPUs change it. Every walk has a bound,
 * and what cannot be read is 0.
 */
#ifndef LINUX_VIEW_H
#define LINUX_VIEW_H

#include <vpmu/monitor.h>

#include "linux/layout.h"

#define GUEST_PAGE 4096u /* the smallest */
#define MAX_STACK_SIZE 32768 /* of a task, in the kernel */
#define MAX_KERNEL_FRAMES 127 /* as perf's own limit */
/* The general ones in the order of their encoding, and then any link register. */
#define GUEST_REGISTERS 33
#define NO_USER_TABLES UINT64_MAX /* a task that has given up its memory */

/* The guest as one stopped vCPU sees it. */
struct view {
	const struct view_ops *ops;
	const struct vpmu_monitor_config *config;
	void *cpu;
	const struct linux_layout *layout; /* NULL unless the guest is known to be Linux */
	unsigned int page_shift; /* Linux's */
	/* Linux's address of the page tables to read user memory by; 0 for the vCPU's. */
	uint64_t user_tables;

	uint64_t ip, general[GUEST_REGISTERS];
	bool user;
	bool narrow; /* running 32-bit code */
	/*
	 * The address of one of Linux's symbols, which the registers give away, and from which
	 * those of the others follow. 0 until Linux has started.
	 */
	uint64_t anchor;
	struct arch_area arch; /* further registers */
};

/* The calls that led to where a vCPU is in the kernel. */
struct kernel_chain {
	uint64_t *frames; /* innermost first, with room for MAX_KERNEL_FRAMES */
	uint32_t count;

	bool reached_user;
	uint64_t user_ip, user_general[GUEST_REGISTERS]; /* if it has */
};

/* An instruction with no effect, by which a program marks a region. */
struct mark {
	enum {
		MARK_BEGIN,
		MARK_END,
		MARK_REQUEST, /* Valgrind's, if it comes after that preamble */
	} kind;
	uint8_t size, bytes[7];
	uint8_t argument; /* the register with the name, or with the address of the request */
	uint8_t preamble_size, preamble[16];
	uint8_t word_size; /* of the request */
};

/* All that differs between architectures. Each defines NAME_view_ops in its view.c. */
struct view_ops {
	enum vpmu_architecture architecture;
	uint8_t stack_pointer, arguments[2]; /* registers */
	unsigned int red_zone; /* what a function may use below its stack pointer */
	unsigned int signal_sp; /* where a ucontext_t has the stack pointer */
	uint8_t link_register; /* 0 if calls use the stack */
	const struct mark *marks; /* up to one with no size */

	/* Whether the embedder has given the callbacks that this architecture needs. */
	bool (*suits)(const struct vpmu_monitor_config *config);
	bool (*open)(struct view *view); /* reads the registers */
	size_t (*read)(const struct view *view, uint64_t address, void *data, size_t size);
	uint64_t (*cpu_area)(const struct view *view); /* Linux's data for this CPU */
	/* Whose kernel stack is in use. In mid-switch that is not the current task. */
	uint64_t (*stack_owner)(const struct view *view);
	/* Fills in an empty chain. Returns false if it has no means to unwind this kernel. */
	bool (*unwind)(const struct view *view, struct kernel_chain *chain);
	/* Of a task, which has those registers in user mode. */
	uint64_t (*thread_pointer)(const struct view *view, uint64_t task, const uint64_t *general);
	/* Optional. The word in which a task would have its current g, if it were Go's. */
	uint64_t (*running_g)(const struct view *view, uint64_t task);
};

/* The address of a member, and its value if it has 64 bits. */
#define AT(view, object, member) ((object) + (view)->layout->member)
#define GET(view, object, member) view_word(view, AT(view, object, member))

static inline bool is_kernel_address(uint64_t address)
{
	return address >> 63;
}

static inline void chain_add(struct kernel_chain *chain, uint64_t ip)
{
	if (chain->count < MAX_KERNEL_FRAMES)
		chain->frames[chain->count++] = ip;
}

size_t view_read(const struct view *view, uint64_t address, void *data, size_t size);
uint64_t view_word(const struct view *view, uint64_t address);
uint32_t view_int(const struct view *view, uint64_t address);

/* The address of the task_struct. */
uint64_t linux_current(const struct view *view);
struct vpmu_task linux_task(const struct view *view, uint64_t task);

#endif
