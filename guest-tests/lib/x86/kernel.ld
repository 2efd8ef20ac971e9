/* SPDX-License-Identifier: MIT */
/* Code and data get pages of their own: an emulator slows down on stores near code. */
ENTRY(boot_entry)

PHDRS {
	text PT_LOAD FLAGS(5);
	data PT_LOAD FLAGS(6);
}

SECTIONS {
	. = 1M;
	.text : { *(.multiboot) *(.text .text.*) } :text
	. = ALIGN(4K);
	.rodata : { *(.rodata .rodata.*) } :data
	guest_tests : {
		__start_guest_tests = .;
		*(guest_tests)
		__stop_guest_tests = .;
	}
	.data : { *(.data .data.*) }
	.bss : { *(.bss .bss.*) *(COMMON) }
	/DISCARD/ : { *(.note.*) *(.eh_frame) *(.comment) }
}
