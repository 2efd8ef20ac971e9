// SPDX-License-Identifier: MIT
#include <dwarf.h>
#include "unwind.h"

#define REGISTERS 17 /* in DWARF's numbering, with the return address */
#define MAX_OPERANDS 8

struct unwinder {
	const struct stack_copy *stack;
	unsigned int sp, fp, ip_register; /* register numbers */
	uint64_t values[REGISTERS];
	uint32_t known; /* a bit for each */
	uint64_t ip;
	bool interrupted; /* so that @ip is no return address */
	uint64_t cfa;
};

static bool load(const struct unwinder *state, uint64_t address, uint64_t *value)
{
	const struct stack_copy *stack = state->stack;
	uint64_t at = address - stack->address;

	if (at > stack->size || stack->size - at < stack->word_size)
		return false;
	*value = 0;
	memcpy(value, stack->bytes + at, stack->word_size);
	return true;
}

static bool value_of(const struct unwinder *state, uint64_t number, uint64_t *value)
{
	if (number >= REGISTERS || !(state->known >> number & 1))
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
		return !is_return_address && value_of(state, number, value);
	if (ops->atom == DW_OP_regx)
		return value_of(state, ops->number, value);
	if (ops[count - 1].atom == DW_OP_stack_value)
		return evaluate(state, ops, count - 1, value);
	return evaluate(state, ops, count, value) && load(state, *value, value);
}

static bool step_by_table(struct unwinder *state, Dwarf_Frame *frame)
{
	struct unwinder caller = *state;
	int return_column = dwarf_frame_info(frame, NULL, NULL, &caller.interrupted);
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(frame, &ops, &count) || !evaluate(state, ops, count, &state->cfa) ||
	    !callers_value(state, frame, return_column, true, &caller.ip))
		return false;
	caller.known = 1u << state->sp;
	for (int number = 0; number < (int)state->ip_register; number++)
		caller.known |=
			(uint32_t)callers_value(state, frame, number, false, &caller.values[number])
			<< number;
	if (!caller.interrupted)
		caller.values[state->sp] = state->cfa;
	*state = caller;
	return true;
}

static bool step_by_frame_pointer(struct unwinder *state)
{
	unsigned int word = state->stack->word_size;
	uint64_t frame;

	if (!value_of(state, state->fp, &frame) || frame < state->values[state->sp] ||
	    frame % word || !load(state, frame + word, &state->ip) ||
	    !load(state, frame, &state->values[state->fp]))
		return false;
	state->values[state->sp] = frame + 2 * (uint64_t)word;
	state->known = 1u << state->sp | 1u << state->fp;
	state->interrupted = false;
	return true;
}

static struct unwinder start(const struct stack_copy *stack)
{
	static const uint8_t encoding_of[] = {
		0, 2, 1, 3, 6, 7, 5, 4, 8, 9, 10, 11, 12, 13, 14, 15
	};
	bool wide = stack->word_size == 8;
	struct unwinder state = { .stack = stack,
				  .sp = wide ? 7 : 4,
				  .fp = wide ? 6 : 5,
				  .ip_register = wide ? 16 : 8,
				  .ip = stack->ip,
				  .interrupted = true };

	for (unsigned int i = 0; i < state.ip_register; i++)
		state.values[i] =
			wide ? stack->general[encoding_of[i]] : (uint32_t)stack->general[i];
	state.known = (1u << state.ip_register) - 1;
	return state;
}

void unwind(const struct code *code, uint32_t pid, const struct stack_copy *stack,
	    struct sample *sample)
{
	struct unwinder state = start(stack);
	bool in_known_code = code_locate(code, pid, state.ip).object;

	while (sample->depth < MAX_DEPTH && state.ip) {
		uint64_t address = state.ip - !state.interrupted, sp = state.values[state.sp];
		struct place place = code_locate(code, pid, address);
		Dwarf_Frame *frame = place.object && place.object->file ?
					     elf_file_frame(place.object->file, place.offset) :
					     NULL;

		/* What the frame pointer led to was no return address. */
		if (in_known_code && !place.object)
			return;
		sample->addresses[sample->depth++] = address;
		state.values[state.ip_register] = state.ip;
		state.known |= 1u << state.ip_register;
		if (!(frame ? step_by_table(&state, frame) : step_by_frame_pointer(&state)) ||
		    (state.values[state.sp] <= sp && !state.interrupted))
			return;
	}
}
