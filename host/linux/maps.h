/* SPDX-License-Identifier: MIT */
/* A process's executable mappings, from the maple tree of its address space. */
#ifndef LINUX_MAPS_H
#define LINUX_MAPS_H

#include "linux/view.h"

#define MAX_CODE_MAPS 4096

#define MAP_ANONYMOUS_CODE 0
#define MAP_VDSO 1
#define MAP_FIRST_FILE 2

struct code_map {
	uint64_t start, end, offset;
	uint64_t file;
};

/* A number that changes whenever the process's code may have, or 0 if there is no telling. */
uint64_t linux_maps_stamp(const struct view *view, uint64_t mm);
/* In place of each file's id is the address of its struct file. Returns how many there are. */
size_t linux_code_maps(const struct view *view, uint64_t mm, struct code_map maps[MAX_CODE_MAPS]);

/* These are for any mapping, and give the same. The last gives all zeros if there is none. */
bool linux_area_is_code(const struct view *view, uint64_t area);
struct code_map linux_area(const struct view *view, uint64_t area);
struct code_map linux_area_at(const struct view *view, uint64_t task, uint64_t address);

#endif
