// SPDX-License-Identifier: MIT
/* Turns a block's instructions into steps. */
#include <string.h>

#include "timing/block.h"

/* A fetch, the work, and a load and a store with their indexing. */
#define MAX_INSN_STEPS 6

_Static_assert(UINT16_MAX / SLOT / MAX_WIDTH >= MAX_L1_CYCLES + MAX_EXTENSION_CYCLES,
	       "a step has 16 bits for these");

struct compiler {
	const struct settings *core;
	struct block *block;
	struct step *next;
	uint16_t offset;
	unsigned int uops; /* of the current instruction, that no step has yet */
	bool fuses; /* the instruction before */
};

static struct step *add_step(struct compiler *c, enum step_kind kind)
{
	*c->next = (struct step){ .kind = kind, .offset = c->offset };
	return c->next++;
}

static struct step *add_step_with_uops(struct compiler *c, enum step_kind kind, unsigned int most)
{
	struct step *step = add_step(c, kind);

	step->uops = (uint8_t)(c->uops < most ? c->uops : most);
	c->uops -= step->uops;
	return step;
}

static uint8_t result_or_unused(uint8_t result)
{
	return result ? result : REGISTER_UNUSED;
}

/* Ops that every core gives to the same units go by the name of the first. */
static enum vpmu_op unit_of(enum vpmu_op op)
{
	switch (op) {
	case VPMU_OP_DOUBLE_SELECT:
		return VPMU_OP_SELECT;
	case VPMU_OP_WIDE_MULTIPLY:
	case VPMU_OP_CRC:
		return VPMU_OP_MULTIPLY;
	case VPMU_OP_DIVIDE_64:
		return VPMU_OP_DIVIDE_32;
	case VPMU_OP_PERMUTE:
		return VPMU_OP_SHUFFLE;
	case VPMU_OP_FLOAT_MULTIPLY:
	case VPMU_OP_MULTIPLY_ADD:
		return VPMU_OP_VECTOR_MULTIPLY;
	case VPMU_OP_DOUBLE_DIVIDE:
	case VPMU_OP_SINGLE_ROOT:
	case VPMU_OP_DOUBLE_ROOT:
		return VPMU_OP_SINGLE_DIVIDE;
	default:
		return op;
	}
}

static void add_work(struct compiler *c, enum step_kind kind, const struct vpmu_insn *insn,
		     hundredths latency, uint8_t turns)
{
	struct step *step = add_step_with_uops(c, kind, kind == STEP_SIMPLE ? 1 : UINT8_MAX);

	for (size_t i = 0; i < ARRAY_SIZE(insn->sources); i++)
		step->work.sources[i] = insn->sources[i];
	for (size_t i = 0; i < ARRAY_SIZE(insn->results); i++)
		step->work.results[i] = result_or_unused(insn->results[i]);
	step->work.op = insn->op;
	step->work.unit = unit_of(insn->op);
	step->work.latency = (uint32_t)to_ticks(c->core, latency);
	step->work.turns = turns;
}

/* Returns the register that has the address. */
static uint8_t add_indexing(struct compiler *c, const struct vpmu_operand *operand)
{
	struct vpmu_insn sum = { .sources = { operand->base, operand->index },
				 .results = { REGISTER_ADDRESS } };
	unsigned int uops = c->uops;

	if (!operand->index)
		return operand->base;
	c->uops = 0;
	add_work(c, STEP_SIMPLE, &sum, operand->is_scaled ? c->core->scaled : c->core->indexed, 0);
	c->uops = uops;
	return REGISTER_ADDRESS;
}

static void add_access(struct compiler *c, enum step_kind kind, const struct vpmu_operand *operand,
		       uint16_t word, uint8_t data)
{
	const struct settings *core = c->core;
	const struct cost *load = operand->is_vector ? &core->vector_load : &core->load;
	const struct cost *store = operand->is_vector ? &core->vector_store : &core->store;
	uint8_t address = add_indexing(c, operand);
	struct vpmu_insn hit = { .sources = { address } };
	struct step *step;

	if (!word) {
		*(kind == STEP_STORE ? &hit.sources[1] : &hit.results[0]) = data;
		add_work(c, STEP_SIMPLE, &hit, kind == STEP_LOAD ? load->latency : 0, 0);
		return;
	}
	step = add_step_with_uops(c, kind, 1);
	step->access.address = address;
	step->access.data = data;
	step->access.shape.size = operand->size;
	step->access.shape.form = operand->may_rename ? operand->base :
				  operand->is_vector  ? FORM_VECTOR :
							FORM_INTEGER;
	step->access.word = word;
	if (kind == STEP_STORE) {
		step->access.interval = (uint16_t)to_ticks(core, store->interval);
		step->access.turns = (uint8_t)bits_if(!operand->is_vector, core->store_turns);
	} else {
		step->access.latency = (uint16_t)to_ticks(
			core, load->latency + bits_if(operand->extends_sign, core->sign_extension));
	}
	step->access.forward = (uint16_t)to_ticks(core, operand->may_rename ? core->renamed_store :
									      store->latency);
}

static bool repeats(const struct vpmu_insn *insn)
{
	return insn->op == VPMU_OP_STRING_COPY || insn->op == VPMU_OP_STRING_SCAN;
}

static void add_repeat(struct compiler *c, const struct vpmu_block_insn *from)
{
	const struct vpmu_insn *insn = &from->insn;
	struct step *step = add_step(c, STEP_REPEAT);

	step->repeat.load_word = from->load_word;
	step->repeat.store_word = from->store_word;
	step->repeat.word = from->outcome_word;
	step->repeat.size = insn->store.size ? insn->store.size : insn->load.size;
	step->repeat.op = insn->op;
	for (size_t i = 0; i < ARRAY_SIZE(insn->results); i++) {
		step->repeat.sources[i] = insn->sources[i];
		step->repeat.results[i] = result_or_unused(insn->results[i]);
	}
}

static enum step_kind branch_step(const struct compiler *c, enum vpmu_event branch)
{
	if (branch == VPMU_EVENT_COND_TAKEN)
		return c->offset ? STEP_CONDITIONAL : STEP_FIRST_CONDITIONAL;
	return branch == VPMU_EVENT_FAR_BRANCHES ? STEP_FAR : STEP_BRANCH;
}

static hundredths gap_after(const struct settings *core, enum vpmu_event branch)
{
	switch (branch) {
	case VPMU_EVENT_DIRECT_CALLS:
	case VPMU_EVENT_RETURNS:
		return core->call;
	case VPMU_EVENT_INDIRECT_JUMPS:
	case VPMU_EVENT_INDIRECT_CALLS:
		return core->indirect;
	default:
		return core->taken_branch;
	}
}

static void add_branch(struct compiler *c, const struct vpmu_block_insn *from)
{
	const struct vpmu_insn *insn = &from->insn;
	bool fused = from->branch == VPMU_EVENT_COND_TAKEN && c->fuses;
	bool near = from->branch != VPMU_EVENT_FAR_BRANCHES;
	struct step *step;

	c->uops = !fused;
	if (insn->load.size && near)
		add_access(c, STEP_LOAD, &insn->load, from->load_word, REGISTER_VALUE);
	if (insn->store.size && near) {
		c->uops++;
		add_access(c, STEP_STORE, &insn->store, from->store_word, 0);
	}
	step = add_step_with_uops(c, branch_step(c, from->branch), 1);
	step->branch.source = insn->load.size ? REGISTER_VALUE : insn->sources[0];
	step->branch.latency = fused ? 0 : (uint16_t)to_ticks(c->core, 100);
	step->branch.gaps[false] = (uint32_t)to_ticks(c->core, gap_after(c->core, from->branch));
	step->branch.gaps[true] = (uint32_t)to_ticks(c->core, c->core->varied_indirect);

	c->block->branch.kind = from->branch;
	c->block->branch.length = from->length;
	c->block->branch.offset = c->offset;
	c->block->branch.word = from->outcome_word;
	c->block->branch.target = from->target;
}

static bool empties_pipeline(const struct vpmu_insn *insn)
{
	return insn->op == VPMU_OP_SYSTEM || insn->op == VPMU_OP_FAR_BRANCH ||
	       insn->op == VPMU_OP_LOAD_FENCE;
}

static uint8_t turns_of(const struct settings *core, enum vpmu_op op)
{
	const struct cost *cost = &core->ops[op];

	/* What takes less than a cycle is done by renaming. */
	if (op >= VPMU_OP_VECTOR_MOVE || cost->latency < 100)
		return 0;
	if (op == VPMU_OP_ADDRESS)
		return (uint8_t)core->address_turns;
	if (unit_of(op) == VPMU_OP_MULTIPLY)
		return (uint8_t)earlier((uint64_t)core->multiply_turns * cost->uops, UINT8_MAX);
	return (uint8_t)cost->uops;
}

static void add_op(struct compiler *c, const struct vpmu_insn *insn)
{
	const struct cost *cost = &c->core->ops[insn->op], *alu = &c->core->ops[VPMU_OP_ALU];
	/* A chain of atomics passes through memory, which their latency includes. */
	hundredths forward = insn->op == VPMU_OP_ATOMIC ? c->core->store.latency : 0;
	enum step_kind kind = STEP_UNIT;

	if (empties_pipeline(insn))
		kind = STEP_SERIAL;
	else if (insn->op == VPMU_OP_ATOMIC || insn->op == VPMU_OP_FENCE)
		kind = STEP_ORDERED;
	else if (cost->uops == 1 && !insn->sources[2] && cost->interval <= alu->interval &&
		 (insn->op < VPMU_OP_VECTOR_MOVE || !cost->interval))
		kind = STEP_SIMPLE;
	add_work(c, kind, insn, (hundredths)past(cost->latency, forward),
		 turns_of(c->core, insn->op));
}

static void add_move(struct compiler *c, const struct vpmu_block_insn *from)
{
	const struct vpmu_insn *insn = &from->insn;
	uint8_t loaded = insn->store.size ? REGISTER_VALUE : result_or_unused(insn->results[0]);

	c->uops = insn->load.size && insn->store.size ? 2 : 1;
	if (insn->load.size)
		add_access(c, insn->op == VPMU_OP_PREFETCH ? STEP_PREFETCH : STEP_LOAD, &insn->load,
			   from->load_word, loaded);
	if (insn->store.size)
		add_access(c, STEP_STORE, &insn->store, from->store_word,
			   insn->load.size ? loaded : insn->sources[0]);
	if (!insn->load.size && !insn->store.size)
		add_work(c, STEP_SIMPLE, insn, 0, 0);
}

/* A load shares its micro-operation with the work on it, and a store has its own. */
static void add_operation(struct compiler *c, const struct vpmu_block_insn *from)
{
	struct vpmu_insn insn = from->insn;
	struct vpmu_operand store = insn.store;

	c->uops = c->core->ops[insn.op].uops;
	/* It would be a group of its own, and its time is as good as none beside the rest. */
	if (empties_pipeline(&insn))
		store.size = 0;
	insn.load.may_rename &= insn.op != VPMU_OP_ATOMIC;
	if (insn.load.size) {
		add_access(c, STEP_LOAD, &insn.load, from->load_word, REGISTER_VALUE);
		insn.sources[2] = 0;
		insn.sources[!!insn.sources[0] + !!insn.sources[1]] = REGISTER_VALUE;
	}
	if (store.size)
		insn.results[insn.results[0] != 0] = REGISTER_VALUE;
	add_op(c, &insn);
	if (store.size) {
		c->uops = 1;
		add_access(c, STEP_STORE, &store, from->store_word, REGISTER_VALUE);
	}
}

static void add_insn(struct compiler *c, const struct vpmu_block_insn *from)
{
	const struct vpmu_insn *insn = &from->insn;

	if (from->branch)
		add_branch(c, from);
	else if (repeats(insn) && from->outcome_word)
		add_repeat(c, from);
	else if (insn->op < VPMU_OP_MOVE)
		add_move(c, from);
	else
		add_operation(c, from);
	c->fuses = insn->fusion != VPMU_FUSES_NEVER && insn->fusion <= c->core->fusion;
	c->offset += from->length;
}

/*
 * Most instructions write flags that the next one overwrites, and are quicker to time without them.
 * That holds even if the block ends early, since what follows it is the same code or a drain.
 */
static void find_links(struct step *first, struct step *end)
{
	bool dead[REGISTERS] = { [REGISTER_UNUSED] = true };

	while (end-- > first) {
		uint8_t *sources = end->work.sources, *results = end->work.results;

		if (end->kind == STEP_LOAD || end->kind == STEP_STORE ||
		    end->kind == STEP_PREFETCH) {
			dead[end->access.data] =
				end->kind == STEP_LOAD || end->access.data == REGISTER_UNUSED;
			dead[end->access.address] = false;
		} else if (end->kind == STEP_SIMPLE || end->kind == STEP_UNIT) {
			if (end->kind == STEP_SIMPLE && !sources[1] && dead[results[1]])
				end->kind = STEP_LINK;
			dead[results[0]] = dead[results[1]] = true;
			dead[sources[0]] = dead[sources[1]] = dead[sources[2]] = false;
		} else if (end->kind != STEP_FETCH) {
			memset(dead, false, REGISTER_UNUSED);
		}
	}
}

void add_up_demands(struct step *first, struct step *end)
{
	demand sum = 0;

	while (end-- > first) {
		sum += demand_of(end);
		if (end->kind == STEP_FETCH) {
			memcpy(end->demand, &sum, sizeof(sum));
			sum = 0;
		}
	}
}

size_t vpmu_timing_compile(const struct vpmu_core *core, const struct vpmu_block_draft *draft,
			   void *at, size_t room)
{
	uint64_t line_size = core->settings.geometry.parts[VPMU_PART_LINE].size, line = UINT64_MAX;
	struct block *block = at;
	struct compiler c = { .core = &core->settings, .block = block, .next = block->steps };

	if (room < sizeof(*block) + ((size_t)draft->count * MAX_INSN_STEPS + 1) * sizeof(*c.next))
		return 0;
	*block = (struct block){ .words = (uint16_t)draft->words,
				 .account = (uint16_t)draft->account };
	/* Its only instruction is fetched, and then raises an exception. */
	if (!draft->count)
		add_step(&c, STEP_FETCH);
	for (unsigned int i = 0; i < draft->count; i++) {
		if ((draft->pc + c.offset) / line_size != line)
			add_step(&c, STEP_FETCH);
		line = (draft->pc + c.offset) / line_size;
		add_insn(&c, &draft->insns[i]);
		if (empties_pipeline(&draft->insns[i].insn))
			line = UINT64_MAX;
	}
	if (c.next[-1].kind < STEP_CONDITIONAL)
		add_step(&c, STEP_END)->fuses = c.fuses;
	find_links(block->steps, c.next);
	add_up_demands(block->steps, c.next);
	return (size_t)((char *)c.next - (char *)at);
}
