// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "tcg/tcg.h"

#include "base/array.h"
#include "qemu/tcg/core-model.h"
#include "qemu/tcg/models.h"
#include "qemu/tcg/totals.h"
#include "qemu/tcg/visits.h"

/* Flat cycles for each mode, which keep a batch within the host's L2. */
#define PLAIN_BUDGET 131072
#define MEASURED_BUDGET 2048
/* Past a budget there can be a step that always runs, with its trap, and the step in its place. */
#define SPARE_VISITS ((size_t)4 * TCG_MAX_INSNS)

typedef struct VPMUTerm {
	enum vpmu_event event;
	uint32_t weight;
	unsigned int column;
	uint64_t seen[MODES];
} VPMUTerm;

typedef struct VPMUVisits {
	uint64_t budget;
	struct vpmu_visit *log;

	unsigned int width; /* of a row of amounts; 0 if there are none */
	uint64_t *amounts;
	const struct vpmu_visit *measured; /* the visits before this one have their rows */
	unsigned int mode; /* of the latest */
	GArray *terms;
	bool explains;
	uint64_t reasons_seen[VPMU_REASONS];
} VPMUVisits;

static uint64_t total_so_far(const CPUState *cpu, unsigned int mode, enum vpmu_event event)
{
	return is_modelled(event) ? models_total(cpu->vpmu, mode, event) :
				    totals_so_far(cpu, mode, event);
}

static void add_terms(CPUState *cpu, const struct vpmu_sum *sum, unsigned int column)
{
	for (int event = 0; event < EVENTS; event++) {
		VPMUTerm term = { event, vpmu_sum_weight(sum, event), column, { 0 } };

		if (!term.weight)
			continue;
		for (unsigned int mode = 0; mode < cpu->vpmu->modes; mode++)
			term.seen[mode] = total_so_far(cpu, mode, event);
		g_array_append_val(cpu->vpmu->visits->terms, term);
	}
}

void visits_free(VPMUCounting *c)
{
	if (!c->visits)
		return;
	g_array_unref(c->visits->terms);
	g_free(c->visits->amounts);
	g_free(c->visits->log);
	g_clear_pointer(&c->visits, g_free);
}

/* A visit is charged at least a cycle, unless it is cut or is a trap. */
static size_t most_charged(const VPMUVisits *v)
{
	return MODES * v->budget;
}

void visits_request(CPUState *cpu, const struct vpmu_visit_request *request)
{
	VPMUCounting *c = cpu->vpmu;
	VPMUVisits *v;
	size_t capacity;

	visits_free(c);
	c->explains_all = request && request->explains;
	core_model_explain(c);
	if (!request)
		return;
	v = c->visits = g_new0(VPMUVisits, 1);
	v->budget = request->sum_count ? MEASURED_BUDGET : PLAIN_BUDGET;
	capacity = 2 * most_charged(v) + SPARE_VISITS;
	v->measured = c->visits_end = v->log = g_new(struct vpmu_visit, capacity);
	v->explains = request->explains;
	v->width = request->sum_count + (v->explains ? VPMU_REASONS : 0);
	v->amounts = g_new(uint64_t, capacity * v->width);
	v->terms = g_array_new(FALSE, FALSE, sizeof(VPMUTerm));
	for (unsigned int i = 0; i < request->sum_count; i++)
		add_terms(cpu, &request->sums[i], i);
	if (v->explains)
		memcpy(v->reasons_seen, core_model_reasons(c), sizeof(v->reasons_seen));
}

uint32_t visits_instrumentation(const VPMUCounting *c)
{
	if (!c->visits)
		return 0;
	return INSTRUMENT_USER | INSTRUMENT_KERNEL | INSTRUMENT_VISITS |
	       (c->visits->width ? INSTRUMENT_AMOUNTS : 0);
}

uint64_t visits_flat_budget(const VPMUCounting *c)
{
	return c->visits ? c->visits->budget : VPMU_UNLIMITED;
}

static void measure_reasons(const VPMUCounting *c, uint64_t *amounts)
{
	const uint64_t *reasons = core_model_reasons(c);
	uint64_t *seen = c->visits->reasons_seen;

	for (int reason = 0; reason < VPMU_REASONS; reason++) {
		amounts[reason] = reasons[reason] - seen[reason];
		seen[reason] = reasons[reason];
	}
}

static uint64_t *clear_last_row(const VPMUCounting *c)
{
	VPMUVisits *v = c->visits;

	v->measured = c->visits_end;
	return memset(v->amounts + (c->visits_end - 1 - v->log) * v->width, 0,
		      v->width * sizeof(uint64_t));
}

/* All that its mode has gained since the last row goes to the last visit. */
static void measure_last(CPUState *cpu)
{
	const VPMUCounting *c = cpu->vpmu;
	VPMUVisits *v = c->visits;
	uint64_t *row;

	if (!v->width || v->measured == c->visits_end)
		return;
	row = clear_last_row(c);
	models_catch_up(cpu);
	for_each_element(VPMUTerm, term, v->terms) {
		uint64_t total = total_so_far(cpu, v->mode, term->event);

		row[term->column] += (total - term->seen[v->mode]) * term->weight;
		term->seen[v->mode] = total;
	}
	if (v->explains)
		measure_reasons(c, row + v->width - VPMU_REASONS);
}

void visits_measure(CPUArchState *env)
{
	CPUState *cpu = env_cpu(env);

	measure_last(cpu);
	cpu->vpmu->visits->mode = cpu->vpmu->target->mode(cpu);
}

void visits_hand_over(CPUState *cpu)
{
	VPMUCounting *c = cpu->vpmu;
	VPMUVisits *v = c->visits;

	if (!v || c->visits_end == v->log)
		return;
	measure_last(cpu);
	vpmu_emulator_visited(c->monitor, v->log, c->visits_end - v->log, v->amounts);
	v->measured = c->visits_end = v->log;
}

void visits_end_batch(CPUArchState *env)
{
	visits_hand_over(env_cpu(env));
}

static bool is_full(const VPMUCounting *c)
{
	return c->visits_end > c->visits->log + most_charged(c->visits);
}

void visits_cut(CPUState *cpu, unsigned int insns, unsigned int retired)
{
	VPMUCounting *c = cpu->vpmu;

	c->visits_end -= (insns - 1) / VPMU_SHAPE_INSNS - retired / VPMU_SHAPE_INSNS;
	c->visits_end[-1].shape &=
		VPMU_SHAPE_USER |
		(BIT_ULL(retired % VPMU_SHAPE_INSNS * VPMU_SHAPE_LENGTH_BITS) - 1);
	if (is_full(c))
		tcg_vpmu_replan(cpu);
}

void tcg_vpmu_visit_trap(CPUState *cpu, uint64_t pc, uint64_t sp, bool is_interrupt)
{
	VPMUCounting *c = cpu->vpmu;

	if (!c || !c->visits)
		return;
	/* One exception may raise the next for ever, with no plan between them. */
	if (is_full(c))
		visits_hand_over(cpu);
	visits_measure(cpu_env(cpu));
	*c->visits_end++ = (struct vpmu_visit){
		.pc = c->visits->mode & MODE_NESTED ? 0 : pc,
		.sp = sp,
		.shape = (c->visits->mode & MODE_USER ? VPMU_SHAPE_USER : 0) |
			 (uint64_t)(is_interrupt ? VPMU_ENDS_IN_INTERRUPT : VPMU_ENDS_IN_TRAP)
				 << VPMU_SHAPE_ENDING_SHIFT,
	};
	/* The time that it takes is the handler's. */
	if (c->visits->width)
		clear_last_row(c);
}

void tcg_vpmu_visit_trap_insn(CPUState *cpu, unsigned int length)
{
	VPMUCounting *c = cpu->vpmu;

	if (!c->visits)
		return;
	c->visits_end[-1].shape |= VPMU_SHAPE_BRANCHES | length;
	c->visits->measured = c->visits_end - 1;
	measure_last(cpu);
}
