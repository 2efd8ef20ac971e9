// SPDX-License-Identifier: MIT
/* Checks the sizes of caches, TLBs and predictor, and applies a user's changes to them. */
#include <inttypes.h>
#include <stdio.h>

#include "core/error.h"
#include "core/util.h"
#include "uarch/changes.h"
#include "uarch/geometry.h"

/* clang-format off */
static const struct {
	const char *name;
	uint32_t least, most; /* entries */
	bool power_of_two;
} parts[VPMU_PARTS] = {
	[VPMU_PART_L1I] = { "l1i", 1, MAX_FIRST_LEVEL_ENTRIES, false },
	[VPMU_PART_L1D] = { "l1d", 1, MAX_FIRST_LEVEL_ENTRIES, false },
	[VPMU_PART_L2] = { "l2", 1, MIB(4), false },
	[VPMU_PART_L3] = { "l3", 0, MIB(4), false },
	[VPMU_PART_ITLB] = { "itlb", 1, MAX_FIRST_LEVEL_ENTRIES, false },
	[VPMU_PART_DTLB] = { "dtlb", 1, MAX_FIRST_LEVEL_ENTRIES, false },
	[VPMU_PART_TLB2] = { "tlb2", 0, KIB(64), false },
	[VPMU_PART_LINE] = { "line", 16, 256, true },
	[VPMU_PART_PAGE] = { "page", KIB(4), MIB(16), true },
	[VPMU_PART_DIRECTIONS] = { "directions", 2, MIB(1), true },
	[VPMU_PART_HISTORY] = { "history", 0, 32, false },
	[VPMU_PART_TARGETS] = { "targets", 2, KIB(64), true },
	[VPMU_PART_RETURNS] = { "returns", 1, KIB(1), false },
};
/* clang-format on */

const char *vpmu_part_name(enum vpmu_part part)
{
	return (size_t)part < ARRAY_SIZE(parts) ? parts[part].name : NULL;
}

void vpmu_shape_text(struct vpmu_shape shape, char *text, size_t size)
{
	uint32_t unit = shape.size < KIB(8) ? 1 : shape.size % MIB(1) == 0 ? MIB(1) : KIB(1);
	char ways[16] = "";

	if (shape.size % unit)
		unit = 1;
	if (shape.ways && shape.size)
		snprintf(ways, sizeof(ways), "/%" PRIu32, shape.ways);
	snprintf(text, size, "%" PRIu32 "%s%s", shape.size / unit,
		 unit == MIB(1) ? "M" :
		 unit == KIB(1) ? "K" :
				  "",
		 ways);
}

static bool has_ways(enum vpmu_part part)
{
	return part <= VPMU_PART_TLB2;
}

static bool is_power_of_two(uint32_t number)
{
	return number && !(number & (number - 1));
}

static bool check_part(const struct vpmu_geometry *geometry, enum vpmu_part part,
		       struct vpmu_error *error)
{
	const struct vpmu_shape *shape = &geometry->parts[part];
	uint32_t unit = part <= VPMU_PART_L3 ? geometry->parts[VPMU_PART_LINE].size : 1;
	uint32_t entries = shape->size / unit;
	const char *name = parts[part].name;

	if (entries < parts[part].least || entries > parts[part].most)
		return refuse(error, "%s must be from %" PRIu64 " to %" PRIu64 "%s", name,
			      (uint64_t)parts[part].least * unit, (uint64_t)parts[part].most * unit,
			      unit > 1 ? " bytes" : "");
	if (parts[part].power_of_two && !is_power_of_two(entries))
		return refuse(error, "%s must be a power of two", name);
	if (!has_ways(part) || !shape->size)
		return true;
	if (!shape->ways || shape->ways > MAX_WAYS)
		return refuse(error, "%s must have from 1 to %d ways", name, MAX_WAYS);
	if (shape->size % (unit * shape->ways) || !is_power_of_two(entries / shape->ways))
		return refuse(error,
			      "%s with %" PRIu32 " ways must be %" PRIu32
			      " times a power of two; give other ways as %s=SIZE/WAYS",
			      name, shape->ways, unit * shape->ways, name);
	return true;
}

bool geometry_check(const struct vpmu_geometry *geometry, struct vpmu_error *error)
{
	/* From the end, since the caches are judged by the line. */
	for (int part = VPMU_PARTS - 1; part >= 0; part--) {
		if (!check_part(geometry, part, error))
			return false;
	}
	return true;
}

bool geometry_set(struct vpmu_geometry *geometry, enum vpmu_part part, const char *value,
		  struct vpmu_error *error)
{
	struct vpmu_shape *shape = &geometry->parts[part];
	bool valid = take_number(&value, &shape->size);

	if (valid && has_ways(part) && *value == '/') {
		value++;
		valid = take_number(&value, &shape->ways);
	}
	return (valid && !*value) ||
	       refuse(error, "write %s=%s, in decimal with an optional K or M", parts[part].name,
		      has_ways(part) ? "SIZE or SIZE/WAYS" : "NUMBER");
}

static bool change_part(void *geometry, const char *name, const char *value,
			struct vpmu_error *error)
{
	for (enum vpmu_part part = 0; part < VPMU_PARTS; part++) {
		if (same_name(parts[part].name, name))
			return geometry_set(geometry, part, value, error);
	}
	return refuse(error, "the geometry has no part '%s'", name);
}

bool vpmu_geometry_change(struct vpmu_geometry *geometry, const char *changes,
			  struct vpmu_error *error)
{
	struct vpmu_geometry changed = *geometry;

	if (!for_each_change(changes, change_part, &changed, error) ||
	    !geometry_check(&changed, error))
		return false;
	*geometry = changed;
	return true;
}
