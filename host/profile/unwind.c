// SPDX-License-Identifier: MIT
#include <dwarf.h>
#include "profile/unwind.h"

#define MAX_OPERANDS 8

struct unwinder {
	const struct stack_copy *stack;
	const struct calling_convention *rules;
	uint64_t values[MAX_DWARF_REGISTERS];
	bool known[MAX_DWARF_REGISTERS];
	uint64_t ip;
	bool interrupted; /* so that @ip is no return address */
	uint64_t cfa;
};

static bool load(const struct unwinder *state, uint64_t address, uint64_t *value)
{
	const struct stack_copy *stack = state->stack;
	uint64_t at = address - stack->address;

	if (at > stack->size || stack->size - at < state->rules->word_size)
		return false;
	*value = 0;
	memcpy(value, stack->bytes + at, state->rules->word_size);
	return true;
}

static bool value_of(const struct unwinder *state, uint64_t number, uint64_t *value)
{
	if (number >= MAX_DWARF_REGISTERS || !state->known[number])
		return false;
	*value = state->values[number];
	return true;
}

/* Returns false unless the operation just pushes something that is known. */
static bool operand(const struct unwinder *state, const Dwarf_Op *op, uint64_t *value)
{
	bool by_number = op->atom == DW_OP_bregx;

	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		*value = op->atom - DW_OP_lit0;
	else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		*value = op->number;
	else if (op->atom == DW_OP_call_frame_cfa)
		*value = state->cfa;
	else if ((by_number || (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)) &&
		 value_of(state, by_number ? op->number : (uint64_t)op->atom - DW_OP_breg0, value))
		*value += by_number ? op->number2 : op->number;
	else
		return false;
	return true;
}

static bool combine(uint8_t atom, uint64_t *left, uint64_t right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left <<= right % 64;
		return true;
	case DW_OP_ge:
		*left = (int64_t)*left >= (int64_t)right;
		return true;
	default:
		return false;
	}
}

/* As much of DWARF's expressions as compilers, PLTs and signal frames use. */
static bool evaluate(const struct unwinder *state, const Dwarf_Op *ops, size_t count,
		     uint64_t *result)
{
	uint64_t operands[MAX_OPERANDS + 1] = { 0 }, *top = operands;

	for (const Dwarf_Op *op = ops; op < ops + count; op++) {
		if (top < operands + MAX_OPERANDS && operand(state, op, top + 1))
			top++;
		else if (top > operands && op->atom == DW_OP_plus_uconst)
			*top += op->number;
		else if (top > operands + 1 && combine(op->atom, top - 1, *top))
			top--;
		else if (top == operands || op->atom != DW_OP_deref || !load(state, *top, top))
			return false;
	}
	*result = *top;
	return top > operands;
}

static bool callers_value(const struct unwinder *state, Dwarf_Frame *frame, int number,
			  bool is_return_address, uint64_t *value)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, number, room, &ops, &count))
		return false;
	/* libdw's defaults call some preserved registers undefined, so no rule means no change. */
	if (!count)
		return (!is_return_address || state->rules->has_link_register) &&
		       value_of(state, number, value);
	if (ops->atom == DW_OP_regx)
		return value_of(state, ops->number, value);
	if (ops[count - 1].atom == DW_OP_stack_value)
		return evaluate(state, ops, count - 1, value);
	return evaluate(state, ops, count, value) && load(state, *value, value);
}

static bool step_by_table(struct unwinder *state, Dwarf_Frame *frame)
{
	const struct calling_convention *rules = state->rules;
	struct unwinder caller = *state;
	int return_column = dwarf_frame_info(frame, NULL, NULL, &caller.interrupted);
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(frame, &ops, &count) || !evaluate(state, ops, count, &state->cfa) ||
	    !callers_value(state, frame, return_column, true, &caller.ip))
		return false;
	for (unsigned int number = 0; number < rules->general; number++)
		caller.known[number] =
			callers_value(state, frame, (int)number, false, &caller.values[number]);
	/* A call overwrites the link register. A signal saves it. */
	caller.known[rules->return_address] =
		rules->has_link_register && caller.interrupted &&
		callers_value(state, frame, (int)rules->return_address, false,
			      &caller.values[rules->return_address]);
	if (!caller.interrupted || !caller.known[rules->sp])
		caller.values[rules->sp] = state->cfa;
	caller.known[rules->sp] = true;
	*state = caller;
	return true;
}

static void enter_caller(struct unwinder *state, uint64_t sp)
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

	if (!value_of(state, rules->fp, &frame) || frame < state->values[rules->sp] ||
	    frame % word || !load(state, frame + word, &state->ip) ||
	    !load(state, frame, &state->values[rules->fp]))
		return false;
	enter_caller(state, frame + 2 * (uint64_t)word);
	return true;
}

/* Each frame points to its caller's, whose third word is the return address. */
static bool step_by_back_chain(struct unwinder *state)
{
	uint64_t frame;

	if (!load(state, state->values[state->rules->sp], &frame) ||
	    !load(state, frame + 16, &state->ip))
		return false;
	enter_caller(state, frame);
	return true;
}

static bool step_without_table(struct unwinder *state)
{
	return state->rules->chain == CHAIN_OF_FRAME_POINTERS ? step_by_frame_pointer(state) :
								step_by_back_chain(state);
}

static struct unwinder start(const struct stack_copy *stack)
{
	const struct calling_convention *rules = stack->convention;
	struct unwinder state = { stack, rules, .ip = stack->ip, .interrupted = true };

	for (unsigned int i = 0; i < rules->general; i++) {
		uint64_t value = stack->general[rules->encoding_of ? rules->encoding_of[i] : i];

		state.values[i] = rules->word_size == 8 ? value : (uint32_t)value;
		state.known[i] = true;
	}
	if (rules->has_link_register) {
		state.values[rules->return_address] = stack->general[rules->general];
		state.known[rules->return_address] = true;
	}
	return state;
}

/* With a link register, even a function that makes a call may do without a frame. */
static bool has_advanced(const struct unwinder *state, uint64_t old_sp, uint64_t old_address)
{
	uint64_t sp = state->values[state->rules->sp];

	return state->interrupted || sp > old_sp ||
	       (sp == old_sp && state->rules->has_link_register && state->ip - 1 != old_address);
}

void unwind(const struct code *code, uint32_t pid, const struct stack_copy *stack,
	    struct sample *sample)
{
	struct unwinder state = start(stack);
	const struct calling_convention *rules = state.rules;
	bool in_known_code = code_locate(code, pid, state.ip).object;

	while (sample->depth < MAX_DEPTH && state.ip) {
		uint64_t address = state.ip - !state.interrupted, sp = state.values[rules->sp];
		struct code_location location = code_locate(code, pid, address);
		Dwarf_Frame *frame =
			location.object && location.object->file ?
				elf_file_frame(location.object->file, location.offset) :
				NULL;

		/* What the frame pointer led to was no return address. */
		if (in_known_code && !location.object)
			return;
		sample->addresses[sample->depth++] = address;
		/* With no link register, that column is the instruction pointer. */
		if (!rules->has_link_register) {
			state.values[rules->return_address] = state.ip;
			state.known[rules->return_address] = true;
		}
		if (!(frame ? step_by_table(&state, frame) : step_without_table(&state)) ||
		    !has_advanced(&state, sp, address))
			return;
	}
}
