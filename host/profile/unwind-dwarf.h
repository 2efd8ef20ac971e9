/* SPDX-License-Identifier: MIT */
/* Steps by the rules of an .eh_frame or a .debug_frame. */
#ifndef PROFILE_UNWIND_DWARF_H
#define PROFILE_UNWIND_DWARF_H

#include <elfutils/libdw.h>
#include "profile/unwinder.h"

bool unwinder_step_by_dwarf(struct unwinder *state, Dwarf_Frame *frame);

#endif
