/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A block is charged in full at its head, so one that ends early must give some of that back. Its
 * unwind table says how much each instruction was charged.
 *
 * The table lies in the code buffer, behind the block's code. It therefore lasts exactly as long as
 * the block does, whether that is flushed or is discarded before its first use.
 */
#ifndef VPMU_QEMU_TCG_UNWIND_H
#define VPMU_QEMU_TCG_UNWIND_H

#include "exec/translation-block.h"

/*
 * Clears and returns this thread's draft of a table, for a translation that starts or starts again.
 * It has an entry for each instruction that a block can have.
 */
struct VPMUInsnCharge *unwind_begin_table(void);

/* Adds the charges of @count instructions to @words, which is a mode's pair. */
void unwind_add_charges(const struct VPMUInsnCharge *insns, int count, uint64_t *words);

/*
 * Copies the draft to @at, if @tb counts, and after it what the model of a core needs. Returns the
 * end, or NULL if that would pass @limit.
 */
uint8_t *tcg_vpmu_store_unwind_table(TranslationBlock *tb, uint8_t *at, const uint8_t *limit);

/* Takes back the charge for the last @insns_left instructions of @tb, which did not retire. */
void tcg_vpmu_unwind(CPUState *cpu, const TranslationBlock *tb, int insns_left);

#endif
