// SPDX-License-Identifier: MIT
#include "profile/unwind-dwarf.h"
#include "profile/unwind-go.h"
#include "profile/unwind.h"

/* With a link register, even a function that makes a call may do without a frame. */
static bool has_advanced(const struct unwinder *state, uint64_t old_sp, uint64_t old_address)
{
	uint64_t sp = state->values[state->rules->sp];

	return state->interrupted || state->switched || sp > old_sp ||
	       (sp == old_sp && state->rules->has_link_register && state->ip - 1 != old_address);
}

static const struct frame_rule *rule_at(struct code_location location)
{
	static const struct frame_rule none;
	struct object *object = location.object;

	if (!object || !object->file)
		return &none;
	if (!object->rules)
		object->rules = frame_rules_new(object->file);
	return frame_rules_at(object->rules, location.offset);
}

/* The caller may need any register that a call preserves. */
static bool step_out_of_stub(struct unwinder *state)
{
	uint64_t *sp = &state->values[state->rules->sp];

	state->interrupted = false;
	*sp += state->rules->word_size;
	return unwinder_load(state, *sp - state->rules->word_size, &state->ip);
}

static bool step(struct unwinder *state, const struct frame_rule *rule)
{
	const struct calling_convention *rules = state->rules;

	/* With no link register, that column is the instruction pointer. */
	if (!rules->has_link_register) {
		state->values[rules->return_address] = state->ip;
		state->known[rules->return_address] = true;
	}
	state->switched = false;
	if (rule->go_function)
		return unwinder_step_in_go(state, rule);
	if (rule->is_stub)
		return step_out_of_stub(state);
	return rule->dwarf ? unwinder_step_by_dwarf(state, rule->dwarf) :
			     unwinder_follow_chain(state);
}

void unwind(const struct code *code, uint32_t pid, const struct control_sample *raw,
	    const struct calling_convention *rules, struct sample *sample)
{
	struct unwinder state = unwinder_start(raw, rules);
	bool in_known_code = code_locate(code, pid, state.ip).object;

	for (int steps = 0; steps < 2 * MAX_DEPTH && sample->depth < MAX_DEPTH && state.ip;
	     steps++) {
		uint64_t address = state.ip - !state.interrupted, sp = state.values[rules->sp];
		struct code_location location = code_locate(code, pid, address);
		const struct frame_rule *rule = rule_at(location);

		/* What the frame pointer led to was no return address. */
		if (in_known_code && !location.object)
			return;
		if (!go_frame_is_a_marker(rule))
			sample->addresses[sample->depth++] = address;
		if (!step(&state, rule) || !has_advanced(&state, sp, address))
			return;
	}
}
