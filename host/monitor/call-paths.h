/* SPDX-License-Identifier: MIT */
/*
 * The chains of calls that a guest has made, as a tree. A path is the number of its last call, and
 * 0 has none.
 */
#ifndef MONITOR_CALL_PATHS_H
#define MONITOR_CALL_PATHS_H

#include "monitor/number-index.h"

/* Who first ran a piece of code, and when. The client finds its name from that. */
struct origin {
	uint32_t tag; /* see struct control_tag */
	uint32_t time_ms;
};

struct call {
	uint64_t address; /* the last byte of a call, or the first of an interrupted instruction */
	struct origin origin;
	uint32_t outer;
	bool in_user;
	bool is_first; /* with its address, in its path */
};

struct call_paths {
	struct call *calls;
	struct number_index index;
	bool overflowed; /* so that some paths have lost their outer calls */
};

/* Give it zeroed memory, and destroy it even if this fails. */
bool call_paths_init(struct call_paths *paths);
void call_paths_destroy(struct call_paths *paths);

/*
 * The path after one more call. Recursion is folded: a call that adds no new address since it was
 * last made leads back to that path. So all that is on the real stack is still on the path, and
 * each call on the path is one that was made.
 */
uint32_t call_paths_extend(struct call_paths *paths, struct call call);

/* Takes off a path the innermost call that returns to @pc, and all after it. Fails if none does. */
bool call_paths_return_to(const struct call_paths *paths, uint32_t *path, uint64_t pc);

#endif
