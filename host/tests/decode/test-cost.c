// SPDX-License-Identifier: MIT
/* The x86 cost model, against the table in Documentation/users/events.md. */
#include <kselftest_harness.h>
#include <vpmu/private/costs.h>

#include "assemble.h"

struct sample {
	struct code code;
	uint32_t cycles;
	int kind; /* of branch, or of floating-point arithmetic; or whether it loads, or stores */
};

#define NONE (-1)
#define CONDITIONAL (-2)

#define INSN(text, cycles, kind)             \
	{                                    \
		ASSEMBLE(text), cycles, kind \
	}

static int kind_of(struct vpmu_cost cost)
{
	if (cost.flow == VPMU_FLOW_CONDITIONAL)
		return CONDITIONAL;
	return cost.flow == VPMU_FLOW_BRANCH ? (int)cost.branch : NONE;
}

TEST(instructions_cost_what_the_manual_says)
{
	/* clang-format off */
	const struct sample samples[] = {
		INSN("nop", 1, NONE), INSN("addq $1, (%%r8)", 1, NONE), INSN("incl (%%rax)", 1, NONE),
		INSN("notl %%eax", 1, NONE), INSN("xchg %%rbx, %%rcx", 1, NONE),
		INSN("endbr64", 1, NONE), INSN("movsb", 1, NONE), INSN("clflush (%%rax)", 1, NONE),
		INSN("ldmxcsr (%%rax)", 1, NONE), INSN("rdfsbase %%rax", 1, NONE),
		INSN("clwb (%%rax)", 1, NONE), INSN("rdrand %%eax", 1, NONE),
		INSN("pshufb %%xmm0, %%xmm1", 1, NONE), INSN("adcx %%eax, %%ebx", 1, NONE),
		INSN("vpbroadcastb %%xmm0, %%ymm1", 1, NONE), INSN("fadd %%st(1)", 1, NONE),
		INSN("fxtract", 1, NONE), INSN("fnstsw %%ax", 1, NONE), INSN("fcomip", 1, NONE),
		INSN("imul %%rax, %%rbx", 3, NONE), INSN("imul $3, %%eax", 3, NONE),
		INSN("mulb %%cl", 3, NONE), INSN("mulx %%rax, %%rbx, %%rcx", 3, NONE),
		INSN("divq %%r9", 25, NONE), INSN("idivw (%%rax)", 25, NONE),
		INSN("divsd %%xmm0, %%xmm1", 15, NONE), INSN("vsqrtps %%ymm9, %%ymm1", 15, NONE),
		INSN("fdivrp", 15, NONE), INSN("fidivl (%%rax)", 15, NONE), INSN("fsqrt", 15, NONE),
		INSN("fsin", 100, NONE), INSN("fyl2x", 100, NONE), INSN("fprem", 100, NONE),
		INSN("lock incl (%%rax)", 20, NONE), INSN("xchg %%eax, (%%rbx)", 20, NONE),
		INSN("mfence", 20, NONE), INSN("lfence", 20, NONE), INSN("rdtscp", 25, NONE),
		INSN("rdpmc", 25, NONE), INSN("cpuid", 100, NONE), INSN("mov %%rax, %%cr3", 100, NONE),
		INSN("outb %%al, %%dx", 100, NONE), INSN("xsave64 (%%rax)", 100, NONE),
		INSN("fxrstor (%%rax)", 100, NONE), INSN("xsavec (%%rax)", 100, NONE),
		INSN("pause", 150, NONE),
		INSN("jne 1b", 1, CONDITIONAL), INSN("jne 1b + 1000", 1, CONDITIONAL),
		INSN("loope 1b", 1, CONDITIONAL), INSN("jecxz 1b", 1, CONDITIONAL),
		INSN("jmp 1b", 1, VPMU_EVENT_DIRECT_JUMPS),
		INSN("notrack jmp *%%r11", 1, VPMU_EVENT_INDIRECT_JUMPS),
		INSN("call 1b", 1, VPMU_EVENT_DIRECT_CALLS),
		INSN("call *8(%%rax)", 1, VPMU_EVENT_INDIRECT_CALLS),
		INSN("rep; ret", 1, VPMU_EVENT_RETURNS), INSN("ret $8", 1, VPMU_EVENT_RETURNS),
		INSN("syscall", 50, VPMU_EVENT_FAR_BRANCHES), INSN("iretq", 50, VPMU_EVENT_FAR_BRANCHES),
		INSN("lcall *(%%rax)", 50, VPMU_EVENT_FAR_BRANCHES),
		INSN("int $0x80", 50, VPMU_EVENT_FAR_BRANCHES),
	};
	/* clang-format on */

	for (size_t i = 0; i < ARRAY_LENGTH(samples); i++) {
		struct vpmu_cost cost = decode64(samples[i].code)->cost;

		if (cost.cycles != samples[i].cycles || kind_of(cost) != samples[i].kind)
			TH_LOG("%s", samples[i].code.text);
		EXPECT_EQ(samples[i].cycles, cost.cycles);
		EXPECT_EQ(samples[i].kind, kind_of(cost));
	}
	EXPECT_EQ(1, COST_MODEL_VERSION);
}

TEST(only_instructions_that_read_memory_are_loads)
{
#define LOAD(text) INSN(text, 0, true)
#define OTHER(text) INSN(text, 0, false)
	/* clang-format off */
	const struct sample samples[] = {
		LOAD("mov (%%rax), %%ebx"), OTHER("mov %%ebx, (%%rax)"), OTHER("mov %%eax, %%ebx"),
		LOAD("add %%eax, (%%rbx)"), LOAD("cmpb $1, (%%rax)"), OTHER("add $1, %%eax"),
		OTHER("cmp $0x10000, %%eax"), OTHER("movl $1, (%%rax)"), OTHER("lea (%%rax), %%rbx"),
		LOAD("pop %%r9"), OTHER("push %%rax"), LOAD("pushq (%%rax)"), LOAD("leave"), LOAD("ret"),
		OTHER("call 1b"), LOAD("call *(%%rax)"), OTHER("jmp *%%rax"), OTHER("jne 1b + 1000"),
		LOAD("rep movsb"), OTHER("rep stosb"), LOAD("scasb"), LOAD("movabs 0, %%al"),
		LOAD("lock xadd %%eax, (%%rbx)"), LOAD("cmpxchg16b (%%rax)"), LOAD("movslq (%%rax), %%rbx"),
		LOAD("movzbl (%%rax), %%ebx"), LOAD("cmovne (%%rax), %%ebx"), OTHER("sete (%%rax)"),
		OTHER("nopl (%%rax)"), LOAD("prefetcht0 (%%rax)"), OTHER("clflush (%%rax)"),
		LOAD("prefetchnta (%%rax)"), LOAD("prefetchw (%%rax)"), OTHER(".byte 0x0f, 0x18, 0x20"),
		OTHER("invlpg (%%rax)"), LOAD("lidt (%%rax)"), OTHER("sgdt (%%rax)"), OTHER("syscall"),
		OTHER("bswap %%eax"), OTHER("cpuid"), OTHER("vzeroupper"), OTHER("rdtscp"),
		LOAD("fldl (%%rax)"), OTHER("fstpl (%%rax)"), LOAD("fmuls (%%rax)"), LOAD("fldcw (%%rax)"),
		OTHER("fnstcw (%%rax)"), OTHER("fistpll (%%rax)"), LOAD("fildll (%%rax)"),
		LOAD("xrstor (%%rax)"), OTHER("xsave (%%rax)"), OTHER("stmxcsr (%%rax)"),
		LOAD("movq (%%rax), %%xmm0"), OTHER("movq %%xmm0, (%%rax)"), OTHER("movd %%xmm0, (%%rax)"),
		LOAD("vmovq (%%rax), %%xmm0"), LOAD("vmovdqu (%%rax), %%ymm0"),
		OTHER("vmovdqu %%ymm0, (%%rax)"), OTHER("movaps %%xmm0, (%%rax)"),
		LOAD("pshufb (%%rax), %%xmm0"), LOAD("pinsrd $1, (%%rax), %%xmm0"),
		OTHER("pextrd $1, %%xmm0, (%%rax)"), OTHER("vextracti128 $1, %%ymm0, (%%rax)"),
		LOAD("movbe (%%rax), %%ebx"), OTHER("movbe %%ebx, (%%rax)"), LOAD("crc32l (%%rax), %%ebx"),
	};
	/* clang-format on */

	for (size_t i = 0; i < ARRAY_LENGTH(samples); i++) {
		int loads = decode64(samples[i].code)->cost.loads;

		if (loads != samples[i].kind)
			TH_LOG("%s", samples[i].code.text);
		EXPECT_EQ(samples[i].kind, loads);
	}
}

TEST(a_comparison_of_strings_and_a_gather_have_extra_loads)
{
#define READS(text, operands) INSN(text, 0, operands)
	/* clang-format off */
	const struct sample samples[] = {
		READS("cmpsb", 2), READS("repe cmpsq", 2), READS("rep movsb", 1), READS("scasb", 1),
		READS("add %%eax, (%%rbx)", 1), READS("vfmaddsub213ps (%%rax), %%ymm0, %%ymm1", 1),
		READS("vgatherdps %%ymm0, (%%rax, %%ymm1), %%ymm2", 8),
		READS("vgatherqps %%xmm0, (%%rax, %%ymm1), %%xmm2", 4),
		READS("vpgatherdq %%ymm0, (%%rax, %%xmm1), %%ymm2", 4),
		READS("vpgatherdd %%xmm0, (%%rax, %%xmm1), %%xmm2", 4),
		READS("vgatherqpd %%xmm0, (%%rax, %%xmm1), %%xmm2", 2),
	};
	/* clang-format on */

	for (size_t i = 0; i < ARRAY_LENGTH(samples); i++) {
		int extra = (int)decode64(samples[i].code)->extra_loads;

		EXPECT_EQ(samples[i].kind, 1 + extra) TH_LOG("%s", samples[i].code.text);
	}
}

TEST(only_instructions_that_write_memory_are_stores)
{
#define STORE(text) INSN(text, 0, true)
	/* clang-format off */
	const struct sample samples[] = {
		STORE("mov %%ebx, (%%rax)"), OTHER("mov (%%rax), %%ebx"), OTHER("mov %%eax, %%ebx"),
		STORE("xor %%al, (%%rbx)"), OTHER("add (%%rbx), %%eax"), OTHER("cmp %%eax, (%%rbx)"),
		STORE("subq $1, (%%rax)"), OTHER("cmpb $1, (%%rax)"), OTHER("testl $1, (%%rax)"),
		STORE("movl $1, (%%rax)"), STORE("negl (%%rax)"), OTHER("mull (%%rax)"),
		STORE("incb (%%rax)"), OTHER("inc %%eax"), STORE("shll (%%rax)"), STORE("push %%r9"),
		STORE("push $1"), STORE("pushq (%%rax)"), OTHER("pop %%rax"), STORE("popq (%%rax)"),
		STORE("call 1b"), STORE("call *%%rax"), OTHER("jmp *(%%rax)"), OTHER("ret"),
		STORE("rep stosb"), STORE("movsq"), OTHER("cmpsb"), STORE("movabs %%al, 0"),
		STORE("xchg %%eax, (%%rbx)"), STORE("lock xadd %%eax, (%%rbx)"), STORE("cmpxchg16b (%%rax)"),
		STORE("btsl $1, (%%rax)"), OTHER("btl $1, (%%rax)"), STORE("shrd $1, %%eax, (%%rax)"),
		STORE("sete (%%rax)"), OTHER("sete %%al"), STORE("sgdt (%%rax)"), OTHER("lidt (%%rax)"),
		STORE("xsaveopt (%%rax)"), OTHER("clwb (%%rax)"), STORE("stmxcsr (%%rax)"), OTHER("mfence"),
		STORE("fstpl (%%rax)"), OTHER("fldl (%%rax)"), OTHER("fstp %%st(1)"), OTHER("syscall"),
		STORE("movd %%xmm0, (%%rax)"), OTHER("movq (%%rax), %%xmm0"), STORE("movnti %%eax, (%%rax)"),
		STORE("vmovdqu %%ymm0, (%%rax)"), STORE("pextrd $1, %%xmm0, (%%rax)"),
		STORE("movbe %%ebx, (%%rax)"), OTHER("crc32l (%%rax), %%ebx"), OTHER("lea (%%rax), %%rbx"),
	};
	/* clang-format on */

	for (size_t i = 0; i < ARRAY_LENGTH(samples); i++) {
		int stores = decode64(samples[i].code)->cost.stores;

		if (stores != samples[i].kind)
			TH_LOG("%s", samples[i].code.text);
		EXPECT_EQ(samples[i].kind, stores);
	}
}

TEST(floating_point_arithmetic_has_its_width_and_its_operations)
{
/* In place of the cycles. */
#define FLOPS(text, flops, kind) INSN(text, flops, VPMU_EVENT_FP_##kind)
#define NO_FLOPS(text) INSN(text, 0, NONE)
	/* clang-format off */
	const struct sample samples[] = {
		FLOPS("addsd (%%rax), %%xmm0", 1, SCALAR_DOUBLE), FLOPS("rcpss %%xmm0, %%xmm1", 1, SCALAR_SINGLE),
		FLOPS("vdivsd %%xmm9, %%xmm9, %%xmm1", 1, SCALAR_DOUBLE),
		FLOPS("vfmadd213sd %%xmm0, %%xmm0, %%xmm1", 2, SCALAR_DOUBLE),
		FLOPS("maxpd %%xmm0, %%xmm1", 0, 128_DOUBLE), FLOPS("haddps %%xmm0, %%xmm1", 4, 128_SINGLE),
		FLOPS("addsubpd %%xmm0, %%xmm1", 2, 128_DOUBLE), FLOPS("dpps $1, %%xmm0, %%xmm1", 8, 128_SINGLE),
		FLOPS("minss %%xmm0, %%xmm1", 0, SCALAR_SINGLE), FLOPS("subpd %%xmm0, %%xmm1", 2, 128_DOUBLE),
		FLOPS("vmulps %%ymm8, %%ymm0, %%ymm1", 8, 256_SINGLE),
		FLOPS("vfmsubadd231pd %%ymm0, %%ymm0, %%ymm1", 8, 256_DOUBLE),
		FLOPS("vfmadd132ps %%ymm0, %%ymm0, %%ymm1", 16, 256_SINGLE),
		NO_FLOPS("andps %%xmm0, %%xmm1"), NO_FLOPS("cvtsd2ss %%xmm0, %%xmm1"), NO_FLOPS("fmulp"),
		NO_FLOPS("ucomisd %%xmm0, %%xmm1"), NO_FLOPS("paddd %%xmm0, %%xmm1"), NO_FLOPS("pop %%rax"),
		NO_FLOPS("vgatherdps %%ymm0, (%%rax, %%ymm1), %%ymm2"), NO_FLOPS("mpsadbw $0, %%xmm0, %%xmm1"),
	};
	/* clang-format on */

	for (size_t i = 0; i < ARRAY_LENGTH(samples); i++) {
		struct vpmu_cost cost = decode64(samples[i].code)->cost;
		int kind = cost.float_count ? (int)cost.float_kind : NONE;

		if (cost.flops != samples[i].cycles || kind != samples[i].kind)
			TH_LOG("%s", samples[i].code.text);
		EXPECT_EQ(samples[i].cycles, cost.flops);
		EXPECT_EQ(samples[i].kind, kind);
	}
}

TEST(a_repeat_costs_by_its_length)
{
	struct sample copy = INSN("rep movsq", 0, NONE), output = INSN("rep outsb", 0, NONE);
	struct vpmu_cost cost = decode64(copy.code)->cost;

	EXPECT_EQ(VPMU_FLOW_REPEAT, cost.flow);
	EXPECT_EQ(20, cost.cycles);
	EXPECT_EQ(1, cost.iteration_cycles);
	EXPECT_EQ(100, decode64(output.code)->cost.iteration_cycles);
}

TEST(prefixes_of_64_bit_code_are_instructions_elsewhere)
{
	static const uint8_t dec_then_ret[] = { 0x48, 0xc3 }, lds[] = { 0xc5, 0x78, 0x5e, 0xc0 };

	EXPECT_EQ(VPMU_FLOW_BRANCH, x86_decode(dec_then_ret, 2, 64)->cost.flow);
	EXPECT_EQ(VPMU_FLOW_NEXT, x86_decode(dec_then_ret, 2, 32)->cost.flow);
	EXPECT_EQ(15, x86_decode(lds, 4, 64)->cost.cycles);
	EXPECT_EQ(1, x86_decode(lds, 3, 32)->cost.cycles);
	EXPECT_EQ(1, x86_decode(lds, 3, 16)->cost.cycles);
}

TEST(odd_encodings_count_as_qemu_runs_them)
{
	const struct {
		struct code code;
		uint32_t cycles;
		bool loads, stores;
	} samples[] = {
		{ ASSEMBLE("data16 movnti %%eax, (%%rbx)"), 1, false, true },
		{ ASSEMBLE(".byte 0xf2; clwb (%%rax)"), 1, false, false },
		{ ASSEMBLE(".byte 0xf3; clwb (%%rax)"), 1, false, false },
		{ ASSEMBLE(".byte 0xf0; mov %%cr0, %%rax"), 20, false, false },
		{ ASSEMBLE(".byte 0xf3, 0x41, 0x90 # PAUSE with REX.B"), 1, false, false },
		{ ASSEMBLE(".byte 0x66, 0xe8, 0, 0 # CALL, as AMD has it"), 1, false, true },
		{ ASSEMBLE(".byte 0xc5, 0xf8, 0xfe, 0 # MMX with VEX"), 1, true, false },
		{ ASSEMBLE(".byte 0xc4, 0xe3, 0x43, 0xf0, 0, 1 # RORX"), 1, true, false },
		{ ASSEMBLE(".byte 0xc4, 0xe2, 0x79, 0xe0, 0 # CMPOXADD"), 1, true, true },
		{ ASSEMBLE(".byte 0x66, 0x0f, 0x1a, 0 # BNDMOV from memory"), 1, false, false },
		{ ASSEMBLE("cldemote (%%rax)"), 1, false, false },
		{ ASSEMBLE("prefetchwt1 (%%rax)"), 1, false, false },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(samples); i++) {
		struct vpmu_cost cost = decode64(samples[i].code)->cost;

		EXPECT_EQ(samples[i].cycles, cost.cycles) TH_LOG("%s", samples[i].code.text);
		EXPECT_EQ(samples[i].loads, cost.loads) TH_LOG("%s", samples[i].code.text);
		EXPECT_EQ(samples[i].stores, cost.stores) TH_LOG("%s", samples[i].code.text);
	}
}

TEST_HARNESS_MAIN
