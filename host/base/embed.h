/* SPDX-License-Identifier: MIT */
/* Defines a string with a file's text. The path is from the top of the source. */
#ifndef BASE_EMBED_H
#define BASE_EMBED_H

#define EMBED(name, path)                                                            \
	__asm__(".pushsection .rodata\n.globl " #name "\n" #name ": .incbin \"" path \
		"\"\n.byte 0\n.popsection")

#endif
