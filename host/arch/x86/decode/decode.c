// SPDX-License-Identifier: MIT
/*
 * Zydis is slow beside QEMU's translator, so each thread remembers what it has decoded. The key is
 * an instruction's head, which ends where its displacement or immediate begins. A program has few
 * of those. As no head begins with another, a lookup can try ever longer ones until it finds one.
 */
#include "arch/x86/decode/decode.h"

#include <stdlib.h>
#include <threads.h>

#include "arch/x86/decode/cost.h"
#include "arch/x86/decode/dataflow.h"

#define MEMO_BITS 14

/* A key is the code's width in one byte, followed by the head. So it is never 0. */
#define MAX_HEAD_LENGTH (sizeof(uint64_t) - 1)

struct memo {
	uint64_t keys[1 << MEMO_BITS];
	struct x86_decoded values[1 << MEMO_BITS];
};

/* Most of QEMU's threads never translate, so the memo is allocated on first use. */
static thread_local struct memo *memo;
static tss_t memo_owner;
static bool has_memo_owner;

static void free_memo(void *owned)
{
	free(owned);
	memo = NULL;
}

static void create_memo_owner(void)
{
	has_memo_owner = tss_create(&memo_owner, free_memo) == thrd_success;
}

static bool create_memo(void)
{
	static once_flag once = ONCE_FLAG_INIT;

	call_once(&once, create_memo_owner);
	if (!has_memo_owner)
		return false;
	memo = calloc(1, sizeof(*memo));
	if (memo && tss_set(memo_owner, memo) != thrd_success)
		free_memo(memo);
	return memo;
}

static size_t slot_of(uint64_t key)
{
	const uint64_t golden_ratio = 0x9e3779b97f4a7c15;

	return key * golden_ratio >> (64 - MEMO_BITS);
}

static const struct x86_decoded *recall(const uint8_t *code, size_t length, unsigned int code_bits)
{
	uint64_t key = code_bits;

	for (size_t i = 0; i < length && i < MAX_HEAD_LENGTH; i++) {
		key = key << 8 | code[i];
		if (memo->keys[slot_of(key)] == key)
			return &memo->values[slot_of(key)];
	}
	return NULL;
}

static void remember(const uint8_t *head, size_t length, unsigned int code_bits,
		     const struct x86_decoded *decoded)
{
	uint64_t key = code_bits;

	if (!length || length > MAX_HEAD_LENGTH || (!memo && !create_memo()))
		return;
	for (size_t i = 0; i < length; i++)
		key = key << 8 | head[i];
	memo->keys[slot_of(key)] = key;
	memo->values[slot_of(key)] = *decoded;
}

static const struct x86_decoded *decode_afresh(const uint8_t *code, size_t length,
					       unsigned int code_bits)
{
	static const struct x86_decoded unknown = { .cost.cycles = 1, .insn.op = VPMU_OP_ALU };
	static thread_local struct x86_decoded decoded;
	struct instruction insn;

	if (!x86_parse(code, length, code_bits, &insn))
		return &unknown;
	decoded.cost = x86_flat_cost(&insn);
	decoded.extra_loads = x86_extra_loads(&insn);
	decoded.insn = x86_dataflow(&insn);
	if (insn.head_length <= length)
		remember(code, insn.head_length, code_bits, &decoded);
	return &decoded;
}

const struct x86_decoded *x86_decode(const uint8_t *code, size_t length, unsigned int code_bits)
{
	const struct x86_decoded *known = memo ? recall(code, length, code_bits) : NULL;

	return known ? known : decode_afresh(code, length, code_bits);
}
