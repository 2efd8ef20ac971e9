/* SPDX-License-Identifier: MIT */
/* A PC's own formats for a kernel: bzImage and multiboot. */
#ifndef ARCH_X86_IMAGE_H
#define ARCH_X86_IMAGE_H

#include "arch/architecture.h"

bool x86_inspect_image(const uint8_t *bytes, size_t size, struct image_facts *facts);

#endif
