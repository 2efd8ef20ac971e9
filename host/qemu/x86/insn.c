// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "tcg/tcg-op.h"

#include "arch/x86/decode/decode.h"
#include "qemu/tcg/instrumentation.h"
#include "qemu/x86/insn.h"

static TCGv_i64 gen_direction(void)
{
	TCGv_i64 direction = tcg_temp_new_i64();

	tcg_gen_ld32s_i64(direction, tcg_env, offsetof(CPUX86State, df));
	return direction;
}

void x86_vpmu_note_insn(VPMUBlock *block, uint8_t *bytes, size_t length)
{
	uint32_t flags = block->db->tb->flags;
	unsigned int code_bits = flags & HF_CS64_MASK ? 64 : flags & HF_CS32_MASK ? 32 : 16;
	const struct x86_decoded *decoded = x86_decode(bytes, length, code_bits);

	block->shape.pushes = code_bits / 8;
	block->shape.by_slot =
		decoded->insn.load.size && !decoded->insn.load.base && !decoded->insn.load.index;
	tcg_vpmu_note_insn(block, block->db->pc_next, length, &decoded->cost);
	if (block->instrumentation & INSTRUMENT_MEMORY)
		tcg_vpmu_note_extra_loads(block, decoded->extra_loads);
	if (tcg_vpmu_is_timed(block))
		tcg_vpmu_describe_insn(block, &decoded->insn,
				       decoded->cost.flow == VPMU_FLOW_REPEAT ? gen_direction() :
										NULL);
	/* Left in the next one's gaps, they would keep the decoder from recognising it. */
	memset(bytes, 0, length);
}
