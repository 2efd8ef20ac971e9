// SPDX-License-Identifier: MIT
#include <string.h>

#include "linux/goroutine.h"
#include "monitor/stack-copies.h"

/* In a ucontext_t. */
#define SIGNAL_STACK_START 16
#define SIGNAL_STACK_SIZE 32
/* So much is copied of a stack whose top is not known, or is too far. */
#define USUAL_STACK 65536

struct copier {
	const struct view *view;
	struct control_sample *sample;
	uint8_t *bytes;
	size_t size;
	unsigned int count;
};

/* Returns the copy, which is empty if the stack cannot be read. It ends at any page that cannot. */
static struct control_stack *copy(struct copier *copier, uint64_t sp, uint64_t top)
{
	struct control_stack *stack = &copier->sample->stacks[copier->count++];

	for (int try = 0; try < 2 && !stack->size; try++) {
		uint64_t most;

		stack->address = try ? sp : sp - copier->view->ops->red_zone;
		most = top - stack->address;
		stack->size = view_read(copier->view, stack->address, copier->bytes + copier->size,
					most < USUAL_STACK ? most : USUAL_STACK);
	}
	copier->size += stack->size;
	return stack;
}

/* A large frame may have pages that were never touched. */
static void copy_whole(struct copier *copier, uint64_t sp, uint64_t top)
{
	const struct view *view = copier->view;
	struct control_stack *stack = &copier->sample->stacks[copier->count++];
	uint8_t *bytes = copier->bytes + copier->size;

	stack->address = sp - view->ops->red_zone;
	stack->size = top - stack->address;
	for (size_t done = 0, gap; done < stack->size; done += gap) {
		done += view_read(view, stack->address + done, bytes + done, stack->size - done);
		gap = GUEST_PAGE - (stack->address + done) % GUEST_PAGE;
		memset(bytes + done, 0, gap < stack->size - done ? gap : stack->size - done);
	}
	copier->size += stack->size;
}

static bool is_within_reach(const struct view *view, uint64_t sp, uint64_t top)
{
	return top - sp <= CONTROL_MAX_STACK - view->ops->red_zone;
}

/* The first thread's stack begins with its arguments, and any other's with its own variables. */
static void copy_own_stack(struct copier *copier, uint64_t task, uint64_t sp)
{
	const struct view *view = copier->view;
	uint64_t top = GET(view, GET(view, task, task_struct_mm), mm_struct_start_stack);

	if (copier->sample->tid != copier->sample->pid || !is_within_reach(view, sp, top))
		top = view->ops->thread_pointer(view, task, copier->sample->general);
	if (is_within_reach(view, sp, top))
		copy_whole(copier, sp, top);
	else
		copy(copier, sp, UINT64_MAX);
}

static uint64_t word_at(const uint8_t *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

/* Returns the stack pointer that the outermost signal has interrupted, or 0. */
static uint64_t copy_signal_stack(struct copier *copier, uint64_t sp, uint64_t start, uint64_t size)
{
	const uint8_t *bytes = copier->bytes + copier->size;
	const struct control_stack *stack = copy(copier, sp, start + size);
	size_t saved_sp = copier->view->ops->signal_sp;

	/* Linux's frame names the stack that it is on. */
	for (size_t end = stack->size & -8; end >= saved_sp + 8; end -= 8) {
		const uint8_t *context = bytes + end - saved_sp - 8;

		if (word_at(context + SIGNAL_STACK_START) == start &&
		    word_at(context + SIGNAL_STACK_SIZE) == size)
			return word_at(context + saved_sp);
	}
	return 0;
}

static void copy_thread_stacks(struct copier *copier, uint64_t task, uint64_t sp)
{
	const struct view *view = copier->view;
	struct goroutine *goroutine = &copier->sample->goroutine;
	uint64_t start = GET(view, task, task_struct_sas_ss_sp);
	uint64_t size = start ? GET(view, task, task_struct_sas_ss_size) : 0;

	if (sp - start < size)
		sp = copy_signal_stack(copier, sp, start, size);
	if (!sp)
		return;
	*goroutine = linux_goroutine(view, task);
	if (!goroutine->top) {
		copy_own_stack(copier, task, sp);
		return;
	}
	if (!goroutine_has(goroutine, sp)) {
		copy(copier, sp, UINT64_MAX);
		/* For a call of the vDSO, Go leaves the stack without saying where. */
		sp = goroutine->top - goroutine->bottom <= USUAL_STACK ? goroutine->bottom :
									 goroutine->sp;
	}
	if (is_within_reach(view, sp, goroutine->top))
		copy_whole(copier, sp, goroutine->top);
	else
		copy(copier, sp, goroutine->top);
}

size_t copy_stacks(const struct view *view, uint64_t task, struct control_sample *sample,
		   uint8_t bytes[MAX_STACK_BYTES])
{
	struct copier copier = { .view = view, .sample = sample, .bytes = bytes };
	uint64_t sp = sample->general[view->ops->stack_pointer];

	if (sample->flags & SAMPLE_32_BIT)
		copy(&copier, (uint32_t)sp, UINT64_MAX);
	else if (task)
		copy_thread_stacks(&copier, task, sp);
	else
		copy(&copier, sp, UINT64_MAX);
	return copier.size;
}
