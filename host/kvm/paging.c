// SPDX-License-Identifier: MIT
/* KVM_TRANSLATE will not do: SMAP hides user pages from it. */
#include "kvm/paging.h"

#define PAGE_SHIFT 12
#define PAGE_PRESENT 0x1u
#define PAGE_LARGE 0x80u
#define PAGE_ADDRESS UINT64_C(0x000ffffffffff000)
#define PAE_ROOT_ADDRESS UINT64_C(0xffffffe0)

static bool in_long_mode(const struct paging *paging)
{
	return paging->efer & EFER_LMA;
}

static unsigned int paging_levels(const struct paging *paging)
{
	if (in_long_mode(paging))
		return paging->cr4 & X86_CR4_LA57 ? 5 : 4;
	return paging->cr4 & X86_CR4_PAE ? 3 : 2;
}

bool paging_is_canonical(const struct paging *paging, uint64_t linear)
{
	unsigned int sign = PAGE_SHIFT + 9 * paging_levels(paging) - 1;

	return !in_long_mode(paging) || !(linear >> sign) || !(~linear >> sign);
}

static bool walk_page_tables(const struct paging *paging, uint64_t linear, uint64_t *physical)
{
	unsigned int levels = paging_levels(paging);
	bool narrow = levels == 2;
	bool has_large_pages = !narrow || (paging->cr4 & X86_CR4_PSE);
	unsigned int index_bits = narrow ? 10 : 9;
	size_t entry_size = PAGE_BYTES >> index_bits;
	uint64_t table = paging->cr3 & (levels == 3 ? PAE_ROOT_ADDRESS : PAGE_ADDRESS);

	for (unsigned int shift = PAGE_SHIFT + index_bits * (levels - 1);; shift -= index_bits) {
		uint64_t address = table + field(linear, shift, index_bits) * entry_size;
		uint64_t entry = 0;

		if (!paging->read_memory(paging->opaque, address, &entry, entry_size) ||
		    !(entry & PAGE_PRESENT))
			return false;
		table = entry & PAGE_ADDRESS;
		if (shift == PAGE_SHIFT || (has_large_pages && (entry & PAGE_LARGE))) {
			*physical = table >> shift << shift | field(linear, 0, shift);
			/* A 4 MiB page keeps its address's high bits low down. */
			if (narrow && shift != PAGE_SHIFT)
				*physical |= field(entry, 13, 8) << 32;
			return true;
		}
	}
}

bool paging_translate(const struct paging *paging, uint64_t linear, uint64_t *physical)
{
	if (!in_long_mode(paging))
		linear = (uint32_t)linear;
	*physical = linear;
	if (!(paging->cr0 & X86_CR0_PG))
		return true;
	return paging_is_canonical(paging, linear) && walk_page_tables(paging, linear, physical);
}

size_t paging_read(const struct paging *paging, uint64_t linear, void *data, size_t size)
{
	size_t done = 0;
	uint64_t physical;

	while (done < size && paging_translate(paging, linear + done, &physical)) {
		size_t part = PAGE_BYTES - physical % PAGE_BYTES;

		if (part > size - done)
			part = size - done;
		if (!paging->read_memory(paging->opaque, physical, (char *)data + done, part))
			break;
		done += part;
	}
	return done;
}
