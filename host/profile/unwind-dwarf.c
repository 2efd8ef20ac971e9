// SPDX-License-Identifier: MIT
#include <dwarf.h>
#include "profile/unwind-dwarf.h"

#define MAX_OPERANDS 8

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
		 unwinder_value(state, by_number ? op->number : (uint64_t)op->atom - DW_OP_breg0,
				value))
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
		else if (top == operands || op->atom != DW_OP_deref ||
			 !unwinder_load(state, *top, top))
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
		       unwinder_value(state, number, value);
	if (ops->atom == DW_OP_regx)
		return unwinder_value(state, ops->number, value);
	if (ops[count - 1].atom == DW_OP_stack_value)
		return evaluate(state, ops, count - 1, value);
	return evaluate(state, ops, count, value) && unwinder_load(state, *value, value);
}

bool unwinder_step_by_dwarf(struct unwinder *state, Dwarf_Frame *frame)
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
