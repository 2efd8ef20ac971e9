/* SPDX-License-Identifier: MIT */
/*
 * An instruction as a decoder describes it to the timing model. Like all headers in this folder, it
 * is not installed, and may change in any release.
 */
#ifndef VPMU_PRIVATE_INSN_H
#define VPMU_PRIVATE_INSN_H

#include <stdbool.h>
#include <stdint.h>

/* What it does besides loading and storing. A core's file has a cost for each from MOVE on. */
enum vpmu_op {
	VPMU_OP_NONE, /* a plain load or store, a NOP, or an idiom that clears a register */
	VPMU_OP_PREFETCH, /* nothing waits for its load */
	VPMU_OP_BRANCH, /* a near one */

	VPMU_OP_MOVE,
	VPMU_OP_ALU,
	VPMU_OP_INCREMENT,
	VPMU_OP_SHIFT,
	VPMU_OP_SCALE,
	VPMU_OP_ADDRESS,
	VPMU_OP_SELECT,
	VPMU_OP_DOUBLE_SELECT,
	VPMU_OP_BIT_COUNT,
	VPMU_OP_BIT_SCAN,
	VPMU_OP_DEPOSIT,
	VPMU_OP_DOUBLE_SHIFT,
	VPMU_OP_MULTIPLY,
	VPMU_OP_WIDE_MULTIPLY,
	VPMU_OP_DIVIDE_32,
	VPMU_OP_DIVIDE_64,
	VPMU_OP_CRC,

	VPMU_OP_VECTOR_MOVE,
	VPMU_OP_VECTOR,
	VPMU_OP_VECTOR_SHIFT,
	VPMU_OP_SHUFFLE,
	VPMU_OP_PERMUTE,
	VPMU_OP_VECTOR_MULTIPLY,
	VPMU_OP_FLOAT_ADD,
	VPMU_OP_FLOAT_MULTIPLY,
	VPMU_OP_MULTIPLY_ADD,
	VPMU_OP_SINGLE_DIVIDE,
	VPMU_OP_DOUBLE_DIVIDE,
	VPMU_OP_SINGLE_ROOT,
	VPMU_OP_DOUBLE_ROOT,
	VPMU_OP_CONVERT,
	VPMU_OP_TRANSFER,
	VPMU_OP_AES,
	VPMU_OP_CARRYLESS,
	VPMU_OP_SHA,
	VPMU_OP_TEXT_COMPARE,
	VPMU_OP_GATHER,

	VPMU_OP_ATOMIC,
	VPMU_OP_FENCE,
	VPMU_OP_LOAD_FENCE,
	VPMU_OP_PAUSE,
	VPMU_OP_READ_CLOCK,
	VPMU_OP_MICROCODED,
	VPMU_OP_FAR_BRANCH,
	VPMU_OP_SYSTEM,
	VPMU_OP_STRING_COPY,
	VPMU_OP_STRING_SCAN,
	VPMU_OPS
};

/* A decoder numbers the registers as it likes, from 1 up to below this. 0 stands for none. */
#define VPMU_REGISTERS 64

struct vpmu_operand {
	uint8_t size; /* in bytes, or in those of one element if it repeats; 0 if there is none */
	uint8_t base, index; /* the registers that make its address */
	bool is_scaled; /* its index is multiplied */
	bool extends_sign; /* it is a plain load that does so */
	bool is_vector; /* its data goes to or from a vector or floating-point register */
	bool may_rename; /* a core that renames memory can follow such an operand */
};

/* Cores differ in which instructions they join with a conditional branch that comes next. */
enum vpmu_fusion {
	VPMU_FUSES_NEVER,
	VPMU_FUSES_AS_COMPARISON,
	VPMU_FUSES_AS_ARITHMETIC,
};

/*
 * The data flows from the load and the sources, through the op, to the results and the store. With
 * a load, only two sources count. A call's store, a return's load, and the stack pointer's steps in
 * a push or pop are no part of that flow.
 */
struct vpmu_insn {
	uint8_t op; /* an enum vpmu_op */
	uint8_t fusion; /* an enum vpmu_fusion */
	uint8_t sources[3], results[2];
	struct vpmu_operand load, store;
};

#endif
