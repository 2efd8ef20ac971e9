// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Linux logs the code that a process dies of only if it can read the bytes on both sides, which
 * near the edge of a page it often cannot. There QEMU logs it, so that vpmu can name it.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "qemu/error-report.h"

#include "qemu/messages.h"
#include "qemu/x86/illegal.h"
#include "qemu/x86/memory.h"

#define LINUX_READS_BEFORE 42
#define LINUX_READS_AFTER 22
#define LONGEST_INSTRUCTION 15
/* A guest can go on without end. */
#define MAX_LINES 64

void x86_log_illegal_insn(X86CPU *cpu)
{
	static unsigned int lines;
	CPUX86State *env = &cpu->env;
	uint64_t address = env->segs[R_CS].base + env->eip, offset = address & ~TARGET_PAGE_MASK;
	g_autoptr(GString) code = NULL;
	uint8_t byte;

	if (CPU(cpu)->exception_index != EXCP06_ILLOP || (env->hflags & HF_CPL_MASK) != 3 ||
	    (offset >= LINUX_READS_BEFORE && offset + LINUX_READS_AFTER <= TARGET_PAGE_SIZE) ||
	    qatomic_read(&lines) >= MAX_LINES)
		return;
	code = g_string_new(NULL);
	for (int i = 0;
	     i < LONGEST_INSTRUCTION && x86_linear_access(CPU(cpu), address + i, &byte, 1, false);
	     i++)
		g_string_append_printf(code, " %02x", byte);
	/* Those who catch UD2 do so on purpose, and often. */
	if (g_str_has_prefix(code->str, " 0f 0b"))
		return;
	qatomic_inc(&lines);
	warn_report(ILLEGAL_AT "%" PRIx64 ":%s", (uint64_t)env->eip, code->str);
}
