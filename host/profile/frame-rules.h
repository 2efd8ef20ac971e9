/* SPDX-License-Identifier: MIT */
/* What an ELF file says about how to find the callers of its code. */
#ifndef PROFILE_FRAME_RULES_H
#define PROFILE_FRAME_RULES_H

#include <elfutils/libdw.h>
#include "profile/names/elf-file.h"

/* At most one of the three kinds is there. */
struct frame_rule {
	Dwarf_Frame *dwarf;
	bool is_stub; /* which has put nothing on the stack */
	const char *go_function;
	uint64_t go_frame_size;
};

/* The file must outlast them. */
struct frame_rules *frame_rules_new(const struct elf_file *file);
void frame_rules_free(struct frame_rules *rules);

/* For the code at an offset. It lasts until the next call. */
const struct frame_rule *frame_rules_at(struct frame_rules *rules, uint64_t offset);

#endif
