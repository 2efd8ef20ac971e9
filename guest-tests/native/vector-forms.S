/* SPDX-License-Identifier: MIT */
/*
 * The instructions that vectors.c tries. Each is a function of a struct registers in RDI and a
 * memory operand in RSI. Left out are those that CPUs round differently: RCP, RSQRT and DPP.
 */
#include <sys/syscall.h>

	.set RAX, 96
	.set MXCSR, 104
	.set FLAGS, 112

	.section .data.rel.ro
	.globl forms, forms_end
forms:

/* A struct form: its text, its function, and the size of its operand in memory. */
.macro form size, text:vararg
	.section .rodata
1:	.asciz "\text"
	.text
2:	call load
	\text
	jmp store
	.section .data.rel.ro
	.quad 1b, 2b, \size
.endm

/* With the last source in a register, and in memory. */
.macro both size, width, name, immediate, rest:vararg
	form 0, \name \immediate %\width\()mm2, \rest
	form \size, \name \immediate (%rsi), \rest
.endm

.macro scalar size, name, immediate
	both \size, x, \name, "\immediate", %xmm0
	both \size, x, v\name, "\immediate", %xmm1, %xmm0
.endm

.macro vex_binary name, immediate
	both 16, x, \name, "\immediate", %xmm1, %xmm0
	both 32, y, \name, "\immediate", %ymm1, %ymm0
.endm

.macro binary name, immediate
	both 16, x, \name, "\immediate", %xmm0
	vex_binary v\name, "\immediate"
.endm

.macro unary name, immediate
	both 16, x, \name, "\immediate", %xmm0
	both 16, x, v\name, "\immediate", %xmm0
	both 32, y, v\name, "\immediate", %ymm0
.endm

.irp op, add, sub, mul, div, min, max, cmpeq, cmplt, cmple, cmpunord, cmpneq, cmpnlt, cmpord
	scalar 4, \op\()ss
	scalar 8, \op\()sd
	binary \op\()ps
	binary \op\()pd
.endr
.irp op, eq_uq, nge, false, neq_oq, ge, true, eq_os, lt_oq, unord_s, ngt_uq, true_us
	both 8, x, vcmp\op\()sd, , %xmm1, %xmm0
	both 32, y, vcmp\op\()ps, , %ymm1, %ymm0
.endr
.irp op, haddps, haddpd, hsubps, hsubpd, addsubps, addsubpd
	binary \op
.endr
	scalar 4, sqrtss
	scalar 8, sqrtsd
	scalar 4, cvtss2sd
	scalar 8, cvtsd2ss
.irp op, sqrtps, sqrtpd, cvtdq2ps, cvtps2dq, cvttps2dq
	unary \op
.endr
.irp mode, 0, 1, 2, 3, 4, 9, 12
	scalar 4, roundss, "$\mode,"
	scalar 8, roundsd, "$\mode,"
	unary roundps, "$\mode,"
	unary roundpd, "$\mode,"
.endr
.irp v, , v
	both 4, x, \v\()comiss, , %xmm0
	both 4, x, \v\()ucomiss, , %xmm0
	both 8, x, \v\()comisd, , %xmm0
	both 8, x, \v\()ucomisd, , %xmm0
	both 8, x, \v\()cvtps2pd, , %xmm0
	form 0, \v\()cvtdq2pd %xmm2, %xmm0
	form 8, \v\()cvtdq2pd (%rsi), %xmm0
.endr
.irp op, cvt, cvtt, vcvt, vcvtt
	both 4, x, \op\()ss2si, , %eax
	both 4, x, \op\()ss2si, , %rax
	both 8, x, \op\()sd2si, , %eax
	both 8, x, \op\()sd2si, , %rax
.endr
	both 16, x, vcvtps2pd, , %ymm0
	both 16, x, vcvtdq2pd, , %ymm0
.irp op, cvtpd2ps, cvtpd2dq, cvttpd2dq
	both 16, x, \op, , %xmm0
	both 16, x, v\op\()x, , %xmm0
	both 32, y, v\op\()y, , %xmm0
.endr
.irp op, cvtsi2ss, cvtsi2sd
	form 0, \op %eax, %xmm0
	form 0, v\op %rax, %xmm1, %xmm0
	form 4, v\op\()l (%rsi), %xmm1, %xmm0
	form 8, \op\()q (%rsi), %xmm0
.endr

.macro fused op, order
	both 4, x, \op\order\()ss, , %xmm1, %xmm0
	both 8, x, \op\order\()sd, , %xmm1, %xmm0
.endm
.macro fused_packed op, order
	vex_binary \op\order\()ps
	vex_binary \op\order\()pd
.endm
.irp order, 132, 213, 231
.irp op, vfmadd, vfmsub, vfnmadd, vfnmsub
	fused \op, \order
	fused_packed \op, \order
.endr
	fused_packed vfmaddsub, \order
	fused_packed vfmsubadd, \order
.endr

/* Flags outlive a result, a branch, a call of the emulator's C code, and a system call. */
.macro dead_integer
	cvttsd2si %xmm2, %eax
	xor %eax, %eax
.endm
.macro dead_comparison
	comiss %xmm2, %xmm0
	cmp %eax, %eax
.endm
.macro around between:vararg
	mulsd %xmm2, %xmm0
	mov $SYS_getpid, %eax
	\between
3:	divsd (%rsi), %xmm0
	addss %xmm1, %xmm0
	mov $0, %eax
.endm
	form 0, dead_integer
	form 0, dead_comparison
	form 8, around jmp 3f
	form 8, around rdtsc
	form 8, around syscall

/* Those that only move and combine integers. */
.irp op, unpcklps, unpckhps, unpcklpd, unpckhpd, punpcklbw, punpcklwd, punpckldq, punpcklqdq
	binary \op
.endr
.irp op, punpckhbw, punpckhwd, punpckhdq, punpckhqdq, packsswb, packuswb, packssdw, packusdw
	binary \op
.endr
.irp op, pavgb, pavgw, pmulhuw, pmulhw, pmuludq, pmuldq, pmaddwd, psadbw, pshufb, pmaddubsw, pmulhrsw
	binary \op
.endr
.irp op, vpsllvd, vpsllvq, vpsrlvd, vpsrlvq
	vex_binary \op
.endr
.irp choice, 0x05, 0x1b, 0xb2
.irp op, shufps, shufpd, palignr, blendps, blendpd, pblendw
	binary \op, "$\choice,"
.endr
	vex_binary vpblendd, "$\choice,"
.irp op, pshufd, pshufhw, pshuflw
	unary \op, "$\choice,"
.endr
	both 32, y, vperm2i128, "$\choice,", %ymm1, %ymm0
	both 32, y, vperm2f128, "$\choice,", %ymm1, %ymm0
.endr
	both 32, y, vpermd, , %ymm1, %ymm0
	both 32, y, vpermps, , %ymm1, %ymm0
	unary ptest
	unary movups
.irp op, pmovmskb, movmskps, movmskpd
	form 0, \op %xmm2, %eax
	form 0, v\op %ymm2, %eax
.endr
.irp v, , v
	form 4, \v\()movss (%rsi), %xmm0
	form 8, \v\()movsd (%rsi), %xmm0
	form 4, \v\()movd (%rsi), %xmm0
	form 0, \v\()movd %eax, %xmm0
	form 0, \v\()movq %rax, %xmm0
	both 8, x, \v\()movq, , %xmm0
.endr
forms_end:

	.text
load:
	vmovups (%rdi), %ymm0
	vmovups 32(%rdi), %ymm1
	vmovups 64(%rdi), %ymm2
	mov RAX(%rdi), %rax
	ldmxcsr MXCSR(%rdi)
	cmp %rax, %rax
	ret

store:
	stmxcsr MXCSR(%rdi)
	vmovups %ymm0, (%rdi)
	mov %rax, RAX(%rdi)
	pushf
	pop FLAGS(%rdi)
	ldmxcsr default_mxcsr(%rip)
	vzeroupper
	ret

	.section .rodata
default_mxcsr:
	.long 0x1f80

	.section .note.GNU-stack, "", @progbits
