/* SPDX-License-Identifier: MIT */
/*
 * A Linux guest's data structures, read from outside while other vCPUs change them. Every walk has
 * a bound, and what cannot be read is 0.
 */
#ifndef MONITOR_LINUX_H
#define MONITOR_LINUX_H

#include "kvm/paging.h"
#include "monitor/protocol.h"

#define MAX_STACK_SIZE 32768 /* of a task, in the kernel */
#define NO_USER_TABLES UINT64_MAX /* a task that has given up its memory */

/* The guest as one stopped vCPU sees it. */
struct view {
	const struct view_ops *ops;
	const struct vpmu_monitor_config *config;
	void *cpu;
	const struct linux_layout *layout; /* NULL unless the guest is known to be Linux */
	unsigned int page_shift; /* Linux's */
	uint64_t
		user_tables; /* Linux's address of those to read user memory by; 0 for the vCPU's */

	uint64_t ip, general[CONTROL_REGISTERS];
	bool user;
	bool narrow; /* running 32-bit code */
	uint64_t landmark; /* as in struct control_welcome */
	union {
		struct vpmu_x86_registers x86;
		struct vpmu_power_registers power;
	};
};

/* All that differs between architectures. */
struct view_ops {
	enum vpmu_architecture architecture;
	uint8_t stack_pointer, arguments[2]; /* registers */
	unsigned int red_zone; /* what a function may use below its stack pointer */

	bool (*open)(struct view *view); /* reads the registers */
	size_t (*read)(const struct view *view, uint64_t address, void *data, size_t size);
	uint64_t (*cpu_area)(const struct view *view); /* Linux's data for this CPU */
	/* Whose kernel stack is in use. In mid-switch that is not the current task. */
	uint64_t (*stack_owner)(const struct view *view);
	/*
	 * Adds Linux's frames to the sample, and the user-mode registers if it gets to them.
	 * Returns false if it has no means to unwind this kernel.
	 */
	bool (*unwind)(const struct view *view, struct control_sample *sample);
};

extern const struct view_ops x86_view_ops, power_view_ops;

/* The address of a member, and its value if it has 64 bits. */
#define AT(view, object, member) ((object) + (view)->layout->member)
#define GET(view, object, member) view_word(view, AT(view, object, member))

static inline bool is_kernel_address(uint64_t address)
{
	return address >> 63;
}

/* view.c */
size_t view_read(const struct view *view, uint64_t address, void *data, size_t size);
uint64_t view_word(const struct view *view, uint64_t address);
uint32_t view_int(const struct view *view, uint64_t address);

/* The address of the task_struct. */
uint64_t linux_current(const struct view *view);
struct vpmu_task linux_task(const struct view *view, uint64_t task);

/* linux-files.c */

/* As the task sees it. Returns its start within @buffer. */
const char *linux_file_path(const struct view *view, uint64_t task, uint64_t file,
			    char buffer[CONTROL_MAX_PATH]);
enum file_origin linux_file_origin(const struct view *view, uint64_t inode);
/* Reads at a multiple of GUEST_PAGE. Fails if that is not in the page cache. */
bool linux_file_page(const struct view *view, uint64_t inode, uint64_t offset,
		     uint8_t bytes[GUEST_PAGE]);

/* linux-maps.c */

#define MAX_CODE_MAPS 4096

/* A number that changes whenever the process's code may have, or 0 if there is no telling. */
uint64_t linux_maps_stamp(const struct view *view, uint64_t mm);
/* In place of each file's id is the address of its struct file. Returns how many there are. */
size_t linux_code_maps(const struct view *view, uint64_t mm,
		       struct control_map maps[MAX_CODE_MAPS]);

static inline uint64_t mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 29;
}

#endif
