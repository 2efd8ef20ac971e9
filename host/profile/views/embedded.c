// SPDX-License-Identifier: MIT
#include "profile/views/embedded.h"

#define EMBED(name, file)                                        \
	__asm__(".pushsection .rodata\n.globl " #name "\n" #name \
		": .incbin \"host/profile/views/" file "\"\n.byte 0\n.popsection")

EMBED(flamegraph_script, "flamegraph.js");
EMBED(page_script, "page.js");
EMBED(page_style, "page.css");
