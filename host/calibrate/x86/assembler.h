/* SPDX-License-Identifier: MIT */
/* Encodes instructions from text, so that generated code can be read as assembly language. */
#ifndef CALIBRATE_X86_ASSEMBLER_H
#define CALIBRATE_X86_ASSEMBLER_H

#include <glib.h>

/*
 * Appends instructions in Intel's syntax, with semicolons between them. An operand is a register, a
 * number or [A+B*C+...], whose size follows from the other operands. The text is the program's own,
 * so a mistake in it aborts.
 */
void assemble(GByteArray *bytes, const char *text);

#endif
