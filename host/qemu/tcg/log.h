/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Emits the code with which a block logs for the models, in two logs or a frame. */
#ifndef VPMU_QEMU_TCG_LOG_H
#define VPMU_QEMU_TCG_LOG_H

#include "qemu/tcg/block.h"

struct VPMUCounting;
struct vpmu_cost;

void log_init_globals(void);

/* These two need one of INSTRUMENT_LOGS. */
void log_begin_block(VPMUBlock *block, const struct VPMUCounting *c);
void log_begin_insn(VPMUBlock *block, vaddr pc, size_t length, const struct vpmu_cost *cost);

/* @kind is an enum vpmu_event. */
void log_branch(VPMUBlock *block, int kind);

/* After each iteration of a repeated instruction. */
void log_iteration(VPMUBlock *block);

/* On each way out of the block, after whatever may be logged. */
void log_before_exit(VPMUBlock *block);

/* Emits what must come before the first instruction. */
void log_enter_block(const VPMUBlock *block);

#endif
