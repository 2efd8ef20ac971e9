// SPDX-License-Identifier: MIT
/* Problem state needs translation. The hashed page table is the kind that every model has. */
#include "powerpc/cpu.h"

#define SLB_VALID BIT(27)
#define ENTRIES_IN_GROUP 8
#define PTE_VALID BIT(0)
#define PTE_READ_WRITE 0x2
#define PTE_COHERENT BIT(4)
#define PTE_USED (BIT(7) | BIT(8))

extern const char kernel_end[];

/* In virtual segment 0 and below 8 MiB, a page's hash is its number and its tag is 0. */
static void map(uint64_t start, uint64_t end)
{
	for (uint64_t page = start; page < end; page += PAGE_SIZE) {
		if (page >= HOLE ||
		    hypercall(H_ENTER, 0, page / PAGE_SIZE * ENTRIES_IN_GROUP, PTE_VALID,
			      page | PTE_READ_WRITE | PTE_COHERENT | PTE_USED))
			bail_out("cannot map the page at %#lx", page);
	}
}

void mmu_init(void)
{
	asm volatile("slbmte %0, %1; isync" : : "r"(0), "r"(SLB_VALID) : "memory");
	map(0, VECTOR_SCV + PAGE_SIZE);
	map(KERNEL_BASE, (uintptr_t)kernel_end);
}
