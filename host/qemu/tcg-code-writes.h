/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps a vCPU's translation from outliving code that another vCPU writes at the same time. */
#ifndef VPMU_TCG_CODE_WRITES_H
#define VPMU_TCG_CODE_WRITES_H

#include "exec/translation-block.h"

/* With the page locked, and before any of its code is read. @page may be -1, for none. */
void tcg_vpmu_will_translate(tb_page_addr_t page);

/* With @cpu's TLB locked, on any thread: one of its entries has just been write-protected. */
void tcg_vpmu_lost_fast_stores(CPUState *cpu);

/*
 * After a store and a full barrier: whether any vCPU has begun to translate since this thread last
 * asked. If so, pass on each piece of RAM that the store has changed.
 */
bool tcg_vpmu_translated_meanwhile(void);
void tcg_vpmu_drop_stale_code(void *host, size_t size);

#endif
