// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/tb-flush.h"
#include "qemu/bitmap.h"
#include "system/runstate.h"
#include "tcg/tcg-op.h"

#include "qemu/tcg/clock.h"
#include "qemu/tcg/counting.h"
#include "qemu/tcg/stops.h"
#include "qemu/tcg/visits.h"

#define WATCH(member) offsetof(VPMUCounting, watch.member)

QEMU_BUILD_BUG_ON(TARGET_PAGE_SIZE != VPMU_STOP_PAGE);

/* They change only while no vCPU runs. */
static struct {
	struct vpmu_stop *list;
	unsigned int count;
	bool are_entries;
	DECLARE_BITMAP(offsets, VPMU_STOP_PAGE); /* of the entries */
} stops;

static void remove_all(CPUState *cpu, run_on_cpu_data unused)
{
	g_free(stops.list);
	memset(&stops, 0, sizeof(stops));
	tb_flush(cpu);
}

void stops_set(const struct vpmu_stop *list, unsigned int count)
{
	CPUState *cpu;

	CPU_FOREACH(cpu) {
		cpu->vpmu->has_stops = count;
		tcg_vpmu_replan(cpu);
	}
	if (runstate_is_running()) {
		async_safe_run_on_cpu(first_cpu, remove_all, RUN_ON_CPU_NULL);
		return;
	}
	remove_all(first_cpu, RUN_ON_CPU_NULL);
	stops.list = g_memdup2(list, count * sizeof(*list));
	stops.count = count;
	for (unsigned int i = 0; i < count; i++) {
		if (list[i].kind != VPMU_STOP_ENTRY)
			continue;
		stops.are_entries = true;
		set_bit(list[i].page_offset % VPMU_STOP_PAGE, stops.offsets);
	}
}

/* An instruction that runs into the next page starts a block, and faults if that is not there. */
static bool has_bytes(const VPMUBlock *block, vaddr pc, const struct vpmu_stop *stop)
{
	const uint8_t *code = (const uint8_t *)block->db->host_addr[0] + (pc - block->db->pc_first);
	size_t here = MIN(stop->size, VPMU_STOP_PAGE - pc % VPMU_STOP_PAGE);
	uint8_t rest[sizeof(stop->bytes)];

	if (memcmp(code, stop->bytes, here) != 0)
		return false;
	return here == stop->size ||
	       (!cpu_memory_rw_debug(current_cpu, pc + here, rest, stop->size - here, false) &&
		!memcmp(rest, stop->bytes + here, stop->size - here));
}

static const struct vpmu_stop *find(const VPMUBlock *block, vaddr pc)
{
	if (!block->db->host_addr[0] || (pc ^ block->db->pc_first) >= VPMU_STOP_PAGE ||
	    (stops.are_entries && !test_bit(pc % VPMU_STOP_PAGE, stops.offsets)))
		return NULL;
	for (const struct vpmu_stop *stop = stops.list; stop < stops.list + stops.count; stop++) {
		if ((stop->kind != VPMU_STOP_ENTRY || stop->page_offset == pc % VPMU_STOP_PAGE) &&
		    has_bytes(block, pc, stop))
			return stop;
	}
	return NULL;
}

void stops_begin_block(VPMUBlock *block, CPUState *cpu)
{
	if (!stops.count || block->db->tb->vpmu_mode != MODE_USER)
		return;
	block->stops.target = cpu->vpmu->target;
	block->stops.first = find(block, block->db->pc_first);
	if (block->stops.first && block->stops.first->kind == VPMU_STOP_AFTER)
		block->db->max_insns = 1;
}

void stops_look_ahead(VPMUBlock *block, vaddr next_pc)
{
	if (block->stops.target && find(block, next_pc))
		block->db->max_insns = block->db->num_insns;
}

static TCGv_ptr gen_counting(void)
{
	TCGv_ptr counting = tcg_temp_new_ptr();

	tcg_gen_ld_ptr(counting, tcg_env, CPU_OFFSET(vpmu));
	return counting;
}

static TCGv_i64 gen_load(TCGv_ptr base, ptrdiff_t offset)
{
	TCGv_i64 value = tcg_temp_new_i64();

	tcg_gen_ld_i64(value, base, offset);
	return value;
}

static void gen_hit(uint32_t number)
{
	TCGv_ptr counting = gen_counting();

	tcg_gen_st_i32(tcg_constant_i32((int32_t)number), counting, offsetof(VPMUCounting, stop));
	tcg_gen_st8_i32(tcg_constant_i32(true), counting, offsetof(VPMUCounting, stop_hit));
	gen_ask_attention();
}

static void gen_branch_if_set(ptrdiff_t flag, TCGLabel *label)
{
	TCGv_i32 value = tcg_temp_new_i32();

	tcg_gen_ld8u_i32(value, gen_counting(), flag);
	tcg_gen_brcondi_i32(TCG_COND_NE, value, 0, label);
}

static void gen_stop_before(const struct vpmu_stop *stop)
{
	TCGLabel *passes = gen_new_label();

	if (stop->kind == VPMU_STOP_ENTRY)
		gen_branch_if_set(WATCH(is_inside), passes);
	gen_branch_if_set(WATCH(lets_pass), passes);
	gen_hit(stop - stops.list);
	gen_set_label(passes);
}

static void gen_window_test(const TCGTarget *target)
{
	TCGv_i64 sp = gen_register(target->sp_offset);
	TCGv_ptr counting = gen_counting();
	TCGLabel *within = gen_new_label();

	tcg_gen_sub_i64(sp, sp, gen_load(counting, WATCH(lowest_sp)));
	tcg_gen_brcond_i64(TCG_COND_LEU, sp, gen_load(counting, WATCH(span)), within);
	gen_hit(VPMU_STOP_OF_STACK);
	gen_set_label(within);
}

/* A target that has a link register has no blocks that run at several addresses. */
static void gen_return_test(const VPMUBlock *block, const TCGTarget *target)
{
	TCGLabel *passes = gen_new_label();

	tcg_gen_brcondi_i64(TCG_COND_NE, gen_register(target->link_offset),
			    (int64_t)block->db->pc_first, passes);
	tcg_gen_brcond_i64(TCG_COND_NE, gen_register(target->sp_offset),
			   gen_load(gen_counting(), WATCH(return_sp)), passes);
	gen_branch_if_set(WATCH(lets_pass), passes);
	gen_hit(VPMU_STOP_OF_STACK);
	gen_set_label(passes);
}

/* A request for attention ahead of QEMU's own test makes the block leave before it runs. */
void stops_gen(const VPMUBlock *block, TCGOp *first_insn)
{
	const struct vpmu_stop *stop = block->stops.first;
	const TCGTarget *target = block->stops.target;
	bool stops_before = stop && stop->kind != VPMU_STOP_AFTER;

	if (!target)
		return;
	tcg_ctx->emit_before_op = first_insn;
	if (stop && !stops_before)
		gen_hit(stop - stops.list);
	if (stops_before || target->link_offset)
		tcg_gen_st8_i32(tcg_constant_i32(false), gen_counting(), WATCH(lets_pass));
	/* Such a block runs an instruction again, which has been through the tests. */
	if (tb_cflags(block->db->tb) & CF_NOIRQ)
		return;
	tcg_ctx->emit_before_op = QTAILQ_FIRST(&tcg_ctx->ops);
	if (stops_before)
		gen_stop_before(stop);
	if (stops.are_entries)
		gen_window_test(target);
	if (stops.are_entries && target->link_offset)
		gen_return_test(block, target);
}

void stops_report_hit(CPUState *cpu)
{
	VPMUCounting *c = cpu->vpmu;

	c->stop_hit = false;
	visits_hand_over(cpu);
	tcg_vpmu_sync(cpu, NULL);
	if (c->stop != VPMU_STOP_OF_STACK)
		clock_note_entry();
	if (c->monitor)
		vpmu_emulator_stopped(c->monitor, c->stop);
}
