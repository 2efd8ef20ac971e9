/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs the model of a core over the log of frames. */
#ifndef VPMU_QEMU_TCG_CORE_MODEL_H
#define VPMU_QEMU_TCG_CORE_MODEL_H

#include "qemu/tcg/model-kind.h"

extern const VPMUModelKind core_model;

/* The running block, which was compiled to @block, ends after this many instructions. */
void core_model_unwind(CPUState *cpu, const void *block, unsigned int insns);

/* QEMU's TLB has been filled for an address, which lies in a page of that size. */
void tcg_vpmu_note_page(CPUState *cpu, vaddr address, uint64_t size);

/* The cycles of all modes, as far as the log has been read. */
uint64_t core_model_now(const CPUState *cpu);

/* Has the model give reasons for as much of its time as the monitor needs. */
void core_model_explain(const VPMUCounting *c);

/* As vpmu_timing_reasons() and vpmu_timing_culprit(). The second needs a model that runs. */
const uint64_t *core_model_reasons(const VPMUCounting *c);
struct vpmu_culprit core_model_culprit(const VPMUCounting *c, uint32_t random);

#endif
