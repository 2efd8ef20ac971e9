// SPDX-License-Identifier: MIT
#include "linux/view.h"
#include "monitor/shadow-stack.h"

/* No stack pointer is odd, so a trap's key is no call's. */
#define OF_TRAP 1
/* Between two branches, the stack pointer goes no further than this unless stacks are switched. */
#define FAR_MOVE 4096
#define STUB_SIZE 11 /* up to the end of its jump */
#define PUSHED_FOR_BINDING 2
#define MAX_UNWOUND 65536

static uint64_t end_of(const struct vpmu_visit *visit)
{
	uint64_t lengths = visit->shape & VPMU_SHAPE_LENGTHS, low = UINT64_C(0x0f0f0f0f0f0f);
	uint64_t pairs = (lengths & low) + (lengths >> VPMU_SHAPE_LENGTH_BITS & low);

	return visit->pc + (pairs * UINT64_C(0x0101010101010101) >> 56);
}

static uint64_t pushed_by_call(const struct vpmu_visit *visit)
{
	return (visit->shape >> VPMU_SHAPE_PUSHES_SHIFT) % 16;
}

static uint32_t path_from_last(struct shadow_stacks *all, const struct shadow_stack *stack)
{
	const struct vpmu_visit *last = &stack->last;

	return call_paths_extend(
		&all->paths,
		(struct call){ .address = end_of(last) - !!(last->shape & VPMU_SHAPE_LENGTHS),
			       .origin = stack->origin,
			       .outer = stack->position.path,
			       .in_user = last->shape & VPMU_SHAPE_USER });
}

static void enter(struct shadow_stacks *all, struct shadow_stack *stack, struct position inner)
{
	open_calls_add(&all->open, stack->pid, inner, stack->position);
	stack->position = inner;
}

static bool leave(struct shadow_stack *stack, struct open_call *call)
{
	if (!call)
		return false;
	stack->position = (struct position){ call->outer_sp, call->outer_path };
	call->is_open = false;
	return true;
}

static struct open_call *open_at(const struct shadow_stacks *all, const struct shadow_stack *stack,
				 uint64_t sp)
{
	return open_calls_find(&all->open, stack->pid, sp);
}

/* A stack that was copied, by a fork or by Go, has its calls at other keys. */
static bool return_to(struct shadow_stacks *all, struct shadow_stack *stack,
		      const struct vpmu_visit *next)
{
	if (leave(stack, open_at(all, stack, next->sp)))
		return true;
	if (!call_paths_return_to(&all->paths, &stack->position.path, next->pc))
		return false;
	stack->position.sp = 0;
	return true;
}

/* As by longjmp(), into a function whose stack pointer is a little above that at its last call. */
static bool unwind_to(const struct shadow_stacks *all, struct shadow_stack *stack, uint64_t sp)
{
	struct open_call *call = open_at(all, stack, stack->position.sp), *last_left = NULL;

	for (int steps = 0; call && call->sp < sp && steps < MAX_UNWOUND; steps++) {
		last_left = call;
		call = open_at(all, stack, call->outer_sp);
	}
	return last_left && sp - last_left->sp < FAR_MOVE && leave(stack, last_left);
}

/* Most stay within their function, or are tail calls. The rest throw, or switch coroutines. */
static void jump(struct shadow_stacks *all, struct shadow_stack *stack,
		 const struct vpmu_visit *next)
{
	uint64_t as_if_called = next->sp + pushed_by_call(&stack->last);
	bool has_left = stack->position.sp && as_if_called > stack->position.sp;
	bool is_far = next->sp - stack->branch_sp + FAR_MOVE > UINT64_C(2) * FAR_MOVE;
	struct open_call *call;

	if (as_if_called == stack->position.sp || (!has_left && next->sp == stack->branch_sp))
		return;
	if (has_left || is_far) {
		if (!return_to(all, stack, next) && !unwind_to(all, stack, next->sp))
			stack->position = (struct position){ 0 };
		return;
	}
	call = open_at(all, stack, next->sp);
	if (call && all->paths.calls[call->path].address + 1 == next->pc)
		leave(stack, call);
}

/* A stub does, and a switch does not. The first time, the stub has the dynamic linker do it. */
static bool passes_call_on(struct shadow_stack *stack, const struct vpmu_visit *next)
{
	uint64_t word = pushed_by_call(&stack->last);

	if (next->sp + word == stack->binding_sp) {
		stack->binding_sp = 0;
		return true;
	}
	if (!(stack->last.shape & VPMU_SHAPE_BY_SLOT))
		return false;
	if (next->sp + (1 + PUSHED_FOR_BINDING) * word == stack->position.sp)
		stack->binding_sp = stack->position.sp;
	return end_of(&stack->last) - stack->callee <= STUB_SIZE;
}

/* It has nothing to do with the code that it comes in, and would make new paths each time. */
static bool is_interrupt(const struct shadow_stack *stack)
{
	return visit_ending(&stack->last) == VPMU_ENDS_IN_INTERRUPT;
}

static void enter_kernel(struct shadow_stacks *all, struct shadow_stack *stack,
			 const struct vpmu_visit *next)
{
	bool keeps_sp =
		visit_ending(&stack->last) < VPMU_ENDS_IN_TRAP && !is_kernel_address(next->sp);

	stack->entry.from_user = true;
	stack->entry.position = stack->position;
	stack->entry.path = path_from_last(all, stack);
	stack->entry.sp = keeps_sp ? next->sp : stack->last.sp;
	stack->position = (struct position){ .path = is_interrupt(stack) ? 0 : stack->entry.path };
}

/* Returns whether a signal has made a call of it. */
static bool leave_kernel(struct shadow_stacks *all, struct shadow_stack *stack,
			 const struct vpmu_visit *next)
{
	struct position handler = { next->sp + pushed_by_call(&stack->last), stack->entry.path };
	struct open_call *interrupted;

	stack->position = stack->entry.position;
	if (!stack->entry.from_user || next->sp == stack->entry.sp ||
	    leave(stack, open_at(all, stack, next->sp | OF_TRAP)))
		return false;
	/* A handler may have the interrupted code call something, as Go's do to preempt it. */
	interrupted = open_at(all, stack, handler.sp | OF_TRAP);
	if (interrupted) {
		handler.path = interrupted->path;
		leave(stack, interrupted);
	} else {
		enter(all, stack, (struct position){ stack->entry.sp | OF_TRAP, handler.path });
		stack->position.sp = 0;
	}
	enter(all, stack, handler);
	return true;
}

bool shadow_stack_move(struct shadow_stacks *all, struct shadow_stack *stack,
		       const struct vpmu_visit *next, uint32_t *called)
{
	const struct vpmu_visit *last = &stack->last;
	bool in_user = next->shape & VPMU_SHAPE_USER;

	if ((last->shape ^ next->shape) & VPMU_SHAPE_USER) {
		if (in_user)
			return leave_kernel(all, stack, next);
		enter_kernel(all, stack, next);
		return true;
	}
	/* It was not taken, or it is a call that only asks for its own address. */
	if (next->pc == end_of(last))
		return false;
	switch (visit_ending(last)) {
	case VPMU_ENDS_IN_CALL:
		if (!*called)
			*called = path_from_last(all, stack);
		enter(all, stack, (struct position){ next->sp + pushed_by_call(last), *called });
		stack->callee = next->pc;
		return true;
	case VPMU_ENDS_IN_RETURN:
		return_to(all, stack, next);
		return false;
	case VPMU_ENDS_IN_INDIRECT_JUMP:
		jump(all, stack, next);
		return passes_call_on(stack, next);
	case VPMU_ENDS_IN_FAR_BRANCH:
		leave(stack, open_at(all, stack, next->sp | OF_TRAP));
		return false;
	default:
		enter(all, stack,
		      (struct position){ last->sp | OF_TRAP,
					 is_interrupt(stack) ? 0 : path_from_last(all, stack) });
		stack->position.sp = 0;
		return true;
	}
}
