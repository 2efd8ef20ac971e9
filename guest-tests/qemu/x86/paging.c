// SPDX-License-Identifier: MIT
/* Which accesses fault, what a fault leaves behind, and what makes the TLB forget a page. */
#include "test.h"
#include "x86/trap.h"

#define PAGE_GLOBAL 0x100
#define CR4_PGE 0x80
#define X87_SSE_AND_AVX 7
#define MOV_EAX 0xb8
#define RET 0xc3

static _Alignas(PAGE_SIZE) uint8_t pages[2][PAGE_SIZE];
static volatile unsigned int faults;

static void on_page_fault(struct trap_frame *frame)
{
	(void)frame;
	faults++;
	set_page_present((uintptr_t)pages[1], true);
}

static void unmap_second_page(void)
{
	faults = 0;
	set_trap_handler(VECTOR_PF, on_page_fault);
	set_page_present((uintptr_t)pages[1], false);
}

static void map_second_page(void)
{
	set_page_present((uintptr_t)pages[1], true);
	set_trap_handler(VECTOR_PF, NULL);
}

GUEST_TEST(a_setcc_that_faults_keeps_the_flags)
{
	for (uint64_t value = 1; value <= 4; value++) {
		bool zero, carry;

		unmap_second_page();
		asm volatile("cmp $3, %3; setp %0"
			     : "=m"(pages[1][0]), "=@ccz"(zero), "=@ccc"(carry)
			     : "r"(value));
		map_second_page();
		expect_eq(faults, 1, "page faults");
		/* The low bytes of the differences are fe, ff, 00 and 01. */
		expect_eq(pages[1][0], value == 2 || value == 3, "the parity of %u - 3",
			  (unsigned int)value);
		expect_eq(zero, value == 3, "ZF");
		expect_eq(carry, value < 3, "CF");
	}
}

/* With a second CPU, QEMU stops all others for an exchange that spans two pages. */
GUEST_TEST(an_unaligned_exchange_that_faults_keeps_the_flags)
{
	uint64_t value = 0;
	bool carry;

	unmap_second_page();
	asm volatile("stc; xchg %0, -4(%2)"
		     : "+r"(value), "=@ccc"(carry)
		     : "r"(pages[1])
		     : "memory");
	map_second_page();
	expect_eq(faults, 1, "page faults");
	expect_eq(carry, true, "CF");
}

GUEST_TEST(a_narrow_operand_may_end_where_memory_does)
{
	set_cr4_bits(CR4_OSXSAVE, true);
	asm volatile("xsetbv" : : "a"(X87_SSE_AND_AVX), "c"(0), "d"(0));
	unmap_second_page();
	asm volatile("vfmadd231ss -4(%0), %%xmm1, %%xmm0; vfnmsub132sd -8(%0), %%xmm1, %%xmm0;"
		     "cvtdq2pd -8(%0), %%xmm0; vcvtdq2pd -16(%0), %%ymm0"
		     :
		     : "r"(pages[1])
		     : "memory");
	map_second_page();
	expect_eq(faults, 0, "page faults");
}

static void reload_cr3(void)
{
	asm volatile("mov %%cr3, %%rax; mov %%rax, %%cr3" : : : "rax", "memory");
}

static void invalidate_first_page(void)
{
	asm volatile("invlpg (%0)" : : "r"(pages[0]) : "memory");
}

static void toggle_pge(void)
{
	set_cr4_bits(CR4_PGE, false);
	set_cr4_bits(CR4_PGE, true);
}

/* Each page has a function that returns its number. The first's address gets each in turn. */
static void check_flush(const char *name, uint64_t global, void (*flush)(void))
{
	volatile uint64_t *entry = &page_table[(uintptr_t)pages[0] / PAGE_SIZE];
	uint32_t (*volatile function)(void) = (uint32_t(*)(void))(uintptr_t)pages[0];
	uint64_t own = *entry;

	for (uint8_t number = 0; number < 2; number++)
		memcpy(pages[number], (uint8_t[]){ MOV_EAX, number, 0, 0, 0, RET }, 6);
	for (unsigned int turn = 0; turn < 4; turn++) {
		reload_cr3();
		*entry = (own + turn % 2 * (uint64_t)PAGE_SIZE) | global;
		flush();
		expect_eq(*(volatile uint8_t *)&pages[0][1], turn % 2, "data after %s", name);
		expect_eq(function(), turn % 2, "code after %s", name);
	}
	*entry = own;
	invalidate_first_page();
}

GUEST_TEST(each_flush_brings_a_pages_new_code_and_data)
{
	check_flush("a write to CR3 without PGE", PAGE_GLOBAL, reload_cr3);
	set_cr4_bits(CR4_PGE, true);
	check_flush("a write to CR3", 0, reload_cr3);
	check_flush("INVLPG", 0, invalidate_first_page);
	check_flush("INVLPG of a global page", PAGE_GLOBAL, invalidate_first_page);
	check_flush("a change of PGE", PAGE_GLOBAL, toggle_pge);
	set_cr4_bits(CR4_PGE, false);
}
