/* SPDX-License-Identifier: MIT */
/*
 * Finds the names and lines of all the code that a profile has. That can take long, so it does so
 * on a thread of its own while the guest runs. Meanwhile nobody else may call code_name().
 */
#ifndef PROFILE_DESCRIBER_H
#define PROFILE_DESCRIBER_H

#include "profile/code.h"

struct describer *describer_new(struct code *code);

/* Has its file read soon, before that can be written over. */
void describer_expect(struct describer *describer, struct object *object);
void describer_note(struct describer *describer, struct object *object, uint64_t offset);

/* Frees it. Afterwards each symbol that was noted has its details, and each offset its frame. */
void describer_finish(struct describer *describer);

#endif
