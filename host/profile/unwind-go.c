// SPDX-License-Identifier: MIT
#include "profile/unwind-go.h"

#define RUNTIME "runtime."

static bool is_one_of(const struct frame_rule *rule, const char *const *names)
{
	return rule->go_function && g_str_has_prefix(rule->go_function, RUNTIME) &&
	       g_strv_contains(names, rule->go_function + strlen(RUNTIME));
}

#define IS(rule, ...) is_one_of(rule, (const char *const[]){ __VA_ARGS__, NULL })

bool go_frame_is_a_marker(const struct frame_rule *rule)
{
	return IS(rule, "systemstack_switch");
}

/* A frame that is not empty has the caller's frame pointer at its top. */
static bool step_by_size(struct unwinder *state, uint64_t size)
{
	const struct calling_convention *rules = state->rules;
	uint64_t top = state->values[rules->sp] + size;

	/* A stub that calls C, such as callCgoMmap, has aligned its stack, unknown to the table. */
	if (size && state->values[rules->fp] == top)
		top += rules->word_size;
	if (!unwinder_load(state, top, &state->ip))
		return false;
	if (size)
		unwinder_load(state, top - rules->word_size, &state->values[rules->fp]);
	unwinder_enter_caller(state, top + rules->word_size);
	return true;
}

static bool return_to_goroutine(struct unwinder *state, bool is_return_address)
{
	const struct goroutine *goroutine = &state->sample->goroutine;

	if (!goroutine_has(goroutine, goroutine->sp))
		return false;
	state->ip = goroutine->pc;
	unwinder_enter_caller(state, goroutine->sp);
	state->interrupted = !is_return_address;
	state->switched = true;
	return true;
}

/* Go's own trampoline for the return from a signal has no table that says so. */
static bool return_from_signal(struct unwinder *state)
{
	const struct calling_convention *rules = state->rules;
	uint64_t context = state->values[rules->sp], sp;

	if (!unwinder_load(state, context + rules->signal_context.ip, &state->ip) ||
	    !unwinder_load(state, context + rules->signal_context.fp, &state->values[rules->fp]) ||
	    !unwinder_load(state, context + rules->signal_context.sp, &sp))
		return false;
	unwinder_enter_caller(state, sp);
	state->interrupted = true;
	return true;
}

bool unwinder_step_in_go(struct unwinder *state, const struct frame_rule *rule)
{
	const struct calling_convention *rules = state->rules;
	bool has_left = !goroutine_has(&state->sample->goroutine, state->values[rules->sp]);

	if (IS(rule, "goexit", "mstart", "rt0_go") || (has_left && IS(rule, "mcall")))
		return false;
	/* From here on the thread works for no goroutine, or for the next. */
	state->has_scheduled |= IS(rule, "schedule");
	if (has_left && IS(rule, "systemstack", "asmcgocall", "morestack"))
		return !state->has_scheduled && return_to_goroutine(state, IS(rule, "morestack"));
	/* These call the vDSO on the system stack, and keep only the frame pointer. */
	if (rule->go_frame_size &&
	    (IS(rule, "nanotime1", "walltime") || g_str_equal(rule->go_function, "time.now"))) {
		state->switched = true;
		return unwinder_follow_chain(state);
	}
	if (!step_by_size(state, rule->go_frame_size))
		return false;
	state->interrupted =
		IS(rule, "asyncPreempt", "sigpanic") || (!has_left && IS(rule, "cgocallback"));
	return !IS(rule, "sigtramp") || return_from_signal(state);
}
