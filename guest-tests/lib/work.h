/* SPDX-License-Identifier: MIT */
/* The kinds of work that events count. An event is a set of them. For C and assembly. */
#ifndef LIB_WORK_H
#define LIB_WORK_H

/* A retired instruction is exactly one of these. */
#define PLAIN 0x1
#define TAKEN 0x2 /* conditional */
#define NOT_TAKEN 0x4
#define JUMP 0x8
#define JUMP_INDIRECT 0x10
#define CALL 0x20
#define CALL_INDIRECT 0x40
#define RETURN 0x80
#define FAR 0x100

#define CYCLES 0x200
#define REFERENCE_CYCLES 0x400
#define LOAD 0x800 /* besides PLAIN */

#define CONDITIONAL (TAKEN | NOT_TAKEN)
#define CALLS (CALL | CALL_INDIRECT)
#define INDIRECT (JUMP_INDIRECT | CALL_INDIRECT)
#define NEAR_TAKEN (TAKEN | JUMP | JUMP_INDIRECT | CALLS | RETURN)
#define BRANCHES (NEAR_TAKEN | NOT_TAKEN | FAR)
#define INSTRUCTIONS (PLAIN | BRANCHES)

#endif
