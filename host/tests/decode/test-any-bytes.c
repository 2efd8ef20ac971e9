// SPDX-License-Identifier: MIT
/* What holds of the x86 decoder's results, whatever a guest's code is. */
#include <kselftest_harness.h>
#include <pthread.h>

#include "arch/x86/decode/cost.h"
#include "arch/x86/decode/dataflow.h"
#include "arch/x86/decode/decode.h"

#define ROUNDS 500000

struct input {
	uint8_t *bytes; /* on the heap, where the sanitizer sees a read past the end */
	size_t length;
	unsigned int code_bits;
};

/* Even chances would seldom get beyond the one-byte opcodes. */
static struct input random_input(unsigned int *seed)
{
	static const uint8_t leads[] = { 0x0f, 0x0f, 0x0f, 0x38, 0x3a, 0x48, 0x66, 0x67,
					 0xc4, 0xc5, 0xe2, 0x79, 0xf0, 0xf2, 0xf3, 0x62 };
	struct input input = { .length = 1 + rand_r(seed) % 16 };
	size_t lead_count = rand_r(seed) % (rand_r(seed) % 8 ? 4 : 17);

	input.code_bits = 16 << rand_r(seed) % 3;
	input.bytes = malloc(input.length);
	for (size_t i = 0; i < input.length; i++)
		input.bytes[i] =
			i < lead_count ? leads[rand_r(seed) % sizeof(leads)] : rand_r(seed);
	return input;
}

static bool is_packed_list(const uint8_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (numbers[i] >= X86_REGISTERS || (i && numbers[i] && !numbers[i - 1]))
			return false;
	return true;
}

static bool is_sound_access(const struct vpmu_operand *access)
{
	return access->size <= 64 && access->base < X86_FLAGS && access->index < X86_REGISTERS &&
	       (!access->may_rename || (access->base && !access->index && !access->is_vector));
}

TEST(every_result_is_in_range)
{
	unsigned int seed = 5;

	for (int round = 0; round < ROUNDS; round++) {
		struct input input = random_input(&seed);
		struct x86_decoded found = *x86_decode(input.bytes, input.length, input.code_bits);
		const struct vpmu_insn *insn = &found.insn;
		bool branches = insn->op == VPMU_OP_BRANCH || insn->op == VPMU_OP_FAR_BRANCH;

		free(input.bytes);
		ASSERT_GE(found.cost.cycles, 1);
		ASSERT_LE(found.cost.cycles, VPMU_MAX_CYCLES);
		ASSERT_LE(found.extra_loads, found.cost.loads ? 7 : 0);
		ASSERT_LT(insn->op, VPMU_OPS);
		ASSERT_EQ(branches, found.cost.flow >= VPMU_FLOW_CONDITIONAL);
		ASSERT_EQ(found.cost.loads, insn->load.size > 0);
		ASSERT_EQ(found.cost.stores, insn->store.size > 0);
		ASSERT_TRUE(is_packed_list(insn->sources, sizeof(insn->sources)));
		ASSERT_TRUE(is_packed_list(insn->results, sizeof(insn->results)));
		ASSERT_TRUE(is_sound_access(&insn->load) && is_sound_access(&insn->store));
	}
}

TEST(the_memo_changes_no_result)
{
	unsigned int seed = 6;

	for (int round = 0; round < ROUNDS; round++) {
		struct input input = random_input(&seed);
		struct x86_decoded found = *x86_decode(input.bytes, input.length, input.code_bits);
		struct instruction insn;
		bool is_known = x86_parse(input.bytes, input.length, input.code_bits, &insn);
		struct vpmu_insn flow = { .op = VPMU_OP_ALU };
		struct vpmu_cost cost = { .cycles = 1 };

		free(input.bytes);
		if (is_known) {
			flow = x86_dataflow(&insn);
			cost = x86_flat_cost(&insn);
		}
		ASSERT_EQ(0, memcmp(&flow, &found.insn, sizeof(flow)));
		ASSERT_EQ(0, memcmp(&cost, &found.cost, sizeof(cost)));
	}
}

static void *decode_pause(void *cycles)
{
	static const uint8_t code[] = { 0xf3, 0x90 };

	*(uint32_t *)cycles = x86_decode(code, sizeof(code), 64)->cost.cycles;
	return NULL;
}

TEST(another_thread_leaves_a_result_alone)
{
	static const uint8_t cpuid[] = { 0x0f, 0xa2 };
	const struct x86_decoded *own = x86_decode(cpuid, sizeof(cpuid), 64);
	uint32_t cycles = 0;
	pthread_t thread;

	ASSERT_EQ(0, pthread_create(&thread, NULL, decode_pause, &cycles));
	ASSERT_EQ(0, pthread_join(thread, NULL));
	EXPECT_EQ(150, cycles);
	EXPECT_EQ(100, own->cost.cycles);
}

TEST_HARNESS_MAIN
