/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The modes that a vCPU counts in, and what its blocks are translated to count. */
#ifndef VPMU_QEMU_TCG_INSTRUMENTATION_H
#define VPMU_QEMU_TCG_INSTRUMENTATION_H

#include "exec/translation-block.h"

/* A mode's number is made of these bits. */
#define MODE_USER 1
#define MODE_NESTED 2
#define MODES 4
/* Added to a mode's number, for that mode on the core's other threads. */
#define MODE_SIBLING MODES
#define SIBLING_MODES MODE_NESTED /* the CPUs that count for a whole core do not nest */

/* These are part of a block's cflags, so translations with different sets of them coexist. */
#define INSTRUMENT_BIT(n) (1u << (CF_VPMU_SHIFT + (n)))
#define INSTRUMENT_USER INSTRUMENT_BIT(0)
#define INSTRUMENT_KERNEL INSTRUMENT_BIT(1)
#define INSTRUMENT_BRANCH_KINDS INSTRUMENT_BIT(2)
#define INSTRUMENT_MEMORY INSTRUMENT_BIT(3)
#define INSTRUMENT_FLOAT INSTRUMENT_BIT(4)
#define INSTRUMENT_CACHES INSTRUMENT_BIT(5) /* references are logged */
#define INSTRUMENT_PREDICTOR INSTRUMENT_BIT(6) /* and branches */
#define INSTRUMENT_EACH_INSN INSTRUMENT_BIT(7) /* the models read the logs after each */
#define INSTRUMENT_PRECISE INSTRUMENT_BIT(8) /* running_ip is kept */
#define INSTRUMENT_VISITS INSTRUMENT_BIT(9) /* each block logs that it runs */
#define INSTRUMENT_AMOUNTS INSTRUMENT_BIT(10) /* and has one instruction, whose events are kept */
#define INSTRUMENT_BITS 11
#define INSTRUMENT_UNPACKED (INSTRUMENT_BRANCH_KINDS | INSTRUMENT_MEMORY | INSTRUMENT_FLOAT)
#define INSTRUMENT_MODELS (INSTRUMENT_CACHES | INSTRUMENT_PREDICTOR)
#define INSTRUMENT_LOGS (INSTRUMENT_MODELS | INSTRUMENT_PRECISE)

static inline uint32_t instrumentation_for_mode(unsigned int mode)
{
	return mode & MODE_USER ? INSTRUMENT_USER : INSTRUMENT_KERNEL;
}

#endif
