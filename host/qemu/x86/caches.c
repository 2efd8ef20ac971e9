// SPDX-License-Identifier: GPL-2.0-or-later
/* Not through QEMU's own descriptions, which abort on shapes that no real cache has. */
#include "qemu/osdep.h"
#include "qemu/bitops.h"
#include "qemu/units.h"

#include "qemu/x86/caches.h"

#define LEAF_DESCRIPTORS 0x2
#define LEAF_CACHES 0x4
#define LEAF_AMD_L1 0x80000005
#define LEAF_AMD_OUTER 0x80000006
#define LEAF_AMD_CACHES 0x8000001d

#define SEE_LEAF_CACHES 0xff
#define TYPE_INSTRUCTIONS 2
#define AMD_L3_UNIT (512 * KiB)

/* One subleaf of either vendor's list. */
static void describe_cache(const struct vpmu_geometry *geometry, struct vpmu_cpuid *regs)
{
	uint32_t type = extract32(regs->eax, 0, 5), level = extract32(regs->eax, 5, 3);
	uint32_t line = geometry->parts[VPMU_PART_LINE].size;
	struct vpmu_shape shape = geometry->parts[level == 3		    ? VPMU_PART_L3 :
						  level == 2		    ? VPMU_PART_L2 :
						  type == TYPE_INSTRUCTIONS ? VPMU_PART_L1I :
									      VPMU_PART_L1D];

	if (!type || !shape.size) {
		*regs = (struct vpmu_cpuid){ 0 };
		return;
	}
	regs->ebx = (shape.ways - 1) << 22 | (line - 1);
	regs->ecx = shape.size / shape.ways / line - 1;
}

/* The nearest below, of those that AMD has a code for. */
static uint32_t amd_ways(uint32_t ways)
{
	static const uint8_t by_code[] = { 0, 1, 2, 0, 4, 0, 8, 0, 16, 0, 32, 48, 64, 96, 128 };
	uint32_t code = ARRAY_SIZE(by_code) - 1;

	while (!by_code[code] || by_code[code] > ways)
		code--;
	return code;
}

/* The line's size, and one line for each tag. */
static uint32_t amd_line(const struct vpmu_geometry *geometry)
{
	return 1 << 8 | MIN(geometry->parts[VPMU_PART_LINE].size, 128);
}

static uint32_t amd_l1(const struct vpmu_geometry *geometry, enum vpmu_part part)
{
	struct vpmu_shape shape = geometry->parts[part];

	return MIN(DIV_ROUND_UP(shape.size, KiB), UINT8_MAX) << 24 | shape.ways << 16 |
	       amd_line(geometry);
}

static uint32_t amd_outer(const struct vpmu_geometry *geometry, enum vpmu_part part, uint32_t unit,
			  int shift)
{
	struct vpmu_shape shape = geometry->parts[part];

	if (!shape.size)
		return 0;
	return MIN(DIV_ROUND_UP(shape.size, unit), UINT32_MAX >> shift) << shift |
	       amd_ways(shape.ways) << 12 | amd_line(geometry);
}

void x86_describe_caches(const struct vpmu_geometry *geometry, uint32_t leaf,
			 struct vpmu_cpuid *regs)
{
	switch (leaf) {
	case LEAF_DESCRIPTORS:
		/* Another vendor's CPU has none. */
		if (regs->eax)
			*regs = (struct vpmu_cpuid){ .eax = SEE_LEAF_CACHES << 8 | 1 };
		break;
	case LEAF_CACHES:
	case LEAF_AMD_CACHES:
		describe_cache(geometry, regs);
		break;
	case LEAF_AMD_L1:
		regs->ecx = amd_l1(geometry, VPMU_PART_L1D);
		regs->edx = amd_l1(geometry, VPMU_PART_L1I);
		break;
	case LEAF_AMD_OUTER:
		regs->ecx = amd_outer(geometry, VPMU_PART_L2, KiB, 16);
		regs->edx = amd_outer(geometry, VPMU_PART_L3, AMD_L3_UNIT, 18);
		break;
	default:
		break;
	}
}
