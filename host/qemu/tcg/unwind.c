// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "tcg/tcg.h"

#include "qemu/tcg/core-model.h"
#include "qemu/tcg/frame.h"
#include "qemu/tcg/unwind.h"
#include "qemu/tcg/visits.h"
#include "qemu/tcg/words.h"

/* A table starts at any byte. */
QEMU_BUILD_BUG_ON(__alignof__(VPMUInsnCharge) != 1);

static __thread VPMUInsnCharge draft[TCG_MAX_INSNS];

VPMUInsnCharge *unwind_begin_table(void)
{
	return memset(draft, 0, sizeof(draft));
}

void unwind_add_charges(const VPMUInsnCharge *insns, int count, uint64_t *words)
{
	for (int i = 0; i < count; i++) {
		words[WORD_MAIN] += main_charge(insns[i]);
		words[WORD_MEMORY] += memory_charge(insns[i]);
	}
}

static bool counts(const TranslationBlock *tb)
{
	return tb_cflags(tb) & instrumentation_for_mode(tb->vpmu_mode);
}

static bool has_frame(const CPUState *cpu, const TranslationBlock *tb)
{
	return cpu->vpmu->core && (tb_cflags(tb) & INSTRUMENT_MODELS);
}

uint8_t *tcg_vpmu_store_unwind_table(TranslationBlock *tb, uint8_t *at, const uint8_t *limit)
{
	ptrdiff_t size = counts(tb) ? tb->icount * (ptrdiff_t)sizeof(*draft) : 0;
	bool timed = has_frame(current_cpu, tb);
	uint8_t *end = timed ? QEMU_ALIGN_PTR_UP(at + size, VPMU_BLOCK_ALIGNMENT) : at + size;

	if (end > limit)
		return NULL;
	tb->vpmu_unwind_table = memcpy(end - size, draft, size);
	return timed ? frame_store_block(end, limit) : end;
}

void tcg_vpmu_unwind(CPUState *cpu, const TranslationBlock *tb, int insns_left)
{
	uint64_t unretired[WORDS] = { 0 };

	if (counts(tb))
		unwind_add_charges(tb->vpmu_unwind_table + tb->icount - insns_left, insns_left,
				   unretired);
	for (int word = 0; word < WORDS; word++)
		*word_of(cpu, tb->vpmu_mode, word) -= unretired[word];
	if (tb_cflags(tb) & INSTRUMENT_VISITS)
		visits_cut(cpu, tb->icount, tb->icount - insns_left);
	if (has_frame(cpu, tb))
		core_model_unwind(cpu, tb->vpmu_unwind_table + tb->icount, tb->icount - insns_left);
	/* What a faulting instruction logged may have passed a deadline. */
	if (tb_cflags(tb) & INSTRUMENT_EACH_INSN)
		tcg_vpmu_replan(cpu);
}
