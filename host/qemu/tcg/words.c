// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "hw/boards.h"
#include "tcg/tcg-op.h"

#include "qemu/tcg/words.h"

QEMU_BUILD_BUG_ON(sizeof_field(CPUState, neg.vpmu_words) != sizeof(uint64_t[MODES][WORDS]));

/* NULL if all words stay in memory. */
static TCGv_i64 held_word;

void words_init_globals(const CPUState *cpu)
{
	TCGv_i64 global;

	/* The threads of a core read each other's words as they run. */
	if (!cpu->vpmu || !cpu->vpmu->target->pins_registers || current_machine->smp.threads > 1)
		return;
	global = tcg_global_mem_new_i64(tcg_env, CPU_OFFSET(neg.vpmu_held_word), "vpmu_word");
	tcg_global_pin_i64(global);
	if (tcgv_i64_temp(global)->pinned)
		held_word = global;
}

void words_hold(CPUState *cpu, unsigned int mode)
{
	VPMUCounting *c = cpu->vpmu;

	if (!held_word || mode == c->held_mode)
		return;
	if (c->held_mode != NO_MODE)
		cpu->neg.vpmu_words[c->held_mode][WORD_MAIN] = cpu->neg.vpmu_held_word;
	cpu->neg.vpmu_held_word = cpu->neg.vpmu_words[mode][WORD_MAIN];
	c->held_mode = mode;
}

static bool is_held(int word)
{
	return word == WORD_MAIN && held_word;
}

/* A visit's amounts are measured after its block's test, and must be without its charge. */
static bool charges_in_place(const TranslationBlock *tb, int word)
{
	return is_held(word) && !(tb_cflags(tb) & INSTRUMENT_AMOUNTS);
}

void words_refund(CPUState *cpu, const TranslationBlock *tb)
{
	if (charges_in_place(tb, WORD_MAIN))
		cpu->neg.vpmu_held_word -= tb->vpmu_charges[WORD_MAIN];
}

static ptrdiff_t word_offset(const VPMUBlock *block, int word)
{
	return CPU_OFFSET(neg.vpmu_words) +
	       (block->db->tb->vpmu_mode * WORDS + word) * (ptrdiff_t)sizeof(uint64_t);
}

TCGv_i64 gen_word(const VPMUBlock *block, int word)
{
	TCGv_i64 value = tcg_temp_new_i64();

	if (is_held(word))
		tcg_gen_mov_i64(value, held_word);
	else
		tcg_gen_ld_i64(value, tcg_env, word_offset(block, word));
	return value;
}

void gen_set_word(const VPMUBlock *block, int word, TCGv_i64 value)
{
	if (is_held(word))
		tcg_gen_mov_i64(held_word, value);
	else
		tcg_gen_st_i64(value, tcg_env, word_offset(block, word));
}

/* In place is faster, since a refund is rare. Otherwise the word changes only after the test. */
TCGv_i64 gen_begin_charge(const VPMUBlock *block, int word, uint64_t charge)
{
	TCGv_i64 sum = charges_in_place(block->db->tb, word) ? held_word : gen_word(block, word);

	tcg_gen_addi_i64(sum, sum, (int64_t)charge);
	return sum;
}

void gen_end_charge(const VPMUBlock *block, int word, TCGv_i64 sum)
{
	if (!charges_in_place(block->db->tb, word))
		gen_set_word(block, word, sum);
}
