// SPDX-License-Identifier: MIT
/* The reasons for the model's time, in loops that have one limit each and in random programs. */
#include "loop-rig.h"

/* Filling the pipeline and draining it take up to 4% of so short a loop. */
static double reason_share(core_t *self, body_fn *body, enum vpmu_reason reason)
{
	const uint64_t *reasons = vpmu_timing_reasons(self->timing);
	uint64_t before[VPMU_REASONS], all = 0;

	vpmu_timing_explain(self->timing, VPMU_EXPLAIN_ALL);
	loop(self, body, self->lines ?: ROUNDS);
	memcpy(before, reasons, sizeof(before));
	loop(self, body, ROUNDS);
	for (int each = 0; each < VPMU_REASONS; each++)
		all += reasons[each] - before[each];
	return (double)(reasons[reason] - before[reason]) / (double)all;
}

static void multiply_chain(core_t *self)
{
	work(self, VPMU_OP_MULTIPLY, 1, 1);
}

/* Each round has 2 micro-operations, and 4 slots in each of its cycles. */
TEST_F(core, a_chain_waits_in_all_the_slots_that_it_does_not_fill)
{
	EXPECT_NEAR(10.0 / 12, reason_share(self, multiply_chain, VPMU_REASON_DEPENDENCY), 4);
	EXPECT_NEAR(2.0 / 12, reason_share(self, multiply_chain, VPMU_REASON_RETIRING), 2);
}

static void quotient(core_t *self)
{
	work(self, VPMU_OP_DOUBLE_DIVIDE, 1, 2);
}

static void products(core_t *self)
{
	for (uint8_t result = 1; result <= 8; result++)
		work(self, VPMU_OP_MULTIPLY, result, 20);
}

TEST_F(core, independent_work_waits_for_its_unit)
{
	EXPECT_NEAR(14.0 / 16, reason_share(self, quotient, VPMU_REASON_DIVIDER), 2);
	EXPECT_NEAR(23.0 / 32, reason_share(self, products, VPMU_REASON_UNITS), 2);
}

static void chase(core_t *self)
{
	load(self, 1, (struct vpmu_operand){ .size = 8, .base = 1 },
	     DATA + self->round * UINT64_C(2654435761) % self->lines * LINE);
}

TEST_F(core, a_chase_waits_for_its_level)
{
	static const struct {
		uint64_t lines;
		double latency;
	} levels[] = { { 64, 5 }, { 2048, 15 }, { 32768, 45 }, { 1 << 19, 305 } };

	for (size_t level = 0; level < sizeof(levels) / sizeof(*levels); level++) {
		self->lines = levels[level].lines;
		EXPECT_NEAR(1 - 0.5 / levels[level].latency,
			    reason_share(self, chase, VPMU_REASON_L1 + level), 3);
	}
}

static void coin(core_t *self)
{
	branch(self, VPMU_EVENT_COND_TAKEN, next_random(&self->seed) % 2,
	       self->run.pc + INSN_LENGTH);
}

TEST_F(core, a_coin_loses_its_time_to_mispredictions)
{
	/* Half of the rounds have the penalty of 20 cycles, and each takes one or two besides. */
	EXPECT_NEAR(10 / 11.5, reason_share(self, coin, VPMU_REASON_MISPREDICTION), 6);
}

static void straight_code(core_t *self)
{
	for (int i = 0; i < 400; i++)
		work(self, VPMU_OP_ALU, 1 + i % 8, 20);
}

TEST_F(core, code_past_the_op_cache_waits_for_decoders_that_fill_half_the_slots)
{
	change(self, "op-cache=48", 0);
	EXPECT_NEAR(0.5, reason_share(self, straight_code, VPMU_REASON_FRONT_END), 5);
}

TEST_F(core, every_tick_has_one_reason_and_explaining_changes_no_count)
{
	uint64_t cycles[VPMU_EXPLAIN_ALL + 1], ticks = 0;

	for (enum vpmu_explaining explains = 0; explains <= VPMU_EXPLAIN_ALL; explains++) {
		change(self, "", 0);
		vpmu_timing_explain(self->timing, explains);
		self->run = (struct execution){ .pc = CODE };
		execute_at_random(&self->run, 30000, 1);
		time_execution(self->timing, self->core, &self->run, NULL);
		cycles[explains] = vpmu_timing_now(self->timing);
		EXPECT_EQ(cycles[0], cycles[explains]);
	}
	for (int reason = 0; reason < VPMU_REASONS; reason++)
		ticks += vpmu_timing_reasons(self->timing)[reason];
	EXPECT_EQ(cycles[0], ticks / vpmu_timing_cycle_ticks(self->core));
}

TEST_HARNESS_MAIN
