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

static bool describe_area(const struct view *view, uint64_t mm, uint64_t area, struct code_map *map)
{
	if (!(GET(view, area, vm_area_struct_vm_flags) & VM_EXEC) ||
	    GET(view, area, vm_area_struct_vm_mm) != mm)
		return false;
	*map = (struct code_map){
		.start = GET(view, area, vm_area_struct_vm_start),
		.end = GET(view, area, vm_area_struct_vm_end),
		.offset = GET(view, area, vm_area_struct_vm_pgoff) << view->page_shift,
		.file = GET(view, area, vm_area_struct_vm_file),
	};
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

size_t linux_code_maps(const struct view *view, uint64_t mm, struct code_map maps[MAX_CODE_MAPS])
{
	uint64_t pending[MAX_PENDING] = { GET(view, AT(view, mm, mm_struct_mm_mt),
					      maple_tree_ma_root) };
	size_t waiting = 1, count = 0;

	for (unsigned int nodes = 0; waiting && nodes < MAX_NODES; nodes++) {
		uint64_t entry = pending[--waiting], slots[RANGE_SLOTS];
		size_t used = read_slots(view, entry, slots);
		bool leaf = NODE_TYPE(entry) == NODE_LEAF;

		for (size_t i = 0; i < used; i++) {
			/* The last to be put aside is the first to be taken up. */
			uint64_t slot = slots[leaf ? i : used - 1 - i];

			/* An unused last slot holds small numbers. */
			if (!is_kernel_address(slot))
				continue;
			if (!leaf && waiting < MAX_PENDING)
				pending[waiting++] = slot;
			else if (leaf && count < MAX_CODE_MAPS &&
				 describe_area(view, mm, slot, &maps[count]))
				count += !count || maps[count].start >= maps[count - 1].end;
		}
	}
	return count;
}
