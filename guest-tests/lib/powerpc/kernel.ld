/* SPDX-License-Identifier: MIT */
/* Code and data get pages of their own: an emulator slows down on stores near code. */
ENTRY(boot_entry)

PHDRS {
	text PT_LOAD FLAGS(5);
	data PT_LOAD FLAGS(6);
}

SECTIONS {
	/* pseries adds 4 MiB to each load address, and starts at the image's first byte. */
	. = 4M;
	.text : AT(0) { *(.boot) *(.text .text.*) *(.sfpr) } :text
	. = ALIGN(4K);
	.rodata : { *(.rodata .rodata.*) } :data
	guest_tests : {
		__start_guest_tests = .;
		*(guest_tests)
		__stop_guest_tests = .;
	}
	.data : { *(.data .data.*) }
	.got : ALIGN(256) { *(.got .toc) }
	.bss : { *(.bss .bss.*) *(COMMON) }
	kernel_end = .;
	/DISCARD/ : { *(.note.*) *(.eh_frame) *(.comment) }
}
