// SPDX-License-Identifier: MIT
#include <string.h>

#include "linux/bits.h"
#include "linux/maps.h"

#define VM_EXEC 0x4

/* A pointer to a node has the node's type in its low byte. */
#define NODE_TAG_MASK UINT64_C(0xff)
#define NODE_TYPE(entry) bits_at(entry, 3, 4)
#define NODE_LEAF 1
#define NODE_RANGE 2
#define NODE_ALLOCATION_RANGE 3
#define RANGE_SLOTS 16
#define ALLOCATION_RANGE_SLOTS 10

/* Linux's default limit of 65,530 mappings needs fewer. */
#define MAX_NODES 32768
#define MAX_PENDING 128
/* All that a stamp needs is within so many bytes, or else there is none. */
#define MM_SIZE 2048

/* In one read, as a census asks at each system call. */
uint64_t linux_maps_stamp(const struct view *view, uint64_t mm)
{
	const struct linux_layout *layout = view->layout;
	/* The counts miss one library's taking another's place, but that flushes the TLB. */
	const struct {
		uint32_t offset, size;
	} members[] = {
		{ layout->mm_struct_context + layout->context_id, 8 },
		{ layout->mm_struct_context + layout->mm_context_t_tlb_gen, 8 },
		{ layout->mm_struct_map_count, 4 },
		{ layout->mm_struct_exec_vm, 8 },
	};
	uint8_t bytes[MM_SIZE];
	size_t size = layout->mm_context_t_tlb_gen ? view_read(view, mm, bytes, sizeof(bytes)) : 0;
	uint64_t stamp = 0;

	for (size_t i = 0; i < sizeof(members) / sizeof(*members); i++) {
		uint64_t value = 0;

		if (members[i].offset + sizeof(value) > size)
			return 0;
		memcpy(&value, bytes + members[i].offset, members[i].size);
		stamp = mix(stamp, value);
	}
	return stamp;
}

struct code_map linux_area(const struct view *view, uint64_t area)
{
	return (struct code_map){
		.start = GET(view, area, vm_area_struct_vm_start),
		.end = GET(view, area, vm_area_struct_vm_end),
		.offset = GET(view, area, vm_area_struct_vm_pgoff) << view->page_shift,
		.file = GET(view, area, vm_area_struct_vm_file),
	};
}

bool linux_area_is_code(const struct view *view, uint64_t area)
{
	return GET(view, area, vm_area_struct_vm_flags) & VM_EXEC;
}

static bool describe_code(const struct view *view, uint64_t mm, uint64_t area, struct code_map *map)
{
	if (!linux_area_is_code(view, area) || GET(view, area, vm_area_struct_vm_mm) != mm)
		return false;
	*map = linux_area(view, area);
	if (!map->file) {
		map->offset = 0;
		if (map->start == GET(view, AT(view, mm, mm_struct_context), mm_context_t_vdso))
			map->file = MAP_VDSO;
	}
	return map->start < map->end;
}

static size_t read_slots(const struct view *view, uint64_t entry, uint64_t slots[RANGE_SLOTS])
{
	bool wide = NODE_TYPE(entry) != NODE_ALLOCATION_RANGE;
	uint64_t node = entry & ~NODE_TAG_MASK;

	if (NODE_TYPE(entry) < NODE_LEAF || NODE_TYPE(entry) > NODE_ALLOCATION_RANGE)
		return 0;
	return view_read(view,
			 wide ? AT(view, node, maple_range_64_slot) :
				AT(view, node, maple_arange_64_slot),
			 slots, (wide ? RANGE_SLOTS : ALLOCATION_RANGE_SLOTS) * sizeof(*slots)) /
	       sizeof(*slots);
}

/* Goes through a process's areas in ascending order. */
struct area_walk {
	uint64_t pending[MAX_PENDING];
	size_t waiting;
	unsigned int nodes;
	uint64_t slots[RANGE_SLOTS]; /* of the latest leaf */
	size_t used, next;
};

static struct area_walk begin_walk(const struct view *view, uint64_t mm)
{
	return (struct area_walk){ .pending = { GET(view, AT(view, mm, mm_struct_mm_mt),
						    maple_tree_ma_root) },
				   .waiting = 1 };
}

static void enter_node(const struct view *view, struct area_walk *walk)
{
	uint64_t entry = walk->pending[--walk->waiting];

	walk->nodes++;
	walk->next = 0;
	walk->used = read_slots(view, entry, walk->slots);
	/* The last to be put aside is the first to be taken up. */
	while (NODE_TYPE(entry) != NODE_LEAF && walk->used) {
		uint64_t slot = walk->slots[--walk->used];

		if (is_kernel_address(slot) && walk->waiting < MAX_PENDING)
			walk->pending[walk->waiting++] = slot;
	}
}

/* Returns 0 past the last. */
static uint64_t next_area(const struct view *view, struct area_walk *walk)
{
	for (;;) {
		/* An unused last slot holds small numbers. */
		while (walk->next < walk->used) {
			if (is_kernel_address(walk->slots[walk->next++]))
				return walk->slots[walk->next - 1];
		}
		if (!walk->waiting || walk->nodes == MAX_NODES)
			return 0;
		enter_node(view, walk);
	}
}

size_t linux_code_maps(const struct view *view, uint64_t mm, struct code_map maps[MAX_CODE_MAPS])
{
	struct area_walk walk = begin_walk(view, mm);
	size_t count = 0;

	for (uint64_t area; count < MAX_CODE_MAPS && (area = next_area(view, &walk));) {
		if (describe_code(view, mm, area, &maps[count]))
			count += !count || maps[count].start >= maps[count - 1].end;
	}
	return count;
}

struct code_map linux_area_at(const struct view *view, uint64_t task, uint64_t address)
{
	struct area_walk walk = begin_walk(view, GET(view, task, task_struct_mm));

	for (uint64_t area; (area = next_area(view, &walk));) {
		if (address < GET(view, area, vm_area_struct_vm_end) &&
		    address >= GET(view, area, vm_area_struct_vm_start))
			return linux_area(view, area);
	}
	return (struct code_map){ 0 };
}
