// SPDX-License-Identifier: MIT
#include "profile/unwinder.h"

struct unwinder unwinder_start(const struct control_sample *sample,
			       const struct calling_convention *rules)
{
	struct unwinder state = { sample, rules, .ip = sample->resume_ip, .interrupted = true };

	for (unsigned int i = 0; i < rules->general; i++) {
		uint64_t value = sample->general[rules->encoding_of ? rules->encoding_of[i] : i];

		state.values[i] = rules->word_size == 8 ? value : (uint32_t)value;
		state.known[i] = true;
	}
	if (rules->has_link_register) {
		state.values[rules->return_address] = sample->general[rules->general];
		state.known[rules->return_address] = true;
	}
	return state;
}

bool unwinder_load(const struct unwinder *state, uint64_t address, uint64_t *value)
{
	const struct control_sample *sample = state->sample;
	const uint8_t *bytes = (const uint8_t *)(sample->frames + sample->frame_count);

	for (const struct control_stack *stack = sample->stacks;
	     stack < sample->stacks + CONTROL_STACKS; bytes += stack++->size) {
		uint64_t at = address - stack->address;

		if (at > stack->size || stack->size - at < state->rules->word_size)
			continue;
		*value = 0;
		memcpy(value, bytes + at, state->rules->word_size);
		return true;
	}
	return false;
}

bool unwinder_value(const struct unwinder *state, uint64_t number, uint64_t *value)
{
	if (number >= MAX_DWARF_REGISTERS || !state->known[number])
		return false;
	*value = state->values[number];
	return true;
}

void unwinder_enter_caller(struct unwinder *state, uint64_t sp)
{
	memset(state->known, 0, sizeof(state->known));
	state->values[state->rules->sp] = sp;
	state->known[state->rules->sp] = state->known[state->rules->fp] = true;
	state->interrupted = false;
}

static bool step_by_frame_pointer(struct unwinder *state)
{
	const struct calling_convention *rules = state->rules;
	unsigned int word = rules->word_size;
	uint64_t frame;

	if (!unwinder_value(state, rules->fp, &frame) ||
	    (frame < state->values[rules->sp] && !state->switched) || frame % word ||
	    !unwinder_load(state, frame + word, &state->ip) ||
	    !unwinder_load(state, frame, &state->values[rules->fp]))
		return false;
	unwinder_enter_caller(state, frame + 2 * (uint64_t)word);
	return true;
}

/* Each frame points to its caller's, whose third word is the return address. */
static bool step_by_back_chain(struct unwinder *state)
{
	uint64_t frame;

	if (!unwinder_load(state, state->values[state->rules->sp], &frame) ||
	    !unwinder_load(state, frame + 16, &state->ip))
		return false;
	unwinder_enter_caller(state, frame);
	return true;
}

bool unwinder_follow_chain(struct unwinder *state)
{
	return state->rules->chain == CHAIN_OF_FRAME_POINTERS ? step_by_frame_pointer(state) :
								step_by_back_chain(state);
}
