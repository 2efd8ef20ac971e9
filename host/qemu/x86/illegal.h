/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef VPMU_QEMU_X86_ILLEGAL_H
#define VPMU_QEMU_X86_ILLEGAL_H

/* Under TCG, before any interrupt or exception. */
void x86_log_illegal_insn(X86CPU *cpu);

#endif
