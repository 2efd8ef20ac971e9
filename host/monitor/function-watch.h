/* SPDX-License-Identifier: MIT */
/*
 * Tells whether a thread is inside a function. The outermost call lasts until the stack pointer is
 * above where it was at the entry, which serves returns, exceptions and longjmp() alike.
 */
#ifndef MONITOR_FUNCTION_WATCH_H
#define MONITOR_FUNCTION_WATCH_H

#include <vpmu/private/emulator.h>

#include "linux/view.h"

/* All zeros is outside. */
struct function_call {
	uint64_t entry, size; /* of the function */
	uint64_t sp; /* at the entry; 0 if there is no call */
};

/* A goroutine moves between threads, and its stack moves in memory. */
struct goroutine_calls {
	void *tree; /* for tsearch() */
	unsigned int count;
};

void goroutine_calls_destroy(struct goroutine_calls *calls);

/* The task is about to run the function's first instruction. The second fails for lack of room.
 * With @into_caller, and calls that use the stack, the call lasts until its caller's frame goes. */
void function_enter(struct function_call *call, const struct view *view, uint64_t size,
		    bool into_caller, struct vpmu_watch *watch);
bool function_enter_go(struct goroutine_calls *calls, const struct view *view,
		       const struct vpmu_task *task);

/* After that or VPMU_STOP_OF_STACK: these set the watch, and so tell whether it is inside. */
void function_follow(struct function_call *call, const struct view *view, uint64_t task,
		     struct vpmu_watch *watch);
void function_follow_go(struct goroutine_calls *calls, const struct view *view,
			const struct vpmu_task *task, struct vpmu_watch *watch);

#endif
