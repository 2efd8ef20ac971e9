// SPDX-License-Identifier: MIT
/* The POWER cost model: which instructions branch, load or store, and their cycles. */
#include <vpmu/cost.h>
#include <vpmu/private/costs.h>

#include "core/util.h"

#define PREFIX 1
#define LINKS(word) ((word)&1)
#define BO_ALWAYS 0x14

#define AMONG(value, ...)                               \
	among(value, (const uint16_t[]){ __VA_ARGS__ }, \
	      sizeof((const uint16_t[]){ __VA_ARGS__ }) / sizeof(uint16_t))

static bool among(uint32_t value, const uint16_t *list, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (list[i] == value)
			return true;
	}
	return false;
}

static uint32_t primary(uint32_t word)
{
	return word >> 26;
}

static uint32_t extended(uint32_t word)
{
	return word >> 1 & 0x3ff;
}

/* Of that kind, unless its BO field tests something. */
static struct vpmu_cost branch(uint32_t options, enum vpmu_event kind)
{
	return (struct vpmu_cost){
		.flow = (options & BO_ALWAYS) == BO_ALWAYS ? VPMU_FLOW_BRANCH :
							     VPMU_FLOW_CONDITIONAL,
		.branch = kind,
		.cycles = kind == VPMU_EVENT_FAR_BRANCHES ? FAR_TRANSFER : SIMPLE,
	};
}

static uint32_t opcode_31_cycles(uint32_t word)
{
	uint32_t opcode = extended(word), without_oe = opcode & 0x1ff;
	uint32_t spr = (word >> 16 & 0x1f) | (word >> 6 & 0x3e0);

	/* mod*, and div*, which share their low bits */
	if (AMONG(opcode, 265, 267, 777, 779) ||
	    AMONG(without_oe, 393, 395, 425, 427, 457, 459, 489, 491))
		return DIVIDE;
	if (AMONG(without_oe, 9, 11, 73, 75, 233, 235))
		return MULTIPLY;
	/* Conditional stores, atomic memory operations, and sync */
	if (AMONG(opcode, 150, 182, 214, 694, 726, 582, 614, 710, 742, 598))
		return ATOMIC;
	/* mfspr and mtspr, but for XER, LR and CTR; mftb */
	if ((AMONG(opcode, 339, 467) && !AMONG(spr, 1, 8, 9)) || opcode == 371)
		return READ_COUNTER;
	return SIMPLE;
}

static uint32_t cycles_of(uint32_t word)
{
	uint32_t vsx_opcode = word >> 3 & 0xff;

	switch (primary(word)) {
	case 4: /* madd* */
		return AMONG(word & 0x3f, 48, 49, 51) ? MULTIPLY : SIMPLE;
	case 7:
		return MULTIPLY;
	case 31:
		return opcode_31_cycles(word);
	case 59:
	case 63: /* fdiv and fsqrt */
		return AMONG(extended(word) & 0x1f, 18, 22) ? FLOAT_DIVIDE : SIMPLE;
	case 60: /* the same in VSX, scalar and vector */
		return AMONG(vsx_opcode, 24, 56, 88, 120) ||
				       AMONG(word >> 2 & 0x1ff, 11, 75, 139, 203) ?
			       FLOAT_DIVIDE :
			       SIMPLE;
	default:
		return SIMPLE;
	}
}

static bool is_indexed_load(uint32_t opcode)
{
	/* Integer, with reservation, byte-reversed, strings, atomic; then floating-point */
	return AMONG(opcode, 21, 23, 53, 55, 87, 119, 279, 311, 341, 343, 373, 375, 20, 52, 84, 116,
		     276, 532, 534, 790, 533, 597, 582, 614, 535, 567, 599, 631, 791, 855, 887) ||
	       /* Vector and VSX */
	       AMONG(opcode, 7, 39, 71, 103, 359, 12, 76, 268, 269, 301, 332, 333, 364, 524, 588,
		     780, 781, 812, 813, 844, 876, 13, 45, 77, 109);
}

static bool is_load(uint32_t word)
{
	switch (primary(word)) {
	case 6: /* lxvp */
		return !(word & 0xf);
	case 31:
		return is_indexed_load(extended(word));
	case 61: /* lxv */
		return (word & 7) == 1;
	default:
		return AMONG(primary(word), 32, 33, 34, 35, 40, 41, 42, 43, 46, 48, 49, 50, 51, 56,
			     57, 58);
	}
}

static bool is_prefixed_load(uint32_t prefix, uint32_t suffix)
{
	switch (prefix >> 24 & 3) {
	case 0:
		return AMONG(primary(suffix), 41, 42, 43, 50, 51, 56, 57, 58);
	case 2:
		return AMONG(primary(suffix), 32, 34, 40, 42, 48, 50);
	default:
		return false;
	}
}

/* PM_ST_CMPL leaves out the atomic memory operations. */
static bool is_indexed_store(uint32_t opcode)
{
	/* Integer, conditional, byte-reversed, strings; then floating-point */
	return AMONG(opcode, 149, 151, 181, 183, 215, 247, 407, 439, 150, 182, 214, 694, 726, 660,
		     662, 918, 661, 725, 663, 695, 727, 759, 919, 983) ||
	       /* Vector and VSX */
	       AMONG(opcode, 135, 167, 199, 231, 487, 140, 396, 397, 429, 461, 652, 716, 908, 909,
		     940, 941, 972, 1004, 141, 173, 205, 237);
}

static bool is_store(uint32_t word)
{
	if (primary(word) == 31)
		return is_indexed_store(extended(word));
	if (primary(word) == 6 || primary(word) == 61)
		return !is_load(word);
	return AMONG(primary(word), 36, 37, 38, 39, 44, 45, 47, 52, 53, 54, 55, 62);
}

static bool is_prefixed_store(uint32_t prefix, uint32_t suffix)
{
	switch (prefix >> 24 & 3) {
	case 0:
		return AMONG(primary(suffix), 46, 47, 54, 55, 60, 61, 62);
	case 2:
		return AMONG(primary(suffix), 36, 38, 44, 52, 54);
	default:
		return false;
	}
}

struct vpmu_cost vpmu_power_cost(uint32_t word, uint32_t suffix)
{
	enum vpmu_event direct = LINKS(word) ? VPMU_EVENT_DIRECT_CALLS : VPMU_EVENT_DIRECT_JUMPS;
	uint32_t opcode = extended(word), options = word >> 21;

	if (primary(word) == PREFIX)
		return (struct vpmu_cost){ .cycles = SIMPLE,
					   .loads = is_prefixed_load(word, suffix),
					   .stores = is_prefixed_store(word, suffix) };
	if (primary(word) == 16 || primary(word) == 18)
		return branch(primary(word) == 16 ? options : BO_ALWAYS, direct);
	/* sc and scv; rfid, rfscv, rfebb and hrfid */
	if (primary(word) == 17 || (primary(word) == 19 && AMONG(opcode, 18, 82, 146, 274)))
		return branch(BO_ALWAYS, VPMU_EVENT_FAR_BRANCHES);
	/* bclr, bcctr and bctar */
	if (primary(word) == 19 && AMONG(opcode, 16, 528, 560))
		return branch(options, LINKS(word)  ? VPMU_EVENT_INDIRECT_CALLS :
				       opcode == 16 ? VPMU_EVENT_RETURNS :
						      VPMU_EVENT_INDIRECT_JUMPS);
	return (struct vpmu_cost){ .cycles = cycles_of(word),
				   .loads = is_load(word),
				   .stores = is_store(word) };
}
