// SPDX-License-Identifier: MIT
/* Checks the sizes of caches, TLBs and predictor, and applies a user's changes to them. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/util.h"
#include "uarch/geometry.h"

#define MAX_FIRST_LEVEL_ENTRIES 8192
#define SEPARATORS "+,"
#define BLANKS " \t"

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

/* Saturates, which leaves the refusal to check_part(). */
static bool take_number(const char **text, uint32_t *number)
{
	unsigned long long value;
	char *end;

	*text += strspn(*text, BLANKS);
	if (**text < '0' || **text > '9')
		return false;
	value = strtoull(*text, &end, 10);
	if (value <= UINT32_MAX && (same_letter(*end, 'k') || same_letter(*end, 'm')))
		value *= same_letter(*end++, 'k') ? KIB(1) : MIB(1);
	*number = value < UINT32_MAX ? (uint32_t)value : UINT32_MAX;
	*text = end + strspn(end, BLANKS);
	return true;
}

static bool take_change(struct vpmu_geometry *geometry, const char **text, struct vpmu_error *error)
{
	size_t length = strcspn(*text, "=" BLANKS SEPARATORS);
	enum vpmu_part part = 0;
	struct vpmu_shape *shape;
	char name[24];
	bool valid;

	snprintf(name, sizeof(name), "%.*s", (int)(length < sizeof(name) ? length : sizeof(name)),
		 *text);
	while (part < VPMU_PARTS && !same_name(parts[part].name, name))
		part++;
	if (part == VPMU_PARTS)
		return refuse(error, "the geometry has no part '%s'", name);

	shape = &geometry->parts[part];
	*text += length + strspn(*text + length, BLANKS);
	valid = *(*text)++ == '=' && take_number(text, &shape->size);
	if (valid && has_ways(part) && **text == '/') {
		++*text;
		valid = take_number(text, &shape->ways);
	}
	if (valid && strchr(SEPARATORS, **text))
		return true;
	return refuse(error, "write %s=%s, in decimal with an optional K or M", parts[part].name,
		      has_ways(part) ? "SIZE or SIZE/WAYS" : "NUMBER");
}

bool vpmu_geometry_change(struct vpmu_geometry *geometry, const char *changes,
			  struct vpmu_error *error)
{
	struct vpmu_geometry changed = *geometry;

	while (*(changes += strspn(changes, BLANKS SEPARATORS))) {
		if (!take_change(&changed, &changes, error))
			return false;
	}
	if (!geometry_check(&changed, error))
		return false;
	*geometry = changed;
	return true;
}
