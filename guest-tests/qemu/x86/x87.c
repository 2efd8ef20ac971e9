// SPDX-License-Identifier: MIT
/*
 * The addresses of the last x87 instruction and its operand, through every save and restore.
 *
 * With REX.W each is a 64-bit offset. Without, it is a 32-bit offset and a selector. A restore
 * clears what its form lacks, so only the low 32 bits pass from one form to the other.
 */
#include "test.h"
#include "x86/cpu.h"

/* Either an offset, or a selector above an offset. */
#define INSTRUCTION UINT64_C(0x3312345678)
#define OPERAND UINT64_C(0x2b9abcdef0)
#define CONTROL_AT_RESET 0x37f
/* AMD's CPUs save the pointers only while an exception is pending. */
#define CONTROL_INVALID_UNMASKED 0x37e
#define STATUS_INVALID_PENDING 0x8081
#define MXCSR_AT_RESET 0x1f80
#define ALL_EMPTY 0xffff
#define X87_STATE 1

struct area {
	_Alignas(64) uint16_t control;
	uint16_t status, tags, opcode;
	uint64_t instruction, operand;
	uint32_t mxcsr;
	uint8_t registers[484];
	uint64_t components, rest_of_header[7];
};

struct form {
	const char *name;
	void (*run)(struct area *area);
	bool rex_w;
};

#define DEFINE_FORM(name)                                                         \
	static void name(struct area *area)                                       \
	{                                                                         \
		asm volatile(#name " %0" : "+m"(*area) : "a"(X87_STATE), "d"(0)); \
	}

DEFINE_FORM(fxsave)
DEFINE_FORM(fxsave64)
DEFINE_FORM(xsave)
DEFINE_FORM(xsave64)
DEFINE_FORM(xsaveopt)
DEFINE_FORM(xsaveopt64)
DEFINE_FORM(fxrstor)
DEFINE_FORM(fxrstor64)
DEFINE_FORM(xrstor)
DEFINE_FORM(xrstor64)

static const struct form saves[] = {
	{ "fxsave", fxsave, false },	 { "fxsave64", fxsave64, true },
	{ "xsave", xsave, false },	 { "xsave64", xsave64, true },
	{ "xsaveopt", xsaveopt, false }, { "xsaveopt64", xsaveopt64, true },
};

static const struct form restores[] = {
	{ "fxrstor", fxrstor, false },
	{ "fxrstor64", fxrstor64, true },
	{ "xrstor", xrstor, false },
	{ "xrstor64", xrstor64, true },
};

static void check_pair(const struct form *restore, const struct form *save)
{
	uint64_t kept = restore->rex_w == save->rex_w ? UINT64_MAX : UINT32_MAX;
	struct area before = { .control = CONTROL_INVALID_UNMASKED,
			       .status = STATUS_INVALID_PENDING,
			       .instruction = INSTRUCTION,
			       .operand = OPERAND,
			       .mxcsr = MXCSR_AT_RESET,
			       .components = X87_STATE };
	struct area after = { 0 };

	/* A restore must replace all of what the other form has left. */
	restores[!restore->rex_w].run(&before);
	restore->run(&before);
	save->run(&after);
	asm volatile("fninit");
	expect_eq(after.instruction, INSTRUCTION & kept, "instruction after %s and %s",
		  restore->name, save->name);
	expect_eq(after.operand, OPERAND & kept, "operand after %s and %s", restore->name,
		  save->name);
}

GUEST_TEST(rex_w_chooses_the_form_of_the_x87_pointers)
{
	set_cr4_bits(CR4_OSXSAVE, true);
	for (size_t restore = 0; restore < ARRAY_SIZE(restores); restore++) {
		for (size_t save = 0; save < ARRAY_SIZE(saves); save++)
			check_pair(&restores[restore], &saves[save]);
	}
}

static void check_environment(const char *name, uint64_t offset_mask)
{
	uint32_t got[7];

	asm volatile("fnstenv %0; fninit" : "=m"(got));
	expect_eq(got[3], INSTRUCTION & offset_mask, "instruction after %s", name);
	expect_eq((uint16_t)got[4], INSTRUCTION >> 32, "its selector after %s", name);
	expect_eq(got[5], OPERAND & offset_mask, "operand after %s", name);
	expect_eq((uint16_t)got[6], OPERAND >> 32, "its selector after %s", name);
}

GUEST_TEST(fldenv_and_frstor_load_the_x87_pointers)
{
	static const uint32_t wide[27] = { CONTROL_AT_RESET,  0,
					   ALL_EMPTY,	      (uint32_t)INSTRUCTION,
					   INSTRUCTION >> 32, (uint32_t)OPERAND,
					   OPERAND >> 32 };
	static const uint16_t narrow[47] = { CONTROL_AT_RESET,	0,
					     ALL_EMPTY,		(uint16_t)INSTRUCTION,
					     INSTRUCTION >> 32, (uint16_t)OPERAND,
					     OPERAND >> 32 };

	asm volatile("fninit; fldenv %0" : : "m"(wide));
	check_environment("fldenv", UINT32_MAX);
	asm volatile("frstor %0" : : "m"(wide));
	check_environment("frstor", UINT32_MAX);
	asm volatile("fldenvs %0" : : "m"(narrow));
	check_environment("a 16-bit fldenv", UINT16_MAX);
	asm volatile("frstors %0" : : "m"(narrow));
	check_environment("a 16-bit frstor", UINT16_MAX);
}
