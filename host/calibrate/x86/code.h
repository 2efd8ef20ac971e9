/* SPDX-License-Identifier: MIT */
/*
 * Builds a kernel: a function with one loop. In it r15 counts the iterations down, and r14 points
 * to the data. It may change every other register but rsp.
 */
#ifndef CALIBRATE_X86_CODE_H
#define CALIBRATE_X86_CODE_H

#include "calibrate/bench.h"

/* Independent chains of instructions, enough to fill the ports of any core. */
#define LANES 12

/* The conditions have their encodings. */
enum jump {
	IF_CARRY = 2,
	IF_ZERO = 4,
	IF_NOT_ZERO = 5,
	ALWAYS = 16,
	CALL
};

struct code {
	GByteArray *bytes;
	size_t loop;
};

struct code code_begin(void);
/* The zero flag is clear at the top of each iteration. */
void code_begin_loop(struct code *code);
void code_end_loop(struct code *code);
/* The bytes of NOPs that it would begin with, at this place in a line. */
size_t code_padding_before_loop_end(size_t place);
/* Subroutines may follow. */
void code_return(struct code *code);
/* Frees the code, and returns as bench_map_code() does. */
kernel_fn *code_install(struct code *code, struct bench *bench);
/* Ends the loop, returns and installs. */
kernel_fn *code_finish(struct code *code, struct bench *bench);

size_t code_here(const struct code *code);
/* See assembler.h for the syntax. */
void emit(struct code *code, const char *format, ...) G_GNUC_PRINTF(2, 3);
/*
 * Emits @text for each of the first @lanes lanes. $r, $e, $x and $y stand for the lane's register
 * of 64, 32, 128 and 256 bits, and $i for its number. No lane has rbx, xmm0, or xmm13 to xmm15.
 */
void emit_lanes(struct code *code, const char *text, unsigned int lanes);
/* Copies all since @start, so that it is there @times in all. */
void code_repeat(struct code *code, size_t start, unsigned int times);
/* Pads with long NOPs. */
void code_align(struct code *code, size_t boundary);

/* @target is a place in the code, which may lie ahead. */
void emit_jump(struct code *code, enum jump jump, size_t target);
/* Jumps over padding, to the next multiple of @boundary. */
void emit_hop(struct code *code, enum jump jump, size_t boundary);
/* Jumps over so many bytes, fewer than 128, which never run. */
void emit_skip(struct code *code, enum jump jump, size_t size);

#endif
