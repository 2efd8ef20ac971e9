/* SPDX-License-Identifier: MIT */
/*
 * What goes over the control socket. Both ends are on one host, and refuse any other version, so
 * the structs go as they are. Each message is a header and its payload. A client makes one request
 * at a time, which gets a reply of the same type or CONTROL_ERROR.
 */
#ifndef MONITOR_PROTOCOL_H
#define MONITOR_PROTOCOL_H

#include <vpmu/monitor.h>

#define CONTROL_MAGIC 0x756d7076u
#define CONTROL_VERSION 3

#define CONTROL_MAX_EVENTS 32
#define CONTROL_MAX_READ (1u << 20)
#define CONTROL_MAX_PAYLOAD (8u << 20)
#define CONTROL_MAX_FRAMES 127 /* as perf's own limit */
#define CONTROL_MAX_STACK 65536
#define CONTROL_MAX_PATH 4096
#define CONTROL_MAX_FILE (256u << 20)
#define CONTROL_LEAST_PERIOD 1000
#define CONTROL_MOST_PERIOD (UINT64_C(1) << 62)
#define CONTROL_REGISTERS 33 /* the general ones, in the order of their encoding */
#define CONTROL_LINK_REGISTER 32
#define GUEST_PAGE 4096u /* the smallest */
#define POWER_KERNEL_BASE UINT64_C(0xc000000000000000)
#define POWER_LEVELS 4
#define TASK_NAME_SIZE 16

struct control_header {
	uint32_t type;
	uint32_t size; /* of the payload */
};

enum control_type {
	/* Requests. The reply is empty unless it is named. */
	CONTROL_HELLO = 1, /* struct control_hello -> struct control_welcome. Comes first. */
	CONTROL_READ, /* struct control_read -> the guest's memory */
	CONTROL_DESCRIBE, /* struct linux_layout */
	CONTROL_START, /* struct control_start */
	CONTROL_RESUME, /* ends a hold */
	CONTROL_COUNT, /* -> struct control_counts */
	CONTROL_STOP, /* -> struct control_counts, after the last sample */

	/* From the monitor, at any time. */
	CONTROL_ERROR, /* struct control_error; then the monitor hangs up */
	CONTROL_HELD, /* the note's address, as a uint64_t */
	CONTROL_END, /* the VM is going: struct control_counts, or nothing if none was started */
	CONTROL_SAMPLE, /* struct control_sample */
	CONTROL_MAPS, /* struct control_maps */
	CONTROL_FILE, /* struct control_file, before the maps that name it */
	CONTROL_FILE_PAGE, /* struct control_file_page */
};

enum control_error_code {
	CONTROL_FAILED, /* for a reason that only the text gives */
	CONTROL_WRONG_VERSION,
	CONTROL_BAD_REQUEST,
	CONTROL_TOO_MANY_CLIENTS,

	/* These concern one event, which the text calls "this event". */
	CONTROL_CANNOT_COUNT,
	CONTROL_CANNOT_SPLIT, /* into the parts that START_SPLIT asks for */
	CONTROL_NO_COUNTER_LEFT,
};

#define CONTROL_NO_EVENT UINT32_MAX

/*
 * In every version an error begins with its text, which ends at a NUL or with the payload. That is
 * how a client of another version learns why it was refused.
 */
struct control_error {
	struct vpmu_error text;
	uint32_t code; /* an enum control_error_code */
	uint32_t event; /* an index into the events of struct control_start, or CONTROL_NO_EVENT */
};

#define CONTROL_ERROR_INIT                                        \
	{                                                         \
		.code = CONTROL_FAILED, .event = CONTROL_NO_EVENT \
	}

struct control_hello {
	uint32_t magic, version;
};

struct control_welcome {
	char model[16]; /* empty for none */
	uint64_t architecture; /* an enum vpmu_architecture */
	/* Gives away where Linux is: x86's LSTAR, or POWER_KERNEL_BASE. 0 until it has started. */
	uint64_t landmark;
	uint8_t fidelity[VPMU_MAX_EVENTS];
};

struct control_read {
	uint64_t address, size;
};

/* Where Linux keeps things, from its symbols and its BTF. */
#define LINUX_MEMBERS(X)            \
	X(task_struct, pid)         \
	X(task_struct, tgid)        \
	X(task_struct, flags)       \
	X(task_struct, comm)        \
	X(task_struct, mm)          \
	X(task_struct, fs)          \
	X(task_struct, stack)       \
	X(fs_struct, root)          \
	X(mm_struct, pgd)           \
	X(mm_struct, mm_mt)         \
	X(mm_struct, map_count)     \
	X(mm_struct, exec_vm)       \
	X(mm_struct, context)       \
	X(mm_context_t, vdso)       \
	X(maple_tree, ma_root)      \
	X(maple_range_64, slot)     \
	X(maple_arange_64, slot)    \
	X(vm_area_struct, vm_start) \
	X(vm_area_struct, vm_end)   \
	X(vm_area_struct, vm_mm)    \
	X(vm_area_struct, vm_flags) \
	X(vm_area_struct, vm_pgoff) \
	X(vm_area_struct, vm_file)  \
	X(file, f_path)             \
	X(file, f_inode)            \
	X(dentry, d_parent)         \
	X(dentry, d_name)           \
	X(dentry, d_sb)             \
	X(mount, mnt)               \
	X(mount, mnt_parent)        \
	X(mount, mnt_mountpoint)    \
	X(mount, mnt_ns)            \
	X(inode, i_sb)              \
	X(inode, i_ino)             \
	X(inode, i_size)            \
	X(inode, i_generation)      \
	X(inode, i_mapping)         \
	X(super_block, s_magic)     \
	X(address_space, i_pages)   \
	X(xarray, xa_head)          \
	X(xa_node, slots)           \
	X(page, index)

/* A kernel may lack these, and then they are 0. */
#define LINUX_OPTIONAL_MEMBERS(X)           \
	X(backing_file, user_path)          \
	X(mm_context_t, tlb_gen)            \
	X(module, list)                     \
	X(module, arch)                     \
	X(mod_arch_specific, num_orcs)      \
	X(mod_arch_specific, orc_unwind_ip) \
	X(mod_arch_specific, orc_unwind)

enum linux_probe {
	PROBE_SWITCH,
	PROBE_FORK,
	PROBE_EXEC,
	PROBE_EXIT,
	PROBES
};

enum orc_format {
	ORC_NONE,
	ORC_WITH_END_BIT, /* until Linux 6.2 */
	ORC_WITH_END_TYPE, /* from 6.4 */
};

struct linux_layout {
#define DECLARE_OFFSET(type, member) uint32_t type##_##member;
	LINUX_MEMBERS(DECLARE_OFFSET)
	LINUX_OPTIONAL_MEMBERS(DECLARE_OFFSET)
#undef DECLARE_OFFSET
	uint32_t page_struct_size;
	uint32_t page_uptodate_bit;
	uint32_t context_id; /* in an mm_context_t */
	uint32_t orc_format;
	uint64_t landmark;
	/* Within a CPU's own data. Only x86 has the scheduler's choice, and the data's own address.
	 */
	uint64_t current_task, chosen_task, own_address;
	uint64_t vmemmap_base, page_offset_base, modules; /* the variables' addresses */
	uint64_t text_start, text_end;
	uint64_t orc_ips, orc_ips_end, orc_entries;
	/* POWER's variables. The levels are from the top. */
	uint64_t kernel_tables, vmemmap_list, index_bits[POWER_LEVELS];
	uint32_t thread, saved_sp; /* POWER's thread_struct in a task, and ksp in that */
	uint64_t probes[PROBES];
};

#define START_SPLIT (1u << 0)
#define START_CHAINS (1u << 1)

struct control_start {
	uint32_t flags;
	uint32_t pid; /* measured with its children, from its exec; 0 for the whole VM */
	uint64_t period; /* 0 to count; otherwise there is one event */
	uint64_t random_mask;
	uint32_t events_at_once; /* more take turns */
	uint32_t event_count;
	struct vpmu_selector events[CONTROL_MAX_EVENTS];
};

struct control_count {
	uint32_t event;
	int32_t cpu; /* or VPMU_ALL_CPUS */
	uint64_t count, user, kernel, interrupt;
	uint64_t running_ns, enabled_ns;
};

struct control_counts {
	uint64_t elapsed_ns; /* on the guest's clock */
	uint64_t lost; /* samples */
	uint64_t period; /* as raised */
	struct control_count rows[]; /* for each event, the total and then each vCPU */
};

#define SAMPLE_IN_USER (1u << 0)
#define SAMPLE_HAS_REGISTERS (1u << 1)
#define SAMPLE_32_BIT (1u << 2)
#define SAMPLE_USER_REGISTERS (1u << 3)
#define SAMPLE_OF_KERNEL_THREAD (1u << 4)

/*
 * The monitor unwinds Linux's kernel, and leaves the rest to the client, which has the files: it
 * gets the registers from which to go on, and a copy of their stack.
 */
struct control_sample {
	uint64_t time_ns, period, ip;
	uint64_t lost; /* before this one, in all */
	uint32_t cpu, flags;
	uint32_t pid, tid; /* 0 without a description */
	char name[TASK_NAME_SIZE];
	uint32_t frame_count, stack_size;
	uint64_t resume_ip, general[CONTROL_REGISTERS], stack_address;
	uint64_t frames[]; /* from the sample's own address outward; then the stack's bytes */
};

#define MAP_ANONYMOUS_CODE 0
#define MAP_VDSO 1
#define MAP_FIRST_FILE 2

struct control_map {
	uint64_t start, end, offset;
	uint64_t file;
};

/* All of a process's code, in ascending order. It replaces any earlier list. */
struct control_maps {
	uint64_t pid;
	struct control_map maps[];
};

enum file_origin {
	FILE_OF_GUEST, /* its first page follows, if that is in memory */
	FILE_SHARED, /* the same, but it is on a FUSE mount, as the host's files are */
	FILE_IN_MEMORY, /* all its pages follow */
};

struct control_file {
	uint64_t id, size;
	uint64_t origin;
	char path[];
};

struct control_file_page {
	uint64_t offset;
	uint8_t bytes[GUEST_PAGE];
};

#endif
