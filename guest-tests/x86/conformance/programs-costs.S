/* SPDX-License-Identifier: MIT */
/* A program for each class of the cost model, with the neighbours that do not belong to it. */
#include "program.inc"

#define DELAY_PORT 0x80
#define XSAVE_AREA (SCRATCH + 0x100000) /* XRSTOR faults on what other tests leave at DATA */

.irp ring, 0, 3

program "cheap instructions", \ring
	op nop
	op xchg %rax, %rbx
	op nopl 8(%rax, %rax)
	op notl DATA
	op negl DATA
	op testl $1, DATA
	op xadd %eax, DATA
	op cmpxchg %ecx, DATA
	op cmovz %eax, %ebx
	op mulps %xmm0, %xmm1
	op rsqrtps %xmm0, %xmm1
	op clflush DATA
	op stmxcsr DATA
	op mov $DATA, %edi
	op stosb
end_program

program "multiplication", \ring
	costs COST_MULTIPLY, mul %bl
	costs COST_MULTIPLY, mulq DATA
	costs COST_MULTIPLY, imul %ebx
	costs COST_MULTIPLY, imul %rbx, %rax
	costs COST_MULTIPLY, imul $3, %ebx, %eax
	costs COST_MULTIPLY, imul $1000, %ebx, %eax
end_program

program "division", \ring
	op mov $7, %ebx
	op mov $100, %eax
	costs COST_DIVIDE, div %bl
	op xor %edx, %edx
	costs COST_DIVIDE, div %rbx
	op cltd
	costs COST_DIVIDE, idiv %ebx
end_program

program "SSE division and roots", \ring
	.irp name, divss, divsd, divps, divpd, sqrtss, sqrtpd
	costs COST_FLOAT_DIVIDE, \name %xmm0, %xmm1
	.endr
end_program

program "AVX division and roots", \ring, needs=NEEDS_AVX
	costs COST_FLOAT_DIVIDE, vdivps %ymm0, %ymm1, %ymm2
	costs COST_FLOAT_DIVIDE, vdivsd %xmm8, %xmm9, %xmm10
	costs COST_FLOAT_DIVIDE, vsqrtpd %ymm0, %ymm1
	op vaddps %ymm0, %ymm1, %ymm2
end_program

program "x87 division and roots", \ring
	op fninit
	op fld1
	op fld1
	op fmul %st(1), %st
	costs COST_FLOAT_DIVIDE, fdiv %st(1), %st
	costs COST_FLOAT_DIVIDE, fdivr %st, %st(1)
	costs COST_FLOAT_DIVIDE, fdivp
	costs COST_FLOAT_DIVIDE, fdivl DATA
	costs COST_FLOAT_DIVIDE, fidivl DATA
	costs COST_FLOAT_DIVIDE, fsqrt
	op fnstsw %ax
end_program

program "x87 transcendentals", \ring
	op fninit
	.irp name, f2xm1, fyl2x, fptan, fpatan, fprem, fyl2xp1, fsincos, fsin, fcos
	costs COST_TRANSCENDENTAL, \name
	.endr
	op frndint
	op fscale
end_program

program "atomics and fences", \ring
	costs COST_ATOMIC, lock addl $1, DATA
	costs COST_ATOMIC, lock cmpxchg %ecx, DATA
	costs COST_ATOMIC, xchg %al, DATA
	costs COST_ATOMIC, xchg %rax, DATA
	costs COST_FENCE, lfence
	costs COST_FENCE, sfence
	costs COST_FENCE, mfence
end_program

program "CPUID", \ring, needs=NEEDS_NO_KVM_EMULATION
	op xor %eax, %eax
	costs COST_SYSTEM, cpuid
end_program

program "RDTSC, PAUSE and FXSAVE", \ring
	costs COST_READ_COUNTER, rdtsc
	costs COST_PAUSE, pause
	costs COST_SYSTEM, fxsave DATA
	costs COST_SYSTEM, fxrstor DATA
end_program

program "RDTSCP", \ring, needs=NEEDS_RDTSCP
	costs COST_READ_COUNTER, rdtscp
end_program

program "XSAVE", \ring, needs=NEEDS_AVX
	op mov $7, %eax
	op xor %edx, %edx
	costs COST_SYSTEM, xsave XSAVE_AREA
	costs COST_SYSTEM, xsaveopt XSAVE_AREA
	costs COST_SYSTEM, xrstor XSAVE_AREA
end_program

.endr

program "more cycles than fit in 16 bits, without a branch"
	op fninit
	.rept 700
	costs COST_TRANSCENDENTAL, fsin
	.endr
end_program

program "instructions that end a translation block"
	op sti
	op cli
	op nop
	op clts
	op invlpg DATA
	costs COST_SYSTEM, mov %cr3, %rax
	costs COST_SYSTEM, mov %rax, %cr3
end_program

program "RDPMC"
	op xor %ecx, %ecx
	costs COST_READ_COUNTER, rdpmc
end_program

program "system registers", needs=NEEDS_NO_KVM_EMULATION
	op mov $MSR_LSTAR, %ecx
	costs COST_SYSTEM, rdmsr
	costs COST_SYSTEM, wrmsr
	costs COST_SYSTEM, mov %cr2, %rax
	costs COST_SYSTEM, mov %rax, %cr2
	costs COST_SYSTEM, mov %dr1, %rax
	costs COST_SYSTEM, mov %rax, %dr1
end_program

program "ports", needs=NEEDS_NO_KVM_EMULATION
	op mov $DELAY_PORT, %edx
	op mov $DATA, %esi
	op mov $DATA, %edi
	costs COST_SYSTEM, in $DELAY_PORT, %al
	costs COST_SYSTEM, out %al, %dx
	costs COST_SYSTEM, insb
	costs COST_SYSTEM, outsb
	op mov $3, %ecx
	repeats 3, COST_SYSTEM, rep insb
	op mov $2, %ecx
	repeats 2, COST_SYSTEM, rep outsb
end_program
