// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "tcg/tcg-op.h"

#include "qemu/tcg/frame.h"
#include "qemu/tcg/gen.h"
#include "qemu/tcg/log.h"
#include "qemu/tcg/probes.h"
#include "qemu/tcg/shape.h"
#include "qemu/tcg/state.h"
#include "qemu/tcg/stops.h"
#include "qemu/tcg/unwind.h"
#include "qemu/tcg/words.h"

#define NO_BRANCH (-1)

/* A block on top of an exhausted budget must not carry into the next field. */
QEMU_BUILD_BUG_ON(2ULL * TCG_MAX_INSNS * VPMU_MAX_CYCLES >= FIELD_TOP);

/* The latest instruction has exceeded a budget. */
static void gen_own_up(const VPMUBlock *block)
{
	TCGv_ptr counting = tcg_temp_new_ptr();

	tcg_gen_ld_ptr(counting, tcg_env, CPU_OFFSET(vpmu));
	tcg_gen_st_i64(gen_code_address(block, block->insn_pc), counting,
		       offsetof(VPMUCounting, culprit_ip));
	gen_ask_attention();
}

static void gen_branch_if_attention(TCGLabel *label)
{
	TCGv_i32 asked = tcg_temp_new_i32();

	tcg_gen_ld8u_i32(asked, tcg_env, CPU_OFFSET(neg.vpmu_attention));
	tcg_gen_brcondi_i32(TCG_COND_NE, asked, 0, label);
}

/* Returns the sum. */
static TCGv_i64 gen_add_to_word(const VPMUBlock *block, int word, TCGv_i64 amount)
{
	TCGv_i64 sum = gen_word(block, word);

	tcg_gen_add_i64(sum, sum, amount);
	gen_set_word(block, word, sum);
	return sum;
}

static TCGv_i64 gen_charge(const VPMUBlock *block, int word, uint64_t charge)
{
	return gen_add_to_word(block, word, tcg_constant_i64((int64_t)charge));
}

/* If a budget is exceeded, asks for attention and goes to @then, if there is one. */
static void gen_check(const VPMUBlock *block, TCGv_i64 word, TCGLabel *then)
{
	TCGLabel *within = gen_new_label();

	tcg_gen_brcondi_i64(TCG_COND_TSTEQ, word, WORD_EXCEEDED, within);
	gen_own_up(block);
	if (then)
		tcg_gen_br(then);
	gen_set_label(within);
}

/* The instruction ends its block, so a check after the fact still has no skid. */
static void gen_unpacked_event(const VPMUBlock *block, int event, int count)
{
	size_t index = block->db->tb->vpmu_mode * EVENTS + event;
	ptrdiff_t offset =
		(ptrdiff_t)(offsetof(VPMUCounting, unpacked_left) + index * sizeof(int32_t));
	TCGv_ptr counting = tcg_temp_new_ptr();
	TCGv_i32 left = tcg_temp_new_i32();
	TCGLabel *within = gen_new_label();

	tcg_gen_ld_ptr(counting, tcg_env, CPU_OFFSET(vpmu));
	tcg_gen_ld_i32(left, counting, offset);
	tcg_gen_subi_i32(left, left, count);
	tcg_gen_st_i32(left, counting, offset);
	tcg_gen_brcondi_i32(TCG_COND_GE, left, 0, within);
	gen_own_up(block);
	gen_set_label(within);
}

static void gen_operations(const VPMUBlock *block)
{
	for (unsigned int i = 0; i < block->operation_count; i++)
		gen_unpacked_event(block, block->operations[i].event, block->operations[i].count);
}

void tcg_vpmu_begin_block(VPMUBlock *block, DisasContextBase *db, CPUState *cpu, TCGv_i64 pc,
			  vaddr segment)
{
	uint32_t instrumentation = tb_cflags(db->tb) & CF_VPMU_MASK;
	unsigned int mode = instrumentation ? cpu->vpmu->target->mode(cpu) : 0;
	bool counting = instrumentation & instrumentation_for_mode(mode);

	*block = (VPMUBlock){
		.db = db,
		.counting = counting,
		.instrumentation = counting ? instrumentation : 0,
		.branch = NO_BRANCH,
		.probe = cpu->vpmu ? probes_find(db->pc_first) : 0,
		.insns = counting ? unwind_begin_table() : NULL,
		.pc = pc,
		.segment = segment,
		.first_pc = counting && (tb_cflags(db->tb) & CF_PCREL) ? tcg_temp_new_i64() : NULL,
		.insn_pc = db->pc_first,
	};
	/* Its arguments must still be in their registers. */
	if (block->probe)
		db->max_insns = 1;
	db->tb->vpmu_mode = mode;
	memset(db->tb->vpmu_charges, 0, sizeof(db->tb->vpmu_charges));
	if (counting)
		stops_begin_block(block, cpu);
	if (block->instrumentation & INSTRUMENT_LOGS)
		log_begin_block(block, cpu->vpmu);
	if (cpu->vpmu && (block->instrumentation & INSTRUMENT_VISITS))
		shape_begin_block(block, cpu->vpmu->target);
}

static void note_operation(VPMUBlock *block, enum vpmu_event event, uint8_t count)
{
	if (!count)
		return;
	block->operations[block->operation_count].event = event;
	block->operations[block->operation_count++].count = count;
	block->db->max_insns = block->db->num_insns;
}

static VPMUInsnCharge *current_insn(const VPMUBlock *block)
{
	return &block->insns[block->db->num_insns - 1];
}

static void note_repeat(VPMUBlock *block, const struct vpmu_cost *cost)
{
	block->repeat.iteration_charge = (uint64_t)cost->iteration_cycles << FIELD_CYCLES;
	block->repeat.completion_charge = charge_for(cost);
	block->repeat.memory_charge =
		memory_charge(insn_charge(cost, block->instrumentation & INSTRUMENT_MEMORY));
	block->repeat.entries_before = block->log.entries;
	if (block->repeat.memory_charge) {
		block->repeat.memory_owed = tcg_temp_new_i64();
		tcg_gen_movi_i64(block->repeat.memory_owed, 0);
	}
}

void tcg_vpmu_note_insn(VPMUBlock *block, vaddr pc, size_t length, const struct vpmu_cost *cost)
{
	block->branch = cost->flow == VPMU_FLOW_BRANCH ? (int)cost->branch : NO_BRANCH;
	block->operation_count = 0;
	if (block->instrumentation & INSTRUMENT_FLOAT) {
		note_operation(block, cost->float_kind, cost->float_count);
		note_operation(block, VPMU_EVENT_FLOPS, cost->flops);
	}
	if (block->instrumentation & INSTRUMENT_LOGS)
		log_begin_insn(block, pc, length, cost);
	if (block->instrumentation & INSTRUMENT_VISITS)
		shape_note_insn(block, length, cost);
	block->insn_pc = pc;
	stops_look_ahead(block, pc + length);
	if (cost->flow == VPMU_FLOW_REPEAT)
		note_repeat(block, cost);
	else
		*current_insn(block) =
			insn_charge(cost, block->instrumentation & INSTRUMENT_MEMORY);
}

void tcg_vpmu_note_extra_loads(VPMUBlock *block, unsigned int count)
{
	note_operation(block, VPMU_EVENT_EXTRA_LOADS, count);
}

void tcg_vpmu_describe_insn(VPMUBlock *block, const struct vpmu_insn *insn, TCGv_i64 direction)
{
	block->log.direction = direction;
	frame_describe_insn(block, insn);
}

void tcg_vpmu_gen_operand_address(VPMUBlock *block, TCGv_i64 address)
{
	if (tcg_vpmu_is_timed(block))
		frame_gen_prefetch(block, address);
}

void tcg_vpmu_cancel_insn(VPMUBlock *block)
{
	if (block->counting)
		*current_insn(block) = (VPMUInsnCharge){ 0 };
	log_before_exit(block);
	if (tcg_vpmu_is_timed(block))
		frame_cancel_insn(block);
	/* No budget covers its visit, and it may be a system call. */
	if (block->instrumentation & INSTRUMENT_VISITS)
		gen_ask_attention();
	block->branch = NO_BRANCH;
	block->operation_count = 0;
}

static void gen_branch_of_kind(VPMUBlock *block, enum vpmu_event kind)
{
	if (block->instrumentation & INSTRUMENT_BRANCH_KINDS)
		gen_unpacked_event(block, kind, 1);
	if (block->instrumentation & INSTRUMENT_PREDICTOR)
		log_branch(block, kind);
}

void tcg_vpmu_gen_branch(VPMUBlock *block)
{
	if (block->branch != NO_BRANCH)
		gen_branch_of_kind(block, block->branch);
	gen_operations(block);
	log_before_exit(block);
	if (block->instrumentation & INSTRUMENT_VISITS)
		shape_gen_branch(block);
	block->branch = NO_BRANCH;
	block->operation_count = 0;
}

void tcg_vpmu_gen_conditional(VPMUBlock *block, bool taken)
{
	gen_branch_of_kind(block, taken ? VPMU_EVENT_COND_TAKEN : VPMU_EVENT_COND_NOT_TAKEN);
	log_before_exit(block);
}

static int words_in_use(const VPMUBlock *block)
{
	return block->instrumentation & (INSTRUMENT_MEMORY | INSTRUMENT_MODELS) ? WORDS :
										  block->counting;
}

void tcg_vpmu_gen_iteration(VPMUBlock *block)
{
	uint64_t entries;

	log_iteration(block);
	/* Each iteration writes the same words of a frame. */
	entries = tcg_vpmu_is_timed(block) ? 0 : block->log.entries - block->repeat.entries_before;
	block->repeat.entries_before = block->log.entries;
	if (block->counting)
		gen_charge(block, WORD_MAIN, block->repeat.iteration_charge);
	if (entries)
		gen_charge(block, WORD_MEMORY, entries << FIELD_LOGGED);
	if (block->repeat.memory_charge)
		tcg_gen_movi_i64(block->repeat.memory_owed, (int64_t)block->repeat.memory_charge);
	gen_operations(block);
}

bool tcg_vpmu_allows_bulk(const VPMUBlock *block)
{
	return !(block->instrumentation & ~(INSTRUMENT_USER | INSTRUMENT_KERNEL |
					    INSTRUMENT_BRANCH_KINDS | INSTRUMENT_FLOAT));
}

void tcg_vpmu_gen_limit_iterations(const VPMUBlock *block, TCGv_i64 count)
{
	int64_t cycles = (int64_t)(block->repeat.iteration_charge >> FIELD_CYCLES);
	TCGv_i64 room;

	if (!cycles)
		return;
	room = gen_word(block, WORD_MAIN);
	tcg_gen_extract_i64(room, room, FIELD_CYCLES, FIELD_BITS);
	tcg_gen_subfi_i64(room, FIELD_TOP - 1, room);
	tcg_gen_smax_i64(room, room, tcg_constant_i64(0));
	/* Rounded up, so that this is a shift. What is left over goes one by one. */
	tcg_gen_shri_i64(room, room, ctz64(pow2ceil(cycles)));
	tcg_gen_umin_i64(count, count, room);
}

void tcg_vpmu_gen_iterations(const VPMUBlock *block, TCGv_i64 count)
{
	TCGv_i64 charge;

	if (!block->repeat.iteration_charge)
		return;
	charge = tcg_temp_new_i64();
	tcg_gen_muli_i64(charge, count, (int64_t)block->repeat.iteration_charge);
	gen_add_to_word(block, WORD_MAIN, charge);
}

/* The last iteration is the one that counts: a resumed instruction cannot tell its first. */
void tcg_vpmu_gen_break(VPMUBlock *block, TCGLabel *reenter)
{
	if (block->repeat.memory_charge & BIT_ULL(FIELD_LOADS))
		gen_unpacked_event(block, VPMU_EVENT_EXTRA_LOADS, 1);
	if (block->repeat.memory_charge & BIT_ULL(FIELD_STORES))
		gen_unpacked_event(block, VPMU_EVENT_EXTRA_STORES, 1);
	for (int word = 0; word < words_in_use(block); word++)
		gen_check(block, gen_word(block, word), reenter);
	if (block->instrumentation & (INSTRUMENT_EACH_INSN | INSTRUMENT_MEMORY))
		gen_branch_if_attention(reenter);
}

void tcg_vpmu_gen_repeat_end(VPMUBlock *block)
{
	if (block->repeat.memory_charge)
		gen_add_to_word(block, WORD_MEMORY, block->repeat.memory_owed);
	for (int word = 0; word < words_in_use(block); word++) {
		uint64_t charge = word == WORD_MAIN ? block->repeat.completion_charge : 0;

		gen_check(block, gen_charge(block, word, charge), NULL);
	}
	if (tcg_vpmu_is_timed(block))
		frame_gen_repeat_end(block);
	if (block->instrumentation & INSTRUMENT_VISITS)
		shape_gen_repeat_end(block);
	log_before_exit(block);
	block->operation_count = 0;
}

static TCGOp *find_first_insn(void)
{
	TCGOp *op = QTAILQ_FIRST(&tcg_ctx->ops);

	while (op->opc != INDEX_op_insn_start)
		op = QTAILQ_NEXT(op, link);
	return op;
}

static void gen_probe(const VPMUBlock *block)
{
	TCGv_ptr counting = tcg_temp_new_ptr();

	tcg_ctx->emit_before_op = block->db->insn_start;
	tcg_gen_ld_ptr(counting, tcg_env, CPU_OFFSET(vpmu));
	tcg_gen_st8_i32(tcg_constant_i32(block->probe), counting,
			offsetof(VPMUCounting, probe_hit));
	gen_ask_attention();
	tcg_ctx->emit_before_op = NULL;
}

/* QEMU's own, for a request to leave. */
static TCGOp *find_request_test(void)
{
	return QSIMPLEQ_FIRST(&tcg_ctx->exitreq_label->branches)->op;
}

/* Leaves before icount stores its count, and ends our charge after its test. */
static void gen_entry_test(const VPMUBlock *block, TCGOp *first_insn, const uint64_t charges[WORDS])
{
	TCGv_i64 sums[WORDS], any = NULL, mask = tcg_temp_new_i64();

	if (charges[WORD_MAIN] && !(tb_cflags(block->db->tb) & CF_USE_ICOUNT))
		tcg_op_remove(tcg_ctx, find_request_test());
	tcg_ctx->emit_before_op = QTAILQ_FIRST(&tcg_ctx->ops);
	for (int word = 0; word < WORDS; word++) {
		block->db->tb->vpmu_charges[word] = charges[word];
		if (!charges[word])
			continue;
		sums[word] = gen_begin_charge(block, word, charges[word]);
		if (any) {
			TCGv_i64 both = tcg_temp_new_i64();

			tcg_gen_or_i64(both, any, sums[word]);
			any = both;
		} else {
			any = sums[word];
		}
	}
	if (any) {
		tcg_gen_ld_i64(mask, tcg_env, CPU_OFFSET(neg.icount_decr.u16.high));
		tcg_gen_brcond_i64(TCG_COND_TSTNE, any, mask, tcg_ctx->exitreq_label);
	}
	tcg_ctx->emit_before_op = first_insn;
	for (int word = 0; word < WORDS; word++) {
		if (charges[word])
			gen_end_charge(block, word, sums[word]);
	}
}

void tcg_vpmu_gen_end_block(VPMUBlock *block)
{
	uint32_t cflags = tb_cflags(block->db->tb);
	uint64_t charges[WORDS] = { 0 };
	TCGOp *first_insn;

	if (block->probe)
		gen_probe(block);
	if (!block->counting)
		return;
	tcg_vpmu_gen_branch(block);

	first_insn = find_first_insn();
	unwind_add_charges(block->insns, block->db->num_insns, charges);
	charges[WORD_MEMORY] += (uint64_t)block->log.entries << FIELD_LOGGED;
	tcg_ctx->emit_before_op = first_insn;
	gen_first_pc(block);
	if (block->instrumentation & INSTRUMENT_VISITS)
		shape_enter_block(block);
	if ((cflags & CF_COUNT_MASK) == 1 || (cflags & CF_NOIRQ)) {
		/* A single step always runs: that is how a counter gets to overflow. */
		for (int word = 0; word < words_in_use(block); word++)
			gen_check(block, gen_charge(block, word, charges[word]), NULL);
	} else {
		gen_entry_test(block, first_insn, charges);
	}
	log_enter_block(block);
	stops_gen(block, first_insn);
	tcg_ctx->emit_before_op = NULL;
}
