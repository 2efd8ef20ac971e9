// SPDX-License-Identifier: MIT
/* The latency of each kind of instruction, and the interval between independent ones. */
#include <math.h>
#include "calibrate/x86/code.h"
#include "calibrate/x86/cpu.h"
#include "calibrate/x86/experiments.h"

#define COPIES (16 * LANES)
#define SCRATCH_SIZE (3 * SMALL_PAGE)
/* Just over 1 as a double and, in its low half, as a float: no shortcuts, and no overflow. */
#define AWKWARD "0x3ff000013f800067"
/* A chain of moves that is faster than this had most of them done by renaming. */
#define ELIMINATED 0.7
/* No cache forwards a store faster than this. */
#define RENAMED 3
/* A difference between two chains that is smaller than this is noise. */
#define NEGLIGIBLE 0.05

enum {
	CHAIN,
	OTHER_CHAIN,
	GLUE,
	INDEPENDENT,
	SHORT,
	LONG
};

/* See emit_lanes() for the notation. rbx and xmm15 hold constants, and the data is zero. */
struct operation {
	enum extension needs;
	const char *setup;
	const char *chain; /* runs in one lane */
	const char *other_chain; /* for a conclusion that compares two */
	const char *glue; /* is in the chain only to close it, so its own latency is taken out */
	const char *independent; /* runs in all lanes; if NULL, the chain does */
	bool is_pair; /* each text has the operation twice */
};

static void add_loop(struct trial *trial, int series, const char *setup, const char *text,
		     unsigned int lanes)
{
	struct probe probe = { .series = series, .units = COPIES };
	struct code code;

	if (!text)
		return;
	probe.data = bench_map_small_pages(trial->bench, SCRATCH_SIZE);
	if (!trial_has_memory(trial, probe.data))
		return;
	code = code_begin();
	/* A vector that came from an integer register would add a bypass delay to each use. */
	emit(&code, "mov rbx, " AWKWARD "; mov [r14+1024], rbx; movsd xmm15, [r14+1024]");
	emit_lanes(&code, "mov $r, [r14+1024]; movsd $x, [r14+1024]", LANES);
	if (setup)
		emit(&code, "%s", setup);
	code_begin_loop(&code);
	emit_lanes(&code, text, lanes);
	code_repeat(&code, code.loop, COPIES / lanes);
	probe.kernel = code_finish(&code, trial->bench);
	trial_add(trial, probe);
}

static void prepare(struct trial *trial)
{
	const struct operation *op = trial->experiment->detail;

	if (!cpu_has(op->needs)) {
		trial_give_up(trial, "this CPU lacks the instruction");
		return;
	}
	add_loop(trial, CHAIN, op->setup, op->chain, 1);
	add_loop(trial, OTHER_CHAIN, op->setup, op->other_chain, 1);
	add_loop(trial, GLUE, op->setup, op->glue, 1);
	add_loop(trial, INDEPENDENT, op->setup, op->independent ?: op->chain, LANES);
}

static double latency(const struct trial *trial)
{
	const struct operation *op = trial->experiment->detail;

	return (trial_cost(trial, CHAIN) - (op->glue ? trial_cost(trial, GLUE) : 0)) /
	       (op->is_pair ? 2 : 1);
}

static double interval(const struct trial *trial)
{
	const struct operation *op = trial->experiment->detail;

	return trial_cost(trial, INDEPENDENT) / (op->is_pair ? 2 : 1);
}

static void find_cost(struct trial *trial, double first, double second)
{
	trial_find_pair(trial, trial->experiment->keys, FOUND_COST, first, second);
}

static void conclude_plain(struct trial *trial)
{
	find_cost(trial, latency(trial), interval(trial));
}

static void conclude_latency(struct trial *trial)
{
	double cycles = latency(trial);

	trial_find(trial, trial->experiment->keys, FOUND_NUMBER, cycles < NEGLIGIBLE ? 0 : cycles);
}

static void conclude_move(struct trial *trial)
{
	if (latency(trial) < ELIMINATED)
		find_cost(trial, 0, 0);
	else
		conclude_plain(trial);
}

/* Should the core rename even the indexed store, it cannot do so for a load of a part. */
static void conclude_store(struct trial *trial)
{
	find_cost(trial, latency(trial) < RENAMED ? trial_cost(trial, OTHER_CHAIN) : latency(trial),
		  interval(trial));
}

struct string_operation {
	const char *instruction;
	int short_size, long_size, unit;
};

static void prepare_string(struct trial *trial)
{
	const struct string_operation *op = trial->experiment->detail;

	for (int series = SHORT; series <= LONG; series++) {
		/* The two strings differ in their low 12 bits, which is all that a load compares.
		 */
		g_autofree char *text = g_strdup_printf(
			"mov rsi, r14; lea rdi, [r14+6144]; mov ecx, %d; %s",
			series == SHORT ? op->short_size : op->long_size, op->instruction);

		add_loop(trial, series, NULL, text, 1);
	}
}

static void conclude_string(struct trial *trial)
{
	const struct string_operation *op = trial->experiment->detail;
	double start = trial_cost(trial, SHORT);

	find_cost(trial, start,
		  (trial_cost(trial, LONG) - start) * op->unit / (op->long_size - op->short_size));
}

#define POINT_TO_ITSELF "lea rax, [r14+512]; mov [rax], rax"
#define TO_VECTOR_AND_BACK "movq $x, $r; movq $r, $x"
#define TWICE(text) text ";" text
#define GATHER(to, index)                                             \
	"vpcmpeqd ymm14, ymm13, ymm13; vpxor " to ", " to ", " to ";" \
	"vpgatherdd " to ", [r14+" index "*4], ymm14"

/* clang-format off */
#define SPECIAL(key, conclude, ...) \
	{ key, prepare, conclude, &(const struct operation){ __VA_ARGS__ } }
#define OPERATION(key, ...) SPECIAL(key, conclude_plain, __VA_ARGS__)
#define LOAD_EXTRA(key, slower, plain) \
	SPECIAL(key, conclude_latency, .setup = POINT_TO_ITSELF "; mov rcx, [r14]", .chain = (slower), .glue = (plain))
#define STRING(key, ...) \
	{ key, prepare_string, conclude_string, &(const struct string_operation){ __VA_ARGS__ } }

const struct experiment operation_experiments[] = {
	OPERATION("load", .setup = POINT_TO_ITSELF, .chain = "mov rax, [rax]",
		  .independent = "mov $r, [r14+$i*8]"),
	LOAD_EXTRA("indexed", "mov rcx, [r14+rcx]", "mov rax, [rax]"),
	LOAD_EXTRA("scaled", "mov rcx, [r14+rcx*8]", "mov rax, [rax]"),
	LOAD_EXTRA("sign-extension", "movsxd rcx, [r14+rcx]", "mov ecx, [r14+rcx]"),
	OPERATION("vector-load", AVX, .setup = POINT_TO_ITSELF, .is_pair = true,
		  .chain = TWICE("vmovdqu $y, [rax]; vmovq rax, $x"),
		  .glue = "vmovq $x, $r; vmovq $r, $x",
		  .independent = TWICE("vmovdqu $y, [r14+$i*32]")),
	SPECIAL("store", conclude_store, .setup = "mov rcx, [r14+512]; mov rdx, [r14+520]",
		.chain = "mov [r14+rcx*8], rax; mov rax, [r14+rdx*8]",
		.other_chain = "mov [r14+rcx*8], rax; mov eax, [r14+rdx*8+4]",
		.independent = "mov [r14+$i*8], rbx"),
	OPERATION("vector-store", AVX, .chain = "vmovdqu [r14], $y; vmovdqu $y, [r14]",
		  .independent = "vmovdqu [r14+$i*32], ymm15"),
	SPECIAL("renamed-store", conclude_latency,
		.chain = "mov [r14+8], $r; mov $r, [r14+8]; add $r, rbx", .glue = "add $r, rbx"),
	SPECIAL("failed-forward", conclude_latency, .chain = "mov [r14], $e; mov $r, [r14]"),

	SPECIAL("move", conclude_move, .is_pair = true, .chain = "mov rcx, rax; mov rax, rcx",
		.independent = TWICE("mov $r, rbx")),
	OPERATION("increment", .chain = "add $r, 1"),
	OPERATION("shift", .chain = "shl $r, 3"),
	OPERATION("scale", .chain = "lea $r, [rbx+$r*4]"),
	OPERATION("address", .chain = "lea $r, [$r+rbx*4+8]"),
	OPERATION("select", .chain = "cmovz $r, rbx"),
	OPERATION("double-select", .chain = "cmp $r, rbx; cmovl $r, rbx", .glue = "add $r, rbx",
		  .independent = "cmovl $r, rbx"),
	OPERATION("bit-count", POPCNT, .chain = "popcnt $r, $r"),
	OPERATION("bit-scan", .chain = "bsr $r, $r; or $r, rbx", .glue = "or $r, rbx",
		  .independent = "bsr $r, rbx"),
	OPERATION("deposit", BMI2, .chain = "pdep $r, $r, rbx"),
	OPERATION("double-shift", .chain = "shld $r, rbx, 7"),
	OPERATION("multiply", .chain = "imul $r, rbx"),
	OPERATION("wide-multiply", .chain = "mul rdx", .independent = "mov rax, rbx; mul rbx"),
	OPERATION("divide-32", .setup = "mov ecx, 40503",
		  .chain = "xor edx, edx; div ecx; or eax, ebx", .glue = "or eax, ebx",
		  .independent = "mov eax, ebx; xor edx, edx; div ecx"),
	OPERATION("divide-64", .setup = "mov ecx, 1654435769",
		  .chain = "xor edx, edx; div rcx; or rax, rbx", .glue = "or rax, rbx",
		  .independent = "mov rax, rbx; xor edx, edx; div rcx"),
	OPERATION("crc", SSE4_2, .chain = "crc32 $r, rbx"),

	SPECIAL("vector-move", conclude_move, .is_pair = true,
		.chain = "movaps xmm2, xmm1; movaps xmm1, xmm2",
		.independent = TWICE("movaps $x, xmm15")),
	OPERATION("vector", .chain = "paddd $x, xmm15"),
	OPERATION("vector-shift", .chain = "psrld $x, 3"),
	OPERATION("shuffle", SSSE3, .chain = "pshufb $x, xmm15"),
	OPERATION("permute", AVX2, .chain = "vpermd $y, ymm15, $y"),
	OPERATION("vector-multiply", .chain = "pmaddwd $x, xmm15"),
	OPERATION("float-add", .chain = "addsd $x, xmm15"),
	OPERATION("float-multiply", .chain = "mulsd $x, xmm15"),
	OPERATION("multiply-add", FMA, .chain = "vfmadd213sd $x, xmm15, xmm15"),
	OPERATION("single-divide", .chain = "divss $x, xmm15"),
	OPERATION("double-divide", .chain = "divsd $x, xmm15"),
	/* Roots alone would soon reach 1, which is quick. */
	OPERATION("single-root", .chain = "sqrtss $x, $x; mulss $x, xmm15",
		  .glue = "mulss $x, xmm15", .independent = "sqrtss $x, xmm15"),
	OPERATION("double-root", .chain = "sqrtsd $x, $x; mulsd $x, xmm15",
		  .glue = "mulsd $x, xmm15", .independent = "sqrtsd $x, xmm15"),
	OPERATION("convert", .is_pair = true, .chain = "cvtsi2sd $x, $r; cvttsd2si $r, $x",
		  .independent = "cvtsi2sd $x, rbx; cvttsd2si $r, xmm15"),
	OPERATION("transfer", .is_pair = true, .chain = TO_VECTOR_AND_BACK,
		  .independent = "movq $x, rbx; movq $r, xmm15"),
	OPERATION("aes", AES, .chain = "aesenc $x, xmm15"),
	OPERATION("carryless", PCLMUL, .chain = "pclmulqdq $x, xmm15, 0"),
	OPERATION("sha", SHA, .chain = "sha256rnds2 $x, xmm15"),
	OPERATION("text-compare", SSE4_2, .is_pair = true,
		  .chain = TWICE("pcmpistri $x, xmm15, 0; movq $x, rcx"),
		  .glue = TO_VECTOR_AND_BACK, .independent = TWICE("pcmpistri $x, xmm15, 0")),
	OPERATION("gather", AVX2, .setup = "vmovdqu ymm1, [r14]; vmovdqu ymm13, [r14]",
		  .is_pair = true, .chain = GATHER("ymm2", "ymm1") ";" GATHER("ymm1", "ymm2"),
		  .independent = TWICE(GATHER("$y", "ymm13"))),

	OPERATION("atomic", .chain = "lock add [r14+$i*64], rbx"),
	OPERATION("fence", .chain = "mfence"),
	OPERATION("load-fence", .chain = "lfence"),
	OPERATION("pause", .chain = "pause"),
	OPERATION("read-clock", .chain = "rdtsc"),
	STRING("string-copy", "rep movsb", 32, 4096, 64),
	STRING("string-scan", "repe cmpsb", 4, 260, 1),
	{ 0 },
};
/* clang-format on */
