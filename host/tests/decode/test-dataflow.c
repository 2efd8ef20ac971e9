// SPDX-License-Identifier: MIT
/* How the x86 decoder describes instructions to the timing model. */
#include <kselftest_harness.h>
#include <sys/param.h>

#include "arch/x86/decode/dataflow.h"
#include "assemble.h"

/*
 * A flow is "LOAD SOURCES > RESULTS STORE". An access is its size and [BASE+INDEX], with * after a
 * scaled index. Then comes v if it is a vector's, s if it extends a sign, or r if it may be
 * renamed.
 */
struct sample {
	struct code code;
	enum vpmu_op op;
	const char *flow;
};

#define FLOW(text, op, flow)                       \
	{                                          \
		ASSEMBLE(text), VPMU_OP_##op, flow \
	}

static void print_register(FILE *out, uint8_t number)
{
	static const char *const names[] = { "ax", "cx", "dx", "bx", "sp", "bp", "si", "di" };

	if (number >= X86_MMX)
		fprintf(out, "mm%d", number - X86_MMX);
	else if (number >= X86_X87_TOP)
		fputs(number == X86_X87_TOP ? "st" : "rest", out);
	else if (number >= X86_VECTOR)
		fprintf(out, "v%d", number - X86_VECTOR);
	else if (number == X86_OVERFLOW)
		fputs("of", out);
	else if (number == X86_FLAGS)
		fputs("flags", out);
	else if (number >= X86_GENERAL + 8)
		fprintf(out, "r%d", number - X86_GENERAL);
	else if (number)
		fputs(names[number - X86_GENERAL], out);
}

static void print_registers(FILE *out, const uint8_t *numbers, size_t count)
{
	for (size_t i = 0; i < count && numbers[i]; i++) {
		fputc(' ', out);
		print_register(out, numbers[i]);
	}
}

static void print_access(FILE *out, const struct vpmu_operand *access)
{
	if (!access->size)
		return;
	fprintf(out, " %d[", access->size);
	print_register(out, access->base);
	fputs(access->index ? "+" : "", out);
	print_register(out, access->index);
	fprintf(out, "%s]%s%s%s", access->is_scaled ? "*" : "", access->is_vector ? "v" : "",
		access->extends_sign ? "s" : "", access->may_rename ? "r" : "");
}

static void check(struct __test_metadata *_metadata, const struct sample *samples, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct vpmu_insn *insn = &decode64(samples[i].code)->insn;
		char flow[100];
		FILE *out = fmemopen(flow, sizeof(flow), "w");

		print_access(out, &insn->load);
		print_registers(out, insn->sources, ARRAY_LENGTH(insn->sources));
		fputs(" >", out);
		print_registers(out, insn->results, ARRAY_LENGTH(insn->results));
		print_access(out, &insn->store);
		fclose(out);
		EXPECT_EQ(samples[i].op, insn->op) TH_LOG("%s", samples[i].code.text);
		EXPECT_STREQ(samples[i].flow, flow + 1) TH_LOG("%s", samples[i].code.text);
	}
}

/* How many operations of that kind each turn of a loop adds to its longest chain. */
static unsigned int chain(enum vpmu_op op, const struct code *loop)
{
	unsigned int depth[X86_REGISTERS] = { 0 }, longest = 0, before = 0;

	for (int turn = 0; turn < 4; turn++) {
		before = longest;
		for (const struct code *code = loop; code->text; code++) {
			const struct vpmu_insn *insn = &decode64(*code)->insn;
			unsigned int ready = 0;

			for (size_t i = 0; i < (insn->load.size ? 2 : 3); i++)
				ready = MAX(ready, depth[insn->sources[i]]);
			ready += insn->op == op;
			depth[insn->results[0]] = depth[insn->results[1]] = ready;
			depth[X86_NO_REGISTER] = 0;
			longest = MAX(longest, ready);
		}
	}
	return longest - before;
}

#define CHAIN(op, ...) chain(VPMU_OP_##op, (const struct code[]){ __VA_ARGS__, { 0 } })

TEST(idioms_wait_for_nothing)
{
	const struct sample samples[] = {
		FLOW("xor %%eax, %%eax", NONE, "> ax flags"),
		FLOW("sub %%r9, %%r9", NONE, "> r9 flags"),
		FLOW("xor %%al, %%al", ALU, "ax > ax flags"),
		FLOW("xor %%ebx, %%eax", ALU, "ax bx > ax flags"),
		FLOW("pxor %%xmm1, %%xmm1", NONE, "> v1"),
		FLOW("vxorps %%ymm2, %%ymm2, %%ymm15", NONE, "> v15"),
		FLOW("vpxor %%xmm2, %%xmm1, %%xmm1", VECTOR, "v1 v2 > v1"),
		FLOW("psubb %%mm1, %%mm1", NONE, "> mm1"),
		FLOW("pcmpgtd %%xmm1, %%xmm1", NONE, "> v1"),
		FLOW("pcmpeqd %%xmm1, %%xmm1", VECTOR, "> v1"),
		FLOW("nopl (%%rax, %%rax)", NONE, ">"),
		FLOW("endbr64", NONE, ">"),
	};

	check(_metadata, samples, ARRAY_LENGTH(samples));
}

TEST(moves_and_plain_accesses)
{
	const struct sample samples[] = {
		FLOW("mov $1, %%eax", ALU, "> ax"),
		FLOW("mov %%rbx, %%r15", MOVE, "bx > r15"),
		FLOW("movzbl %%bl, %%eax", ALU, "bx > ax"),
		FLOW("movzwl %%bx, %%eax", ALU, "bx > ax"),
		FLOW("mov %%bh, %%ah", ALU, "ax bx > ax"),
		FLOW("mov 8(%%rbx), %%eax", NONE, "4[bx]r > ax"),
		FLOW("mov (%%rbx), %%al", ALU, "1[bx] ax > ax"),
		FLOW("movsbq (%%rbx, %%rcx), %%rax", NONE, "1[bx+cx]s > ax"),
		FLOW("movzbl (%%rbx, %%rcx, 2), %%eax", NONE, "1[bx+cx*] > ax"),
		FLOW("mov %%fs:(%%rbx), %%rax", NONE, "8[bx] > ax"),
		FLOW("mov 8(%%rip), %%rax", NONE, "8[] > ax"),
		FLOW("mov %%rax, (%%rbx, %%rcx)", NONE, "ax > 8[bx+cx]"),
		FLOW("movl $1, 8(%%rsp)", NONE, "> 4[sp]r"),
		FLOW("push %%rbx", NONE, "bx > 8[sp]r"),
		FLOW("pop %%rbx", NONE, "8[sp]r > bx"),
		FLOW("leave", NONE, "8[bp]r > bp"),
		FLOW("vmovaps %%ymm1, %%ymm2", VECTOR_MOVE, "v1 > v2"),
		FLOW("movq %%mm1, %%mm2", VECTOR_MOVE, "mm1 > mm2"),
		FLOW("movss %%xmm1, %%xmm2", SHUFFLE, "v2 v1 > v2"),
		FLOW("movsd (%%rax), %%xmm2", NONE, "8[ax]v > v2"),
		FLOW("movhps (%%rax), %%xmm2", SHUFFLE, "8[ax]v v2 > v2"),
		FLOW("vmovdqu %%ymm2, (%%rax)", NONE, "v2 > 32[ax]v"),
		FLOW("vbroadcastss (%%rax), %%ymm2", NONE, "4[ax]v > v2"),
		FLOW("prefetcht0 (%%rax)", PREFETCH, "1[ax] >"),
	};

	check(_metadata, samples, ARRAY_LENGTH(samples));
}

TEST(integer_operations)
{
	const struct sample samples[] = {
		FLOW("add $8, %%rsi", INCREMENT, "si > si flags"),
		FLOW("add $8, %%esi", ALU, "si > si flags"),
		FLOW("sub $1000, %%rsp", ALU, "sp > sp flags"),
		FLOW("dec %%rcx", INCREMENT, "cx > cx flags"),
		FLOW("add %%eax, (%%rbx)", ALU, "4[bx]r ax > flags 4[bx]r"),
		FLOW("lea 8(%%rbx), %%rax", INCREMENT, "bx > ax"),
		FLOW("lea (%%rbx, %%rcx), %%rax", ALU, "bx cx > ax"),
		FLOW("lea 8(%%rbx, %%rcx), %%rax", ADDRESS, "bx cx > ax"),
		FLOW("lea (, %%rcx, 4), %%eax", SCALE, "cx > ax"),
		FLOW("lea (%%rbx, %%rcx, 2), %%rax", SCALE, "bx cx > ax"),
		FLOW("lea 8(%%rip), %%rax", ALU, "> ax"),
		FLOW("cmovne %%ebx, %%eax", SELECT, "ax bx flags > ax"),
		FLOW("cmovne (%%rbx), %%eax", SELECT, "4[bx]r ax flags > ax"),
		FLOW("cmova %%ebx, %%eax", DOUBLE_SELECT, "ax bx flags > ax"),
		FLOW("sete %%al", SELECT, "ax flags > ax"),
		FLOW("adc %%rbx, %%rax", SELECT, "ax bx flags > ax flags"),
		FLOW("adcx %%rbx, %%rax", SELECT, "ax bx flags > ax flags"),
		FLOW("adox %%rbx, %%rax", SELECT, "ax bx of > ax of"),
		FLOW("seto %%al", SELECT, "ax flags of > ax"),
		FLOW("shl %%cl, %%eax", SHIFT, "ax cx > ax flags"),
		FLOW("bswap %%eax", SHIFT, "ax > ax"),
		FLOW("shld $1, %%ebx, %%eax", DOUBLE_SHIFT, "ax bx > ax flags"),
		FLOW("tzcnt %%ebx, %%eax", BIT_COUNT, "bx > ax flags"),
		FLOW("bsr %%ebx, %%eax", BIT_SCAN, "bx > ax flags"),
		FLOW("pext %%ecx, %%ebx, %%eax", DEPOSIT, "bx cx > ax"),
		FLOW("imul %%ebx, %%eax", MULTIPLY, "ax bx > ax flags"),
		FLOW("mul %%rbx", WIDE_MULTIPLY, "bx ax > ax dx"),
		FLOW("div %%ebx", DIVIDE_32, "bx ax dx > ax dx"),
		FLOW("idivq (%%rbx)", DIVIDE_64, "8[bx]r ax dx > ax dx"),
		FLOW("crc32 %%ebx, %%eax", CRC, "ax bx > ax"),
		FLOW("cqo", ALU, "ax > dx"),
	};

	check(_metadata, samples, ARRAY_LENGTH(samples));
}

TEST(adcx_and_adox_have_a_chain_each)
{
	const struct code adcx[] = { ASSEMBLE("adcx %%r8, %%rax"),
				     ASSEMBLE("adcx (%%rsi), %%rbx") };
	const struct code adox[] = { ASSEMBLE("adox %%r9, %%rcx"),
				     ASSEMBLE("adox (%%rdi), %%rdx") };

	EXPECT_EQ(2, CHAIN(SELECT, adcx[0], adcx[1]));
	EXPECT_EQ(2, CHAIN(SELECT, adox[0], adox[1]));
	EXPECT_EQ(2, CHAIN(SELECT, adcx[0], adox[0], adcx[1], adox[1]));
}

TEST(branches)
{
	const struct sample samples[] = {
		FLOW("jne 1b", BRANCH, "flags >"),
		FLOW("jmp *%%rax", BRANCH, "ax >"),
		FLOW("jmp *(%%rax, %%rbx, 8)", BRANCH, "8[ax+bx*] >"),
		FLOW("call *%%rax", BRANCH, "ax > 8[sp]"),
		FLOW("call *8(%%rax)", BRANCH, "8[ax] > 8[sp]"),
		FLOW("ret", BRANCH, "8[sp] >"),
		FLOW("int $0x80", FAR_BRANCH, ">"),
	};

	check(_metadata, samples, ARRAY_LENGTH(samples));
}

TEST(vector_and_floating_point_operations)
{
	const struct sample samples[] = {
		FLOW("psllq $1, %%xmm1", VECTOR_SHIFT, "v1 > v1"),
		FLOW("vpshufb %%ymm1, %%ymm2, %%ymm3", SHUFFLE, "v2 v1 > v3"),
		FLOW("vpermq $1, %%ymm1, %%ymm2", PERMUTE, "v1 > v2"),
		FLOW("vpmovzxbw %%xmm1, %%ymm2", PERMUTE, "v1 > v2"),
		FLOW("vpblendvb %%xmm1, %%xmm2, %%xmm3, %%xmm4", VECTOR, "v3 v2 v1 > v4"),
		FLOW("vpblendvb %%xmm5, %%xmm2, %%xmm3, %%xmm4", VECTOR, "v3 v2 v5 > v4"),
		FLOW("pmulld %%xmm1, %%xmm2", VECTOR_MULTIPLY, "v2 v1 > v2"),
		FLOW("cmpltsd %%xmm1, %%xmm2", FLOAT_ADD, "v2 v1 > v2"),
		FLOW("rcpps %%xmm1, %%xmm2", FLOAT_MULTIPLY, "v1 > v2"),
		FLOW("vfmadd231pd (%%rax), %%ymm1, %%ymm2", MULTIPLY_ADD, "32[ax]v v2 v1 > v2"),
		FLOW("divss %%xmm1, %%xmm2", SINGLE_DIVIDE, "v2 v1 > v2"),
		FLOW("sqrtsd %%xmm1, %%xmm2", DOUBLE_ROOT, "v2 v1 > v2"),
		FLOW("sqrtps %%xmm1, %%xmm2", SINGLE_ROOT, "v1 > v2"),
		FLOW("cvtsi2sd %%eax, %%xmm1", CONVERT, "v1 ax > v1"),
		FLOW("movq %%rax, %%xmm1", TRANSFER, "ax > v1"),
		FLOW("pinsrd $1, %%eax, %%xmm1", TRANSFER, "v1 ax > v1"),
		FLOW("comisd %%xmm1, %%xmm2", TRANSFER, "v2 v1 > flags"),
		FLOW("aesenc %%xmm1, %%xmm2", AES, "v2 v1 > v2"),
		FLOW("pclmulqdq $0, %%xmm1, %%xmm2", CARRYLESS, "v2 v1 > v2"),
		FLOW("sha1msg1 %%xmm1, %%xmm2", SHA, "v2 v1 > v2"),
		FLOW("pcmpistri $0, %%xmm1, %%xmm2", TEXT_COMPARE, "v2 v1 > cx flags"),
		FLOW("vpgatherdd %%ymm1, (%%rax, %%ymm2), %%ymm3", GATHER,
		     "4[ax+v2]v v3 v1 > v3 v1"),
		FLOW("fldt (%%rax)", NONE, "10[ax]v > st"),
		FLOW("fdivp", DOUBLE_DIVIDE, "st rest > st rest"),
		FLOW("fmull (%%rax)", FLOAT_MULTIPLY, "8[ax]v st > st"),
		FLOW("fxch", NONE, "st rest > st rest"),
		FLOW("fcomi", TRANSFER, "st rest > flags"),
		FLOW("fcmovb %%st(1), %%st", FLOAT_ADD, "st rest flags > st rest"),
		FLOW("fsin", MICROCODED, "st > st"),
	};

	check(_metadata, samples, ARRAY_LENGTH(samples));
}

TEST(an_x87_sum_waits_for_itself_across_pushes)
{
	const struct code pushes[] = { ASSEMBLE("fldt (%%rax)"), ASSEMBLE("fildl (%%rax)"),
				       ASSEMBLE("fld1"), ASSEMBLE("fld %%st(1)") };
	const struct code add = ASSEMBLE("faddp"), add_memory = ASSEMBLE("faddl (%%rax)");
	const struct code add_below = ASSEMBLE("fadd %%st, %%st(1)"), swap = ASSEMBLE("fxch");
	const struct code pop = ASSEMBLE("fstp %%st"), store = ASSEMBLE("fstpl (%%rbx)");

	EXPECT_EQ(1, CHAIN(FLOAT_ADD, add_memory));
	for (size_t i = 0; i < ARRAY_LENGTH(pushes); i++) {
		EXPECT_EQ(1, CHAIN(FLOAT_ADD, pushes[i], add));
		EXPECT_EQ(1, CHAIN(FLOAT_ADD, pushes[i], add_below, pop));
		EXPECT_EQ(1, CHAIN(FLOAT_ADD, pushes[i], swap, add_memory, swap, store));
	}
}

TEST(work_on_a_new_x87_value_waits_for_no_older_one)
{
	const struct code load = ASSEMBLE("fldl (%%rax)"), store = ASSEMBLE("fstpl (%%rbx)");
	const struct code multiply = ASSEMBLE("fmull (%%rcx)"), add = ASSEMBLE("faddp");
	const struct code square = ASSEMBLE("fmul %%st, %%st"), root = ASSEMBLE("fsqrt");
	const struct code scale = ASSEMBLE("fmul %%st(1), %%st");

	EXPECT_EQ(0, CHAIN(FLOAT_MULTIPLY, load, multiply, store));
	EXPECT_EQ(0, CHAIN(FLOAT_MULTIPLY, load, multiply, add));
	EXPECT_EQ(0, CHAIN(FLOAT_MULTIPLY, load, square, add));
	EXPECT_EQ(0, CHAIN(DOUBLE_ROOT, load, root, add));
	/* In Horner's rule, it is the sum that is multiplied. */
	EXPECT_EQ(1, CHAIN(FLOAT_MULTIPLY, scale, load, add));
}

TEST(slow_and_system_instructions)
{
	const struct sample samples[] = {
		FLOW("lock incw (%%rax)", ATOMIC, "2[ax] > flags 2[ax]"),
		FLOW("xchg %%bl, (%%rax)", ATOMIC, "1[ax] bx > bx 1[ax]"),
		FLOW("mfence", FENCE, ">"),
		FLOW("lfence", LOAD_FENCE, ">"),
		FLOW("swapgs", ALU, ">"),
		FLOW("cld", ALU, ">"),
		FLOW("pause", PAUSE, ">"),
		FLOW("rdtsc", READ_CLOCK, "> ax dx"),
		FLOW("fxsave (%%rbx)", MICROCODED, "> 64[bx]"),
		FLOW("mov %%rax, %%cr3", SYSTEM, "ax >"),
		FLOW("rdmsr", SYSTEM, "cx > ax dx"),
	};

	check(_metadata, samples, ARRAY_LENGTH(samples));
}

TEST(strings)
{
	const struct sample samples[] = {
		FLOW("movsq", NONE, "8[si] > 8[di]"),
		FLOW("stosl", NONE, "ax > 4[di]"),
		FLOW("rep movsl", STRING_COPY, "4[si] cx > cx di 4[di]"),
		FLOW("rep stosq", STRING_COPY, "ax cx > cx di 8[di]"),
		FLOW("repne scasb", STRING_SCAN, "1[di] ax cx > cx flags"),
	};

	check(_metadata, samples, ARRAY_LENGTH(samples));
}

TEST(comparisons_and_simple_arithmetic_fuse)
{
	const struct {
		struct code code;
		enum vpmu_fusion fusion;
	} samples[] = {
		{ ASSEMBLE("cmp $1, %%eax"), VPMU_FUSES_AS_COMPARISON },
		{ ASSEMBLE("test %%eax, (%%rbx)"), VPMU_FUSES_AS_COMPARISON },
		{ ASSEMBLE("and (%%rbx), %%eax"), VPMU_FUSES_AS_ARITHMETIC },
		{ ASSEMBLE("dec %%ecx"), VPMU_FUSES_AS_ARITHMETIC },
		{ ASSEMBLE("cmpl $1, (%%rbx)"), VPMU_FUSES_NEVER },
		{ ASSEMBLE("cmp 8(%%rip), %%eax"), VPMU_FUSES_NEVER },
		{ ASSEMBLE("add %%eax, (%%rbx)"), VPMU_FUSES_NEVER },
		{ ASSEMBLE("or %%eax, %%ebx"), VPMU_FUSES_NEVER },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(samples); i++) {
		enum vpmu_fusion fusion = decode64(samples[i].code)->insn.fusion;

		EXPECT_EQ(samples[i].fusion, fusion) TH_LOG("%s", samples[i].code.text);
	}
}

TEST_HARNESS_MAIN
