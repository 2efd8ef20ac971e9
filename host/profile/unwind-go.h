/* SPDX-License-Identifier: MIT */
/* Steps through Go's frames, and from its other stacks back to the goroutine's. */
#ifndef PROFILE_UNWIND_GO_H
#define PROFILE_UNWIND_GO_H

#include "profile/frame-rules.h"
#include "profile/unwinder.h"

bool unwinder_step_in_go(struct unwinder *state, const struct frame_rule *rule);

/* Whether the runtime only pretends that this function was called. */
bool go_frame_is_a_marker(const struct frame_rule *rule);

#endif
