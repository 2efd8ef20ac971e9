// SPDX-License-Identifier: MIT
#include "timing/blame.h"
#include "timing/slots.h"

/* What holds dispatch up reaches retirement only later, as the latency of innocent steps. */
static const enum vpmu_reason debtors[DEBTS] = { VPMU_REASON_FRONT_END, VPMU_REASON_STORES,
						 VPMU_REASON_UNITS };

static uint64_t all_uops(const struct pipeline *p)
{
	return uops_so_far(p) + demanded(p->flow.demand, UOPS);
}

static ticks front_end_losses(const struct vpmu_timing *t)
{
	return t->pipeline.fetch_bandwidth + t->counts[VPMU_EVENT_FETCH_LATENCY_SLOTS];
}

static ticks store_losses(const struct vpmu_timing *t)
{
	return t->pipeline.stalls.stores + t->counts[VPMU_EVENT_STORE_STALLS];
}

void blame_begin_insn(struct vpmu_timing *t)
{
	struct blame *blame = &t->blame;
	const struct spell *last = &blame->spells[blame->count % SPELLS];
	ticks now = time_of(&t->pipeline.flow);

	/* No deadline passes between an interrupt and its handler's first instruction. */
	blame->insn_start = !last->pc && last->end == now ? last->start : now;
}

struct before_step blame_before(const struct vpmu_timing *t, const struct step *step)
{
	const struct pipeline *p = &t->pipeline;
	struct before_step before = { .now = time_of(&p->flow),
				      .dispatched = p->flow.dispatched,
				      .uops = all_uops(p),
				      .front_end = front_end_losses(t),
				      .stores = store_losses(t) };

	memcpy(before.loads, p->stalls.loads, sizeof(before.loads));
	if (step->kind == STEP_FETCH)
		before.dispatched += demanded(p->flow.demand, UOPS) * SLOT;
	if (step->kind == STEP_UNIT) {
		ticks sources = p->flow.dispatched, unit = p->units[step->work.unit];

		for (size_t i = 0; i < ARRAY_SIZE(step->work.sources); i++)
			sources = later(sources, p->ready[step->work.sources[i]]);
		if (step->work.op >= VPMU_OP_VECTOR_MOVE)
			unit = later(unit, p->vector_units);
		before.unit_is_busy = unit > sources;
	}
	return before;
}

/* Takes up to @amount off the start of @rest. Returns how much that was. */
static ticks spend(struct blame *blame, struct spell *rest, enum vpmu_reason reason, ticks amount)
{
	amount = earlier(amount, rest->end - rest->start);
	if (!amount)
		return 0;
	blame->spells[++blame->count % SPELLS] =
		(struct spell){ rest->start, rest->start + amount, rest->pc, reason };
	blame->totals[reason] += amount;
	rest->start += amount;
	return amount;
}

static void incur_debts(struct vpmu_timing *t, const struct before_step *before)
{
	const struct pipeline *p = &t->pipeline;
	ticks front_end = front_end_losses(t) - before->front_end;
	ticks stores = store_losses(t) - before->stores;
	ticks room = p->flow.dispatched - front_end; /* when the back end had some */
	bool for_units = later(p->integer_units, p->load_units) - t->rates.queue >= room;
	ticks units = bits_if(for_units, past(room, before->dispatched));
	const ticks incurred[DEBTS] = { front_end, stores, units };

	for (size_t i = 0; i < DEBTS; i++)
		t->blame.debts[i] += incurred[i];
}

static void pay_debts(struct vpmu_timing *t, struct spell *rest)
{
	for (size_t i = 0; i < DEBTS; i++) {
		ticks *debt = &t->blame.debts[i];

		/* Any more than the queues hold has passed in the shadow of other work. */
		*debt = earlier(*debt - spend(&t->blame, rest, debtors[i], *debt), t->rates.queue);
	}
}

static enum vpmu_reason reason_of_load(const struct vpmu_timing *t,
				       const struct before_step *before)
{
	for (int level = LEVELS - 1; level > VPMU_FOUND_L1; level--) {
		if (t->pipeline.stalls.loads[level] > before->loads[level])
			return VPMU_REASON_L1 + level;
	}
	return t->accesses.load.translated ? VPMU_REASON_TLB : VPMU_REASON_L1;
}

static bool divides(enum vpmu_op op)
{
	return op == VPMU_OP_DIVIDE_32 || op == VPMU_OP_DIVIDE_64 ||
	       (op >= VPMU_OP_SINGLE_DIVIDE && op <= VPMU_OP_DOUBLE_ROOT);
}

static enum vpmu_reason reason_of(const struct vpmu_timing *t, const struct step *step,
				  const struct before_step *before)
{
	switch (step->kind) {
	case STEP_LOAD:
		return reason_of_load(t, before);
	case STEP_STORE:
		return t->accesses.store.translated ? VPMU_REASON_TLB : VPMU_REASON_DEPENDENCY;
	case STEP_UNIT:
		if (divides(step->work.op))
			return VPMU_REASON_DIVIDER;
		return before->unit_is_busy ? VPMU_REASON_UNITS : VPMU_REASON_DEPENDENCY;
	case STEP_CONDITIONAL:
	case STEP_FIRST_CONDITIONAL:
	case STEP_BRANCH:
		/* Of all that a branch does, only a recovery moves dispatch. */
		return t->pipeline.flow.dispatched > before->dispatched ?
			       VPMU_REASON_MISPREDICTION :
			       VPMU_REASON_DEPENDENCY;
	case STEP_REPEAT:
		return reason_of_load(t, before) > VPMU_REASON_L1 ? reason_of_load(t, before) :
								    VPMU_REASON_MICROCODE;
	case STEP_ORDERED:
	case STEP_SERIAL:
	case STEP_FAR:
		return VPMU_REASON_MICROCODE;
	default:
		return VPMU_REASON_DEPENDENCY;
	}
}

void blame_step(struct vpmu_timing *t, const struct step *step, uint64_t pc,
		const struct before_step *before)
{
	struct spell rest = { .start = before->now, .end = time_of(&t->pipeline.flow), .pc = pc };
	enum vpmu_reason reason = reason_of(t, step, before);

	spend(&t->blame, &rest, VPMU_REASON_RETIRING,
	      (all_uops(&t->pipeline) - before->uops) * SLOT);
	if (step->kind == STEP_FETCH)
		incur_debts(t, before);
	if (step->kind == STEP_REPEAT)
		spend(&t->blame, &rest, VPMU_REASON_STORES, store_losses(t) - before->stores);
	if (reason == VPMU_REASON_DEPENDENCY || reason == VPMU_REASON_L1)
		pay_debts(t, &rest);
	spend(&t->blame, &rest, reason, UINT64_MAX);
}

void blame_interrupt(struct vpmu_timing *t, ticks since)
{
	struct spell rest = { .start = since, .end = time_of(&t->pipeline.flow) };

	spend(&t->blame, &rest, VPMU_REASON_MICROCODE, UINT64_MAX);
}

void vpmu_timing_explain(struct vpmu_timing *t, enum vpmu_explaining explaining)
{
	t->blame.explaining = explaining;
}

const uint64_t *vpmu_timing_reasons(const struct vpmu_timing *t)
{
	return t->blame.totals;
}

uint32_t vpmu_timing_cycle_ticks(const struct vpmu_core *core)
{
	return (uint32_t)to_ticks(&core->settings, 100);
}

/* Several instructions may share a cycle, and a loop may always end its cycles with the same. */
struct vpmu_culprit vpmu_timing_culprit(const struct vpmu_timing *t, uint32_t random)
{
	const struct blame *blame = &t->blame;
	ticks cycle = t->rates.cycle;
	ticks end = t->counted.time - t->counts[VPMU_EVENT_CYCLES] % cycle;
	ticks cycles = past(end, blame->insn_start + 1) / cycle + 1;
	ticks tick = end - 1 - random % (cycles * cycle);

	for (const struct spell *spell = blame->spells; spell < blame->spells + SPELLS; spell++) {
		if (spell->start <= tick && tick < spell->end)
			return (struct vpmu_culprit){ spell->pc, spell->reason };
	}
	return (struct vpmu_culprit){ .reason = VPMU_REASONS };
}
