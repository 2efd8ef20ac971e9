// SPDX-License-Identifier: MIT
/* The model of a core, against the arithmetic of loops that have one limit each. */
#include "loop-rig.h"

static void add_chain(core_t *self)
{
	for (int i = 0; i < 10; i++)
		work(self, VPMU_OP_ALU, 1, 1);
}

static void multiply_chain(core_t *self)
{
	for (int i = 0; i < 10; i++) {
		work(self, VPMU_OP_MULTIPLY, 2, 1);
		work(self, VPMU_OP_MOVE, 1, 2);
	}
}

TEST_F(core, a_chain_takes_the_sum_of_its_latencies)
{
	EXPECT_NEAR(10, measure(self, add_chain), 1);
	EXPECT_NEAR(30, measure(self, multiply_chain), 1);
}

static void adds(core_t *self)
{
	for (int i = 0; i < 39; i++)
		work(self, VPMU_OP_ALU, 1, 2);
}

static void multiplies(core_t *self)
{
	for (int i = 0; i < 20; i++)
		work(self, VPMU_OP_MULTIPLY, 1, 2);
}

static void roots_and_quotients(core_t *self)
{
	work(self, VPMU_OP_DOUBLE_ROOT, 1, 2);
	work(self, VPMU_OP_DOUBLE_DIVIDE, 3, 2);
}

TEST_F(core, independent_work_is_bound_by_the_width_or_by_its_units)
{
	EXPECT_NEAR(10, measure(self, adds), 1);
	EXPECT_NEAR(1, share_of(self, VPMU_EVENT_LIGHT_SLOTS, VPMU_EVENT_LIGHT_SLOTS), 1);
	EXPECT_NEAR(20, measure(self, multiplies), 1);
	EXPECT_NEAR(6 + 4, measure(self, roots_and_quotients), 1);
	change(self, "width=8", 0);
	EXPECT_NEAR(39 * 0.25, measure(self, adds), 1);
}

static void separate_chains(core_t *self)
{
	for (int i = 0; i < 15; i++)
		work(self, VPMU_OP_MULTIPLY, 1, i ? 1 : 2);
}

/* The steps of a chain wait 0, 3, 6 and so on up to 42 cycles. Little's law gives the rest. */
TEST_F(core, chains_overlap_as_far_as_the_scheduler_allows)
{
	change(self, "multiply=3/0.25+scheduler=16", 0);
	EXPECT_NEAR(15 * 42 / 2.0 / 16, measure(self, separate_chains), 2);
	change(self, "scheduler=32", 0);
	EXPECT_NEAR(15 * 42 / 2.0 / 32, measure(self, separate_chains), 2);
}

static void quotients(core_t *self)
{
	work(self, VPMU_OP_DIVIDE_64, 1, 2);
}

TEST_F(core, a_divider_is_core_bound)
{
	EXPECT_NEAR(20, measure(self, quotients), 1);
	EXPECT_NEAR(1 - 2 / 80.0,
		    share_of(self, VPMU_EVENT_CORE_BOUND_SLOTS, VPMU_EVENT_CORE_BOUND_SLOTS), 1);
}

static void comparisons(core_t *self)
{
	for (int i = 0; i < 5; i++) {
		execute(&self->run,
			(struct executed){ .insn = { .op = VPMU_OP_ALU,
						     .fusion = VPMU_FUSES_AS_ARITHMETIC } });
		branch(self, VPMU_EVENT_COND_TAKEN, false, CODE);
	}
}

TEST_F(core, fusion_saves_a_micro_operation)
{
	measure(self, comparisons);
	EXPECT_NEAR(6, each_round(self, VPMU_EVENT_UOPS), 0);
	change(self, "fusion=1", 0);
	measure(self, comparisons);
	EXPECT_NEAR(11, each_round(self, VPMU_EVENT_UOPS), 0);
}

static const struct vpmu_operand by_pointer = { .size = 8, .base = 1 },
				 by_index = { .size = 8, .base = 7 };

static void mixed_work(core_t *self)
{
	for (int i = 0; i < 4; i++) {
		work(self, VPMU_OP_ALU, 1, 2);
		work(self, VPMU_OP_ADDRESS, 1, 2);
		work(self, VPMU_OP_MULTIPLY, 1, 2);
		work(self, VPMU_OP_MOVE, 1, 2);
		store(self, 2, by_index, DATA);
	}
}

TEST_F(core, each_kind_of_work_takes_its_turns_of_the_integer_units)
{
	change(self, "alu=1/1+store-turns=0+address-turns=1+multiply-turns=1", 0);
	EXPECT_NEAR(4 * 3, measure(self, mixed_work), 1);
	change(self, "store-turns=1+address-turns=2+multiply-turns=4", 0);
	EXPECT_NEAR(4 * (1 + 1 + 2 + 4), measure(self, mixed_work), 1);
}

static void look_up_in_turn(core_t *self)
{
	struct vpmu_operand element = { .size = 4, .base = 7, .index = 1 };

	load(self, 1, element, DATA);
	element.is_scaled = element.extends_sign = true;
	load(self, 1, element, DATA);
}

TEST_F(core, an_index_its_scale_and_a_sign_add_to_a_load)
{
	change(self, "indexed=1+scaled=2+sign-extension=4", 0);
	EXPECT_NEAR(5 + 1 + 5 + 2 + 4, measure(self, look_up_in_turn), 1);
}

/* All of them in turn, in an order that no prefetcher follows. */
static uint64_t scattered_line(const core_t *self)
{
	uint64_t line = self->round % self->lines;

	return DATA + (line * line + line) / 2 * 1237 % self->lines * LINE;
}

static void chase(core_t *self)
{
	load(self, 1, by_pointer, scattered_line(self));
}

TEST_F(core, a_chase_takes_the_latency_of_its_level)
{
	static const struct {
		uint64_t lines;
		double cycles;
		enum vpmu_event found, stalls;
	} levels[] = {
		{ 256, 5, VPMU_EVENT_LOADS_FROM_L1, VPMU_EVENT_L1_STALLS },
		{ 2048, 15, VPMU_EVENT_LOADS_FROM_L2, VPMU_EVENT_L2_STALLS },
		{ 32768, 45, VPMU_EVENT_LOADS_FROM_L3, VPMU_EVENT_L3_STALLS },
		{ 1 << 20, 305, VPMU_EVENT_LOADS_FROM_MEMORY, VPMU_EVENT_MEMORY_STALLS },
	};

	for (size_t i = 0; i < 4; i++) {
		change(self, "", 0);
		self->lines = levels[i].lines;
		EXPECT_NEAR(levels[i].cycles, measure(self, chase), 2);
		EXPECT_NEAR(1, each_round(self, levels[i].found), 2);
		EXPECT_NEAR(levels[i].cycles - 0.5, each_round(self, levels[i].stalls), 10);
	}
}

TEST_F(core, other_cores_push_a_line_out_of_l3_in_its_lifetime)
{
	/* At 1 GHz, one pass takes 1.5 ms from L3 and 10 ms from memory. */
	self->lines = 32768;
	change(self, "frequency=1000+l3-lifetime=500", 0);
	EXPECT_NEAR(305, measure(self, chase), 2);
	change(self, "frequency=1000+l3-lifetime=50000", 0);
	EXPECT_NEAR(45, measure(self, chase), 2);
}

/* Only the additions and their jump count. */
static void work_behind_a_miss(core_t *self)
{
	self->run.account = 1;
	chase(self);
	branch(self, VPMU_EVENT_DIRECT_JUMPS, true, CODE + LINE);
	self->run.account = 0;
	for (int i = 0; i < 39; i++)
		work(self, VPMU_OP_ALU, 3, 4);
}

TEST_F(core, work_that_is_done_in_the_shadow_of_a_miss_takes_its_time_to_retire)
{
	self->lines = 1 << 20;
	EXPECT_NEAR(40 / 4.0, measure(self, work_behind_a_miss), 1);
}

static void gather(core_t *self)
{
	load(self, 2, by_index, scattered_line(self));
	for (unsigned int i = 0; i < self->filler; i++)
		work(self, VPMU_OP_ALU, 3, 4);
}

TEST_F(core, misses_overlap_as_far_as_the_buffers_and_the_window_allow)
{
	self->lines = 1 << 20;
	EXPECT_NEAR(300.0 / 10, measure(self, gather), 2);
	EXPECT_GT(share_of(self, VPMU_EVENT_MEMORY_BOUND_SLOTS, VPMU_EVENT_MEMORY_BOUND_SLOTS),
		  0.95);
	/* Two fit into the window of 200, and three do not. */
	self->filler = 108;
	EXPECT_NEAR(305 / 2.0, measure(self, gather), 10);
	self->filler = 250;
	EXPECT_NEAR(305 + (252 - 200) / 4.0, measure(self, gather), 5);
}

static void fenced_gather(core_t *self)
{
	gather(self);
	work(self, VPMU_OP_LOAD_FENCE, 0, 0);
}

TEST_F(core, no_miss_overlaps_another_across_a_load_fence)
{
	self->lines = 1 << 20;
	change(self, "load-fence=10", 0);
	EXPECT_NEAR(305 + 10, measure(self, fenced_gather), 1);
}

static void fenced_store(core_t *self)
{
	store(self, 2, by_index, DATA);
	work(self, VPMU_OP_LOAD_FENCE, 0, 0);
}

TEST_F(core, a_store_retires_once_its_address_is_translated)
{
	change(self, "load-fence=10", 0);
	/* The jump, the translation, the store's slot and the fence. */
	EXPECT_NEAR(1 + 5 + 0.25 + 10, measure(self, fenced_store), 1);
}

/* It goes down a column of a matrix, whose rows are so many lines long. */
static uint64_t in_column(const core_t *self)
{
	return DATA + self->round % self->lines * self->filler * LINE;
}

static void load_column(core_t *self)
{
	load(self, 2, by_index, in_column(self));
}

static void store_column(core_t *self)
{
	store(self, 2, by_index, in_column(self));
}

TEST_F(core, a_column_is_bound_by_the_few_sets_that_it_falls_in)
{
	change(self, "l2=1M/16+same-set=12+crowded-store=40", 0);
	self->lines = 128;
	self->filler = 64;
	EXPECT_NEAR(12, measure(self, load_column), 2);
	/* Of the 50 stores in the buffer, the set has room for the lines of 8. */
	EXPECT_NEAR(40 * (50 - 8) / 50.0, measure(self, store_column), 10);
	self->filler = 32;
	EXPECT_NEAR(12 / 2.0, measure(self, load_column), 2);
	self->filler = 65;
	self->lines = 1024;
	/* No drain waits for stores, so the first pass would spill into the next. */
	loop(self, store_column, 1024);
	EXPECT_NEAR(2, measure(self, store_column), 5);
}

/* 512 lines that are 4K apart have 16 of L2's sets, or 64 if it hashes pieces of 1K. */
TEST_F(core, an_l2_that_hashes_has_more_room_for_a_column)
{
	change(self, "l2=1M/16+same-set=12", 0);
	self->lines = 512;
	self->filler = 64;
	EXPECT_NEAR(12 * 45 / 15.0, measure(self, load_column), 2);
	change(self, "hashed-from=1K", 0);
	EXPECT_NEAR(12, measure(self, load_column), 10);
}

static void stream(core_t *self)
{
	load(self, 2, by_index, DATA + (uint64_t)self->round * LINE);
}

static void chase_downwards(core_t *self)
{
	load(self, 1, by_pointer, DATA - (uint64_t)self->round * 3 * LINE);
}

static void store_stream(core_t *self)
{
	store(self, 2, by_index, 2 * DATA + (uint64_t)self->round * LINE);
}

TEST_F(core, prefetchers_bring_streams_to_the_bandwidth)
{
	EXPECT_NEAR(10, measure(self, stream), 3);
	EXPECT_LT(each_round(self, VPMU_EVENT_LOADS_FROM_MEMORY), 0.01);
	EXPECT_NEAR(300.0 / 10, measure(self, chase_downwards), 3);
	EXPECT_NEAR(1.5 * 10, measure(self, store_stream), 5);
	EXPECT_GT(each_round(self, VPMU_EVENT_STORE_STALLS), 13);
}

static void uneven_chase(core_t *self)
{
	self->lines += self->filler + next_random(&self->seed) % 4;
	load(self, 1, by_pointer, DATA + self->lines * LINE);
}

TEST_F(core, a_stream_may_pass_over_three_lines)
{
	self->lines = 1 << 20;
	self->filler = 1;
	EXPECT_LT(measure(self, uneven_chase), 305 / 5);
	EXPECT_NEAR(1, each_round(self, VPMU_EVENT_LOADS_FROM_L2), 1);
	self->filler = 5;
	EXPECT_GT(measure(self, uneven_chase), 305 * 0.9);
}

static void prefetched_chase(core_t *self)
{
	self->round += 20;
	execute(&self->run, (struct executed){ .insn = { .op = VPMU_OP_PREFETCH, .load = by_index },
					       .load = scattered_line(self) });
	self->round -= 20;
	chase(self);
}

TEST_F(core, a_prefetch_instruction_hides_a_miss)
{
	self->lines = 1 << 20;
	EXPECT_NEAR(300.0 / 10, measure(self, prefetched_chase), 3);
}

static void chase_pages(core_t *self)
{
	uint64_t page = self->round % self->lines;

	load(self, 1, by_pointer, DATA + page * 4096 + page / 4 % 64 * LINE);
}

TEST_F(core, a_translation_that_misses_adds_its_time)
{
	change(self, "page=4K+dtlb=16/4+tlb2=64/4", 0);
	self->lines = 48;
	EXPECT_NEAR(5 + 8, measure(self, chase_pages), 1);
	EXPECT_NEAR(1, each_round(self, VPMU_EVENT_LOAD_TLB2_HITS), 0);
	self->lines = 256;
	EXPECT_NEAR(5 + 8 + 20 + 15, measure(self, chase_pages), 1);
	EXPECT_NEAR(1, each_round(self, VPMU_EVENT_LOAD_TLB_WALKS), 0);

	change(self, "", 0);
	vpmu_timing_map(self->timing, 0, DATA, true);
	EXPECT_NEAR(5, measure(self, chase_pages), 1);
}

static void through_memory(core_t *self, struct vpmu_operand written, struct vpmu_operand read,
			   uint64_t distance)
{
	store(self, 2, written, DATA);
	load(self, 2, read, DATA + distance);
}

static void forwarded(core_t *self)
{
	through_memory(self, by_index, by_index, 0);
}

static void renamed(core_t *self)
{
	struct vpmu_operand slot = { .size = 8, .base = 7, .may_rename = true };

	through_memory(self, slot, slot, 0);
	work(self, VPMU_OP_MULTIPLY, 2, 2);
}

static void widened(core_t *self)
{
	through_memory(self, (struct vpmu_operand){ .size = 1 }, by_index, 0);
}

/* The store needs nothing of the load, so only their turns keep such loads apart. */
static void patched(core_t *self)
{
	store(self, 3, (struct vpmu_operand){ .size = 1 }, DATA + self->filler);
	load(self, 2, by_index, DATA);
}

static void overwritten(core_t *self)
{
	store(self, 2, (struct vpmu_operand){ .size = 4 }, DATA + 4);
	forwarded(self);
}

static void neighbours(core_t *self)
{
	through_memory(self, (struct vpmu_operand){ .size = 1 }, (struct vpmu_operand){ .size = 1 },
		       1);
}

TEST_F(core, a_load_waits_for_the_store_of_its_own_data)
{
	EXPECT_NEAR(6, measure(self, forwarded), 1);
	EXPECT_NEAR(1 + 3, measure(self, renamed), 1);
	EXPECT_NEAR(15, measure(self, widened), 1);
	EXPECT_NEAR(1, measure(self, neighbours), 1);
	EXPECT_NEAR(6, measure(self, overwritten), 1);
	for (self->filler = 0; self->filler <= 8; self->filler++)
		EXPECT_NEAR(self->filler < 8 ? 15 : 1, measure(self, patched), 1);
}

/* Each address waits for the load before. */
static void fresh_line(core_t *self)
{
	store(self, 2, (struct vpmu_operand){ .size = 16, .base = 1 }, scattered_line(self));
	load(self, 1, by_pointer, scattered_line(self) + self->filler);
}

TEST_F(core, a_load_takes_a_stores_data_without_waiting_for_its_line)
{
	self->lines = 1 << 20;
	for (self->filler = 0; self->filler <= 16; self->filler += 8)
		EXPECT_NEAR(self->filler < 16 ? 300.0 / 10 : 305, measure(self, fresh_line), 10);
}

static void skip_one_if(core_t *self, bool taken)
{
	branch(self, VPMU_EVENT_COND_TAKEN, taken, self->run.pc + 2 * INSN_LENGTH);
	if (!taken)
		work(self, VPMU_OP_ALU, 3, 4);
}

static void coin(core_t *self)
{
	skip_one_if(self, next_random(&self->seed) % 2);
}

static double misses(const core_t *self)
{
	return each_round(self, VPMU_EVENT_COND_TAKEN_MISSES) +
	       each_round(self, VPMU_EVENT_COND_NOT_TAKEN_MISSES);
}

TEST_F(core, a_coin_is_mispredicted_half_of_the_time_at_the_penalty)
{
	double cycles = measure(self, coin);

	EXPECT_NEAR(0.5, misses(self), 8);
	EXPECT_NEAR(1.25 + 20 * misses(self), cycles, 8);
	EXPECT_GT(share_of(self, VPMU_EVENT_WRONG_PATH_SLOTS, VPMU_EVENT_RECOVERY_SLOTS), 0.5);
}

/* The last branch repeats the first, with forty taken ones between them. */
static void echo(core_t *self)
{
	bool taken = next_random(&self->seed) % 2;

	skip_one_if(self, taken);
	for (int i = 0; i < 40; i++)
		skip_one_if(self, true);
	skip_one_if(self, taken);
}

TEST_F(core, the_history_reaches_as_far_as_the_core_says)
{
	measure(self, echo);
	EXPECT_NEAR(0.5, misses(self), 10);
	change(self, "history=30", 0);
	measure(self, echo);
	EXPECT_NEAR(1, misses(self), 10);
}

static void dispatch_in_turn(core_t *self)
{
	static const uint8_t program[] = { 1, 2, 1, 3, 1, 2, 2, 4, 1, 3, 3 };

	branch(self, VPMU_EVENT_INDIRECT_JUMPS, true, CODE + 64 * program[self->round % 11]);
}

TEST_F(core, an_interpreter_s_targets_are_learned)
{
	measure(self, dispatch_in_turn);
	EXPECT_NEAR(0, each_round(self, VPMU_EVENT_INDIRECT_JUMP_MISSES), 0);
}

static void straight_code(core_t *self)
{
	for (unsigned int i = 0; i < self->filler; i++)
		work(self, VPMU_OP_ALU, 3, 4);
}

TEST_F(core, code_past_the_op_cache_is_bound_by_the_decoders)
{
	change(self, "op-cache=192", 0);
	self->filler = 159;
	EXPECT_NEAR(160.0 / 4, measure(self, straight_code), 1);
	self->filler = 639;
	EXPECT_NEAR(640.0 / 2, measure(self, straight_code), 1);
	EXPECT_NEAR(
		0.5,
		share_of(self, VPMU_EVENT_FETCH_LATENCY_SLOTS, VPMU_EVENT_FETCH_BANDWIDTH_SLOTS),
		1);
}

TEST_F(core, a_long_group_comes_from_the_op_cache_in_bursts)
{
	change(self, "width=8+alu=1/0.1+burst=7+next-burst=2", 0);
	self->filler = 6;
	EXPECT_NEAR(1, measure(self, straight_code), 1);
	self->filler = 7;
	EXPECT_NEAR(1 + 2, measure(self, straight_code), 1);
	self->filler = 14;
	EXPECT_NEAR(1 + 2 + 2, measure(self, straight_code), 1);
}

static void copy(core_t *self)
{
	execute(&self->run,
		(struct executed){
			.insn = { .op = VPMU_OP_STRING_COPY, .load.size = 1, .store.size = 1 },
			.load = DATA + self->lines,
			.store = 2 * DATA,
			.iterations = 4096 });
}

TEST_F(core, a_string_goes_a_line_at_a_time)
{
	EXPECT_NEAR(30 + 64 * 4, measure(self, copy), 1);
	EXPECT_NEAR(64, each_round(self, VPMU_EVENT_LOADS_FROM_L1), 0);
}

TEST_F(core, nothing_fuses_across_an_interrupt)
{
	execute(&self->run, (struct executed){ .insn = { .op = VPMU_OP_ALU,
							 .fusion = VPMU_FUSES_AS_COMPARISON },
					       .interrupted = true });
	branch(self, VPMU_EVENT_COND_TAKEN, false, CODE);
	time_execution(self->timing, self->core, &self->run, NULL);
	EXPECT_EQ(2, total_of(self->timing, VPMU_EVENT_UOPS));
}

TEST_HARNESS_MAIN
