/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where the packed words are. If the host has a register for it, the main word of the mode that ran
 * last is held there while translated code runs, and in neg.vpmu_held_word at other times.
 */
#ifndef VPMU_QEMU_TCG_WORDS_H
#define VPMU_QEMU_TCG_WORDS_H

#include "qemu/tcg/block.h"
#include "qemu/tcg/state.h"

static inline uint64_t *word_of(CPUState *cpu, unsigned int mode, unsigned int word)
{
	if (word == WORD_MAIN && mode == cpu->vpmu->held_mode)
		return &cpu->neg.vpmu_held_word;
	return &cpu->neg.vpmu_words[mode][word];
}

static inline uint64_t read_word(const CPUState *cpu, unsigned int mode, unsigned int word)
{
	return qatomic_read(word_of((CPUState *)cpu, mode, word));
}

/* Once, before the target takes the host's registers for its own. */
void words_init_globals(const CPUState *cpu);

/* Before a block of @mode runs, unless it follows another of that mode. */
void words_hold(CPUState *cpu, unsigned int mode);

/* Takes back what @tb charged before it turned away at its entry. */
void words_refund(CPUState *cpu, const TranslationBlock *tb);

/* These emit code for the words of a block's mode. The first returns a copy. */
TCGv_i64 gen_word(const VPMUBlock *block, int word);
void gen_set_word(const VPMUBlock *block, int word, TCGv_i64 value);

/* A block's charge, before and after the test of the sum that the first returns. */
TCGv_i64 gen_begin_charge(const VPMUBlock *block, int word, uint64_t charge);
void gen_end_charge(const VPMUBlock *block, int word, TCGv_i64 sum);

#endif
