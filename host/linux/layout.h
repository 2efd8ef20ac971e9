/* SPDX-License-Identifier: MIT */
/* Where a Linux guest keeps things. A client works it out from the symbols and the BTF. */
#ifndef LINUX_LAYOUT_H
#define LINUX_LAYOUT_H

#include <stdint.h>

#define LINUX_MEMBERS(X)            \
	X(task_struct, pid)         \
	X(task_struct, tgid)        \
	X(task_struct, flags)       \
	X(task_struct, comm)        \
	X(task_struct, mm)          \
	X(task_struct, stack)       \
	X(task_struct, sas_ss_sp)   \
	X(task_struct, sas_ss_size) \
	X(mm_struct, pgd)           \
	X(mm_struct, mm_mt)         \
	X(mm_struct, map_count)     \
	X(mm_struct, start_stack)   \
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
	X(folio, index)

/* A kernel may lack these, and then they are 0. */
#define LINUX_OPTIONAL_MEMBERS(X) X(backing_file, user_path) X(mm_context_t, tlb_gen)

enum linux_probe {
	PROBE_SWITCH,
	PROBE_FORK,
	PROBE_EXEC,
	PROBE_EXIT,
	PROBE_MAP, /* 0 unless it is needed */
	PROBES
};

/* Room for a struct that only one architecture's folder knows. */
struct arch_area {
	uint64_t words[16];
};

/* For such a struct's definition, which the compiler must allow to overlay the area. */
#define IN_ARCH_AREA __attribute__((may_alias))
#define CHECK_FITS_ARCH_AREA(type) \
	_Static_assert(sizeof(type) <= sizeof(struct arch_area), #type " is too large")

struct linux_layout {
#define DECLARE_OFFSET(type, member) uint32_t type##_##member;
	LINUX_MEMBERS(DECLARE_OFFSET)
	LINUX_OPTIONAL_MEMBERS(DECLARE_OFFSET)
#undef DECLARE_OFFSET
	uint32_t page_struct_size;
	uint32_t page_uptodate_bit;
	uint32_t context_id; /* in an mm_context_t */
	uint64_t anchor; /* what a view's is, for as long as this kernel runs */
	uint64_t current_task; /* within a CPU's own data */
	uint64_t vmemmap_base; /* the variable's address */
	uint64_t text_start, text_end;
	uint64_t probes[PROBES];
	struct arch_area arch;
};

#endif
