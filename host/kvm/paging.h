/* SPDX-License-Identifier: MIT */
/* x86 page tables, none of which is trusted. */
#ifndef KVM_PAGING_H
#define KVM_PAGING_H

#include <asm/processor-flags.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PAGE_BYTES 4096u
#define EFER_LME (1u << 8)
#define EFER_LMA (1u << 10)

struct paging {
	uint64_t cr0, cr3, cr4, efer;
	bool (*read_memory)(void *opaque, uint64_t address, void *data, size_t size);
	void *opaque;
};

static inline uint64_t field(uint64_t value, unsigned int shift, unsigned int width)
{
	return (value >> shift) & ((UINT64_C(1) << width) - 1);
}

bool paging_is_canonical(const struct paging *paging, uint64_t linear);

bool paging_translate(const struct paging *paging, uint64_t linear, uint64_t *physical);

/* Ignores page permissions. Returns how much came before anything unmapped, or not memory. */
size_t paging_read(const struct paging *paging, uint64_t linear, void *data, size_t size);

#endif
