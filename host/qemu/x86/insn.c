// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"

#include "qemu/tcg/instrumentation.h"
#include "qemu/x86/insn.h"

#include <vpmu/cost.h>

void x86_vpmu_note_insn(VPMUBlock *block, const uint8_t *bytes, size_t length, bool code64)
{
	struct vpmu_cost cost = vpmu_x86_cost(bytes, length, code64);

	tcg_vpmu_note_insn(block, block->db->pc_next, length, &cost);
	/* This decodes it again, so only while somebody counts loads. */
	if (block->instrumentation & INSTRUMENT_MEMORY)
		tcg_vpmu_note_extra_loads(block, vpmu_x86_extra_loads(bytes, length, code64));
}
