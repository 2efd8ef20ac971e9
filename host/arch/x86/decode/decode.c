// SPDX-License-Identifier: MIT
/* Zydis is slow beside QEMU's translator, so each thread remembers what it has decoded. */
#include "arch/x86/decode/decode.h"

#include <stdlib.h>
#include <string.h>
#include <threads.h>

#include "arch/x86/decode/cost.h"
#include "arch/x86/decode/dataflow.h"

#define MEMO_BITS 12

/* The instruction's bytes from the lowest up, and in the top byte its length and its mode. */
struct key {
	uint64_t low, high;
};

struct entry {
	struct key key;
	struct x86_decoded decoded;
};

/* Most of QEMU's threads never translate, so the memo is allocated on first use. */
static thread_local struct entry *memo;
static tss_t memo_owner;
static bool has_memo_owner;

static void free_memo(void *entries)
{
	free(entries);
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
	memo = calloc(1 << MEMO_BITS, sizeof(*memo));
	if (memo && tss_set(memo_owner, memo) != thrd_success)
		free_memo(memo);
	return memo;
}

/* Takes only the first @used bytes. No key is 0, as those of empty entries are. */
static struct key key_of(const uint8_t *code, size_t used, size_t length, unsigned int code_bits)
{
	struct key key = { .high = (uint64_t)(code_bits | length) << 56 };

	for (size_t i = 0; i < used && i < 8; i++)
		key.low |= (uint64_t)code[i] << 8 * i;
	for (size_t i = 8; i < used; i++)
		key.high |= (uint64_t)code[i] << 8 * (i - 8);
	return key;
}

static struct entry *entry_for(struct key key)
{
	const uint64_t golden_ratio = 0x9e3779b97f4a7c15;

	return &memo[(key.low ^ key.high ^ key.high >> 23) * golden_ratio >> (64 - MEMO_BITS)];
}

static void describe(const uint8_t *code, size_t length, unsigned int code_bits,
		     struct x86_decoded *decoded)
{
	struct instruction insn;

	*decoded = (struct x86_decoded){ .cost.cycles = 1, .insn.op = VPMU_OP_ALU };
	if (!x86_parse(code, length, code_bits, &insn))
		return;
	decoded->cost = x86_flat_cost(&insn);
	decoded->extra_loads = x86_extra_loads(&insn);
	decoded->insn = x86_dataflow(&insn);
}

const struct x86_decoded *x86_decode(const uint8_t *code, size_t length, unsigned int code_bits)
{
	static thread_local struct x86_decoded unremembered;
	struct entry *entry;
	struct key key;

	if (length > ZYDIS_MAX_INSTRUCTION_LENGTH)
		length = ZYDIS_MAX_INSTRUCTION_LENGTH;
	if (!memo && !create_memo()) {
		describe(code, length, code_bits, &unremembered);
		return &unremembered;
	}
	key = key_of(code, length, length, code_bits);
	entry = entry_for(key);
	if (entry->key.low != key.low || entry->key.high != key.high) {
		entry->key = key;
		describe(code, length, code_bits, &entry->decoded);
	}
	return &entry->decoded;
}
