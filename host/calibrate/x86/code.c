// SPDX-License-Identifier: MIT
#include <Zydis/Zydis.h>
#include "calibrate/x86/assembler.h"
#include "calibrate/x86/code.h"
#include "calibrate/x86/cpu.h"

#define SHORT_JUMP_SIZE 2
#define LOOP_END_SIZE 9
/* Skylake does not cache the decoding of a jump that reaches such a boundary. */
#define JUMP_BOUNDARY 32

static const char *const lane_registers[LANES][2] = {
	{ "rax", "eax" },  { "rcx", "ecx" },  { "rdx", "edx" },	 { "rsi", "esi" },
	{ "rdi", "edi" },  { "rbp", "ebp" },  { "r8", "r8d" },	 { "r9", "r9d" },
	{ "r10", "r10d" }, { "r11", "r11d" }, { "r12", "r12d" }, { "r13", "r13d" },
};

size_t code_here(const struct code *code)
{
	return code->bytes->len;
}

void emit(struct code *code, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	assemble(code->bytes, text);
}

void emit_lanes(struct code *code, const char *text, unsigned int lanes)
{
	for (unsigned int lane = 0; lane < lanes; lane++) {
		g_autoptr(GString) own = g_string_new(NULL);

		for (const char *at = text; *at; at++) {
			if (*at != '$')
				g_string_append_c(own, *at);
			else if (*++at == 'i')
				g_string_append_printf(own, "%u", lane);
			else if (*at == 'x' || *at == 'y')
				g_string_append_printf(own, "%cmm%u", *at, lane + 1);
			else
				g_string_append(own, lane_registers[lane][*at == 'e']);
		}
		assemble(code->bytes, own->str);
	}
}

void code_repeat(struct code *code, size_t start, unsigned int times)
{
	size_t size = code_here(code) - start;

	g_byte_array_set_size(code->bytes, start + size * times);
	for (unsigned int i = 1; i < times; i++)
		memcpy(code->bytes->data + start + size * i, code->bytes->data + start, size);
}

void code_align(struct code *code, size_t boundary)
{
	size_t start = code_here(code), size = -start % boundary;

	g_byte_array_set_size(code->bytes, start + size);
	ZydisEncoderNopFill(code->bytes->data + start, size);
}

static void emit_byte(struct code *code, guint8 byte)
{
	g_byte_array_append(code->bytes, &byte, 1);
}

void emit_jump(struct code *code, enum jump jump, size_t target)
{
	int32_t distance = (int32_t)(target - code_here(code) - SHORT_JUMP_SIZE);

	if (jump != CALL && distance >= INT8_MIN && distance <= INT8_MAX) {
		emit_byte(code, jump == ALWAYS ? 0xeb : 0x70 + jump);
		emit_byte(code, distance);
		return;
	}
	if (jump < ALWAYS)
		emit_byte(code, 0x0f);
	emit_byte(code, jump == CALL ? 0xe8 : jump == ALWAYS ? 0xe9 : 0x80 + jump);
	distance = (int32_t)(target - code_here(code) - sizeof(distance));
	g_byte_array_append(code->bytes, (const guint8 *)&distance, sizeof(distance));
}

void emit_hop(struct code *code, enum jump jump, size_t boundary)
{
	size_t end = code_here(code) + SHORT_JUMP_SIZE;

	emit_jump(code, jump, end + -end % boundary);
	code_align(code, boundary);
}

struct code code_begin(void)
{
	struct code code = { .bytes = g_byte_array_new() };

	emit(&code, "push rbx; push rbp; push r12; push r13; push r14; push r15;"
		    "mov r15, rdi; mov r14, rsi");
	return code;
}

void code_begin_loop(struct code *code)
{
	emit(code, "test r15, r15");
	code_align(code, 64);
	code->loop = code_here(code);
}

size_t code_padding_before_loop_end(size_t place)
{
	return place % JUMP_BOUNDARY + LOOP_END_SIZE >= JUMP_BOUNDARY ? -place % JUMP_BOUNDARY : 0;
}

void code_end_loop(struct code *code)
{
	if (code_padding_before_loop_end(code_here(code)))
		code_align(code, JUMP_BOUNDARY);
	emit(code, "dec r15");
	emit_jump(code, IF_NOT_ZERO, code->loop);
}

void code_return(struct code *code)
{
	/* Upper halves that are left in use slow the SSE code of later kernels. */
	if (cpu_has(AVX))
		emit(code, "vzeroupper");
	emit(code, "pop r15; pop r14; pop r13; pop r12; pop rbp; pop rbx; ret");
}

kernel_fn *code_install(struct code *code, struct bench *bench)
{
	g_autoptr(GByteArray) bytes = g_steal_pointer(&code->bytes);

	return bench_map_code(bench, bytes->data, bytes->len);
}

kernel_fn *code_finish(struct code *code, struct bench *bench)
{
	code_end_loop(code);
	code_return(code);
	return code_install(code, bench);
}

void emit_skip(struct code *code, enum jump jump, size_t size)
{
	emit_jump(code, jump, code_here(code) + SHORT_JUMP_SIZE + size);
	while (size--)
		emit_byte(code, 0xcc);
}
