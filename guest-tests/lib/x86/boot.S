/* SPDX-License-Identifier: MIT */
/* From the multiboot loader, or from a start-up IPI, to C in long mode. */
#include "layout.h"

#define MULTIBOOT_MAGIC 0x1badb002
#define LARGE_PAGE_SIZE 0x200000

	.section .multiboot, "a"
	.long MULTIBOOT_MAGIC, 0, -MULTIBOOT_MAGIC

	.text
	.code32
	.globl boot_entry
boot_entry:
	mov $page_table, %edi
	mov $PAGE_FOR_ALL, %eax
1:	mov %eax, (%edi)
	add $8, %edi
	add $PAGE_SIZE, %eax
	cmp $MAPPED_SIZE, %eax
	jb 1b

	lgdt gdt_pointer
	mov %ebx, %edi
	mov $stacks + STACK_SIZE, %esp
	mov $first_cpu_main, %esi

/* Calls %esi(%edi) in long mode. */
enter_long_mode:
	mov $CR4_PAE | CR4_OSFXSR, %eax
	mov %eax, %cr4
	mov $level4_table, %eax
	mov %eax, %cr3
	mov $MSR_EFER, %ecx
	mov $EFER_LME | EFER_SCE, %eax
	xor %edx, %edx
	wrmsr
	mov $CR0_PG | CR0_NE | CR0_MP | CR0_PE, %eax
	mov %eax, %cr0
	ljmp $KERNEL_CS, $1f

	.code64
1:	mov $KERNEL_DS, %eax
	mov %eax, %ss
	mov $USER_DS, %eax
	mov %eax, %ds
	mov %eax, %es
	/* The upper halves are undefined after the switch. */
	mov %esp, %esp
	mov %esi, %esi
	mov %edi, %edi
	call *%rsi

	.code32
second_cpu_protected:
	mov $stacks + 2 * STACK_SIZE, %esp
	mov $second_cpu_main, %esi
	jmp enter_long_mode

/* Runs from a copy at SECOND_CPU_START. */
	.code16
	.globl trampoline, trampoline_end
trampoline:
	lgdtl %cs:gdt_pointer - trampoline
	mov $CR0_PE, %eax
	mov %eax, %cr0
	ljmpl $KERNEL_CS32, $second_cpu_protected
gdt_pointer:
	.word gdt_end - gdt - 1
	.long gdt
trampoline_end:

	.data
	.balign PAGE_SIZE
level4_table:
	.quad level3_table + PAGE_FOR_ALL
	.balign PAGE_SIZE
level3_table:
	.quad memory_directory + PAGE_FOR_ALL, 0, 0, apic_directory + PAGE_FOR_ALL
	.balign PAGE_SIZE
memory_directory:
	.rept MAPPED_SIZE / LARGE_PAGE_SIZE
	.quad page_table + (. - memory_directory) / 8 * PAGE_SIZE + PAGE_FOR_ALL
	.endr
	.balign PAGE_SIZE
apic_directory:
	.skip APIC_BASE / LARGE_PAGE_SIZE % 512 * 8
	.quad APIC_BASE + PAGE_LARGE + PAGE_FOR_ALL
	.balign PAGE_SIZE

	.globl gdt
gdt:
	.quad 0
	.quad 0x00af9b000000ffff	/* KERNEL_CS */
	.quad 0x00cf93000000ffff	/* KERNEL_DS */
	.quad 0x00cffb000000ffff	/* USER_CS32 */
	.quad 0x00cff3000000ffff	/* USER_DS */
	.quad 0x00affb000000ffff	/* USER_CS */
	.quad 0x00cff3000000ffff	/* SYSEXIT_DS */
	.quad 0x00cf9b000000ffff	/* KERNEL_CS32 */
	.quad 0x0000ec0000080000, 0	/* CALL_GATE, whose user fills in the offset */
	.skip 16 * MAX_CPUS		/* FIRST_TSS */
gdt_end:

	.bss
	.balign PAGE_SIZE
	.globl page_table
page_table:
	.skip MAPPED_SIZE / PAGE_SIZE * 8
stacks:
	.skip MAX_CPUS * STACK_SIZE
