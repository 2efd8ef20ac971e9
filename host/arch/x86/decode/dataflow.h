/* SPDX-License-Identifier: MIT */
/* The registers and the memory that an instruction waits for, and those that wait for it. */
#ifndef VPMU_ARCH_X86_DECODE_DATAFLOW_H
#define VPMU_ARCH_X86_DECODE_DATAFLOW_H

#include <vpmu/private/insn.h>

#include "arch/x86/decode/instruction.h"

/* General and vector registers are in the order of their encodings. */
enum x86_register {
	X86_NO_REGISTER,
	X86_GENERAL,
	X86_FLAGS = X86_GENERAL + 16,
	X86_OVERFLOW, /* OF as ADOX leaves it */
	X86_VECTOR,
	X86_X87_TOP = X86_VECTOR + 16,
	X86_X87_REST, /* all of the stack below its top */
	X86_MMX,
	X86_REGISTERS = X86_MMX + 8,
};

struct vpmu_insn x86_dataflow(const struct instruction *insn);

#endif
