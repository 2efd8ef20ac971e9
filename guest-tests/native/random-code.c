// SPDX-License-Identifier: MIT
/*
 * Usage: random-code SEED TRIALS
 * Writes random integer code over the last, and runs it on memory of which one page faults. Prints
 * for each trial the faults, and a digest of the registers and memory at each and at the end.
 */
#include <inttypes.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdio.h>
#include "native.h"

#define CODE 0x20000000
#define DATA 0x10000000
#define BOUNDARY (DATA + PAGE)
/* No access is further than this from the boundary. */
#define REACH 1536L
#define INSTRUCTIONS 40
/* Without AF, which logic leaves undefined. */
#define DEFINED_FLAGS 0x8c5
#define PUT(...) put((const uint8_t[]){ __VA_ARGS__ }, sizeof((const uint8_t[]){ __VA_ARGS__ }))

enum {
	RAX,
	RCX,
	RDX,
	RBX,
	RSP,
	R13 = 13,
	REGISTERS = 16
};

/* A second mapping of the data, which is always readable. */
static uint8_t *view, *next;
static uint64_t seen;
static unsigned int faults;
static sigjmp_buf caller;
static greg_t initial[NGREG];

static void put(const uint8_t *bytes, size_t size)
{
	next = mempcpy(next, bytes, size);
}

/* The others hold addresses. */
static unsigned int draw_register(void)
{
	unsigned int number;

	do
		number = draw_below(REGISTERS);
	while (number == RBX || number == RSP || number == R13);
	return number;
}

/* @opcode may start with 0x0f. @rm is a register, or else memory near it. */
static void put_form(unsigned int opcode, unsigned int bits, unsigned int reg, unsigned int rm,
		     bool memory)
{
	if (bits == 16)
		PUT(0x66);
	PUT(0x40 | (bits == 64) << 3 | reg >> 3 << 2 | rm >> 3);
	if (opcode > UINT8_MAX)
		PUT(opcode >> 8);
	PUT(opcode, (memory ? 0x40 : 0xc0) | reg % 8 << 3 | rm % 8);
	if (memory && rm % 8 == RSP)
		PUT(0x24);
	if (memory)
		PUT(draw_below(80) - 40);
}

static void put_with_operand(unsigned int opcode, unsigned int bits, unsigned int reg)
{
	static const uint8_t bases[] = { RBX, RSP, R13 };

	if (draw_below(3))
		put_form(opcode, bits, reg, bases[draw_below(COUNT_OF(bases))], true);
	else
		put_form(opcode, bits, reg, draw_register(), false);
}

/* After an instruction that leaves some flags undefined. */
static void put_comparison(unsigned int reg)
{
	put_form(0x39, 64, reg, draw_register(), false);
}

static void put_instruction(void)
{
	/* MOV, XCHG, TEST, MOVZX, MOVSX and XADD */
	static const uint16_t moves[] = { 0x88, 0x89,  0x89,  0x8a,  0x8b,  0x8b, 0x87,
					  0x85, 0xfb6, 0xfb7, 0xfbe, 0xfbf, 0xfc1 };
	static const uint8_t sizes[] = { 16, 32, 64, 64 }, shifts[] = { 0, 1, 4, 5, 7 };
	unsigned int reg = draw_register(), bits = sizes[draw_below(COUNT_OF(sizes))];
	unsigned int choice = draw_below(16);
	uint8_t *skipped;

	switch (draw_below(12)) {
	case 0 ... 2:
		return put_with_operand(moves[draw_below(COUNT_OF(moves))], bits, reg);
	case 3 ... 4: /* ADD to CMP */
		return put_with_operand(choice / 2 << 3 | draw_below(4), bits, reg);
	case 5: /* the same, of a constant */
		put_with_operand(0x83, bits, choice / 2);
		return PUT(draw());
	case 6: /* CMOV or SET */
		return put_with_operand((draw_below(2) ? 0xf40 : 0xf90) | choice, bits, reg);
	case 7: /* PUSH and POP */
		for (unsigned int i = 0; i <= choice / 4; i++, reg = draw_register())
			PUT(0x40 | reg >> 3, (choice % 2 ? 0x50 : 0x58) | reg % 8);
		return;
	case 8: /* a shift by CL */
		put_form(0xd3, bits, shifts[choice % COUNT_OF(shifts)], reg, false);
		return put_comparison(reg);
	case 9: /* NOT, NEG, MUL or IMUL */
		put_with_operand(0xf7, bits, 2 + choice % 4);
		return put_comparison(reg);
	case 10: /* RDX = 0, and DIV by an odd RCX */
		PUT(0x31, 0xd2, 0x83, 0xc9, 0x01);
		put_form(0xf7, bits, 6, RCX, false);
		return put_comparison(reg);
	default: /* a conditional jump over a LEA */
		PUT(0x70 | choice, 0);
		skipped = next;
		put_form(0x8d, bits, reg, draw_register(), true);
		skipped[-1] = next - skipped;
	}
}

/* The code starts and ends with a fault at address 0, at which the registers are swapped. */
static void put_switch(void)
{
	PUT(0x80, 0x3c, 0x25, 0, 0, 0, 0, 0);
}

static void note_state(const greg_t *registers)
{
	greg_t flags = registers[REG_EFL] & DEFINED_FLAGS;

	seen = digest(seen, registers, (REG_RIP + 1) * sizeof(*registers));
	seen = digest(seen, &flags, sizeof(flags));
	seen = digest(seen, view + PAGE - REACH, 2 * REACH);
}

static void handle_fault(int number, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;

	(void)number;
	if (registers[REG_RIP] == initial[REG_RIP] - 8) {
		memcpy(registers, initial, (REG_EFL + 1) * sizeof(*registers));
		return;
	}
	note_state(registers);
	if (!info->si_addr)
		siglongjmp(caller, 1);
	faults++;
	protect((uintptr_t)info->si_addr, PAGE, PROT_READ | PROT_WRITE);
}

static void prepare_trial(uint8_t *code)
{
	static const int addresses[] = { REG_RBX, REG_RSP, REG_R13 };

	next = code;
	put_switch();
	for (int i = 0; i < REG_RIP; i++)
		initial[i] = (greg_t)draw();
	for (size_t i = 0; i < COUNT_OF(addresses); i++)
		initial[addresses[i]] = BOUNDARY - 64 + draw_below(128);
	initial[REG_RIP] = (greg_t)next;
	initial[REG_EFL] = (greg_t)draw() & DEFINED_FLAGS;
	for (int i = 0; i < INSTRUCTIONS; i++)
		put_instruction();
	put_switch();
	protect(DATA, 2 * PAGE, PROT_READ | PROT_WRITE);
	if (draw_below(4)) {
		uintptr_t page = draw_below(2) ? DATA : BOUNDARY;

		protect(page, PAGE, draw_below(2) ? PROT_NONE : PROT_READ);
	}
	seen = faults = 0;
}

static void run_trial(uint8_t *code)
{
	if (!sigsetjmp(caller, true))
		((void (*)(void))code)();
}

int main(int argc, char **argv)
{
	long trials = read_arguments(argc, argv);
	uint8_t *code = map_at(CODE, 2 * PAGE, PROT_READ | PROT_WRITE | PROT_EXEC);

	view = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (view == MAP_FAILED ||
	    mremap(view, 0, 2 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, DATA) == MAP_FAILED)
		err(1, "mmap");
	on_fault(handle_fault);
	for (long trial = 0; trial < trials; trial++) {
		/* Some of it runs over the end of a page. */
		uint8_t *start = code + PAGE - draw_below(512);

		prepare_trial(start);
		run_trial(start);
		printf("%ld: %u faults, %016" PRIx64 "\n", trial, faults, seen);
	}
	return 0;
}
