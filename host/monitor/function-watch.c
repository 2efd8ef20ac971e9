// SPDX-License-Identifier: MIT
#include <search.h>
#include <stdlib.h>

#include "linux/goroutine.h"
#include "linux/maps.h"
#include "monitor/function-watch.h"

/* No other stack is this near above a call. */
#define SAME_STACK 1024
/* On a stack whose bounds are not known, a thread is looked at again when it has moved so far. */
#define STRIDE 512
#define MAX_GOROUTINES (1u << 20)

struct goroutine_call {
	uint64_t goroutine;
	uint32_t pid;
	uint64_t depth; /* from the top of the stack to its pointer at the entry */
};

static uint64_t sp_of(const struct view *view)
{
	return view->general[view->ops->stack_pointer];
}

static void watch_between(struct vpmu_watch *watch, uint64_t lowest, uint64_t highest)
{
	watch->lowest_sp = lowest;
	watch->span = highest - lowest;
}

void function_enter(struct function_call *call, const struct view *view, uint64_t size,
		    bool into_caller, struct vpmu_watch *watch)
{
	*call = (struct function_call){ view->ip, size,
					sp_of(view) + (into_caller ? sizeof(uint64_t) : 0) };
	*watch = (struct vpmu_watch){ .span = call->sp, .return_sp = call->sp, .is_inside = true };
}

/* With a link register, a return leaves the stack pointer as the call found it. */
static bool has_returned(const struct function_call *call, const struct view *view)
{
	return view->ops->link_register && sp_of(view) == call->sp &&
	       view->ip == view->general[view->ops->link_register] &&
	       view->ip - call->entry >= call->size;
}

/* Whether the thread is above the call only because it is on another stack. Watches that one. */
static bool follow_elsewhere(const struct function_call *call, const struct view *view,
			     uint64_t task, struct vpmu_watch *watch)
{
	uint64_t sp = sp_of(view), signals = GET(view, task, task_struct_sas_ss_sp);
	uint64_t size = GET(view, task, task_struct_sas_ss_size), end;

	if (sp - signals < size && call->sp < signals) {
		watch_between(watch, signals, signals + size);
		return true;
	}
	end = sp - call->sp > SAME_STACK ? linux_area_at(view, task, call->sp).end : 0;
	watch_between(watch, end, UINT64_MAX);
	return end && sp >= end;
}

void function_follow(struct function_call *call, const struct view *view, uint64_t task,
		     struct vpmu_watch *watch)
{
	if (sp_of(view) <= call->sp && !has_returned(call, view)) {
		watch_between(watch, 0, call->sp);
		watch->lets_pass = view->ops->link_register != 0;
	} else if (!call->sp || !follow_elsewhere(call, view, task, watch)) {
		call->sp = 0;
		*watch = (struct vpmu_watch){ .span = UINT64_MAX };
	}
}

static int by_goroutine(const void *first, const void *second)
{
	const struct goroutine_call *a = first, *b = second;

	return (a->goroutine > b->goroutine) - (a->goroutine < b->goroutine) ?:
		       (a->pid > b->pid) - (a->pid < b->pid);
}

void goroutine_calls_destroy(struct goroutine_calls *calls)
{
	tdestroy(calls->tree, free);
}

/* Returns the depth of the call that the goroutine has open, or 0. */
static uint64_t open_depth(struct goroutine_calls *calls, const struct goroutine *goroutine,
			   uint32_t pid, uint64_t sp)
{
	struct goroutine_call key = { goroutine->id, pid, 0 };
	struct goroutine_call **found = tfind(&key, &calls->tree, by_goroutine);
	struct goroutine_call *call = found ? *found : NULL;

	if (!call || !goroutine_has(goroutine, sp) || goroutine->top - sp >= call->depth)
		return call ? call->depth : 0;
	tdelete(call, &calls->tree, by_goroutine);
	calls->count--;
	free(call);
	return 0;
}

bool function_enter_go(struct goroutine_calls *calls, const struct view *view,
		       const struct vpmu_task *task)
{
	struct goroutine goroutine = linux_goroutine(view, task->key);
	struct goroutine_call *call = calls->count < MAX_GOROUTINES ? malloc(sizeof(*call)) : NULL;
	struct goroutine_call **node;

	if (!call)
		return false;
	*call = (struct goroutine_call){ goroutine.id, task->pid, goroutine.top - sp_of(view) };
	node = tsearch(call, &calls->tree, by_goroutine);
	if (node && *node == call)
		calls->count++;
	else
		free(call);
	return node;
}

void function_follow_go(struct goroutine_calls *calls, const struct view *view,
			const struct vpmu_task *task, struct vpmu_watch *watch)
{
	struct goroutine goroutine = linux_goroutine(view, task->key);
	uint64_t sp = sp_of(view), depth = open_depth(calls, &goroutine, task->pid, sp);

	watch->is_inside = depth != 0;
	if (goroutine_has(&goroutine, sp))
		watch_between(watch, goroutine.bottom, goroutine.top - depth);
	else
		watch_between(watch, sp - STRIDE, sp + STRIDE);
}
