/* SPDX-License-Identifier: MIT */
/* Where a kernel's BTF puts the members of its structs. */
#ifndef ARCH_BTF_MEMBERS_H
#define ARCH_BTF_MEMBERS_H

#include <bpf/btf.h>
#include <stdint.h>

/* The struct, or the typedef of one, that has this name. NULL if there is none. */
const struct btf_type *named_type(const struct btf *btf, const char *name);

/* In bits, or -1. It may lie within unnamed structs and unions. */
int64_t member_position(const struct btf *btf, const char *type_name, const char *name);

#endif
