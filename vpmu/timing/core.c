// SPDX-License-Identifier: MIT
/* The table of a core's settings, and their values as text. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/util.h"
#include "timing/core.h"
#include "uarch/changes.h"
#include "uarch/geometry.h"

#define MAX_CYCLES 5000
#define MAX_UOPS 255
#define MAX_TURNS 8

enum form {
	FORM_PART, /* of the geometry */
	FORM_WHOLE,
	FORM_DECIMAL,
	FORM_COST,
	FORM_OP, /* a cost that may say how many micro-operations it has */
};

struct setting {
	const char *key;
	enum form form;
	size_t where; /* an offset in struct settings, or an enum vpmu_part */
	uint32_t least, most;
	const char *meaning;
};

/* clang-format off */
#define AT(member) offsetof(struct settings, member)
#define PART(key, part, meaning) { key, FORM_PART, VPMU_PART_##part, 0, 0, meaning }
#define WHOLE(key, member, least, most, meaning) { key, FORM_WHOLE, AT(member), least, most, meaning }
#define CYCLES(key, member, meaning) { key, FORM_DECIMAL, AT(member), 0, MAX_CYCLES, meaning }
#define COST(key, member, meaning) { key, FORM_COST, AT(member), 0, MAX_CYCLES, meaning }
#define OP(key, op, meaning) { key, FORM_OP, AT(ops[VPMU_OP_##op]), 0, MAX_CYCLES, meaning }
#define QUICK(key, form, member, meaning) { key, FORM_##form, AT(member), 0, MAX_L1_CYCLES, meaning }

static const struct setting table[] = {
	WHOLE("frequency", megahertz, 100, 10000, "The clock, in MHz"),

	PART("l1i", L1I, "First-level instruction cache, in bytes/ways"),
	PART("l1d", L1D, "First-level data cache"),
	PART("l2", L2, "Second-level cache, for both"),
	PART("l3", L3, "Third-level cache, or 0"),
	WHOLE("l3-lifetime", l3_lifetime, 0, 1000000, "Microseconds until other cores push a line out of it, or 0"),
	PART("itlb", ITLB, "Instruction TLB, in entries/ways"),
	PART("dtlb", DTLB, "Data TLB"),
	PART("tlb2", TLB2, "Second-level TLB, for both, or 0"),
	PART("line", LINE, "Bytes in a line"),
	PART("page", PAGE, "Bytes in a page of user memory"),
	WHOLE("huge-page", huge_page, KIB(4), MIB(2), "Bytes of a huge page that one entry of a TLB covers"),
	WHOLE("hashed-from", hashed_from, 64, MIB(2), "Bytes that lie in consecutive sets of L2 and L3"),

	PART("directions", DIRECTIONS, "Patterns that predict conditional branches"),
	PART("history", HISTORY, "Taken branches that the predictor remembers"),
	PART("targets", TARGETS, "Patterns that predict indirect branches"),
	PART("returns", RETURNS, "Depth of the return stack"),
	WHOLE("taken-branches", taken_branches, 16, KIB(64), "Branches whose targets the front end keeps"),
	WHOLE("op-cache", op_cache, 0, KIB(64), "Micro-operations that are kept decoded"),
	WHOLE("burst", burst, 1, MAX_UOPS, "Those that it gives at once from a branch's target"),
	CYCLES("next-burst", next_burst, "Cycles for each further burst from that line, or 0"),
	{ "decode-width", FORM_DECIMAL, AT(decode_width), 1, MAX_WIDTH,
	  "Instructions decoded in a cycle, past that cache" },
	WHOLE("fusion", fusion, 0, 2, "What joins a branch: 0 nothing, 1 a comparison, 2 also arithmetic"),
	CYCLES("taken-branch", taken_branch, "Cycles from one taken branch to the next"),
	CYCLES("call", call, "The same after a call or a return"),
	CYCLES("indirect", indirect, "The same after an indirect branch that has one target"),
	CYCLES("varied-indirect", varied_indirect, "The same after one that has several"),
	CYCLES("redirect", redirect, "Cycles lost when only decoding finds a branch"),
	CYCLES("mispredict", mispredict, "Cycles lost when a branch is mispredicted"),

	WHOLE("width", width, 1, MAX_WIDTH, "Micro-operations that start, and that retire, in a cycle"),
	WHOLE("window", window, 1, MAX_WINDOW, "Micro-operations that can be in flight"),
	WHOLE("scheduler", scheduler, 1, MAX_WINDOW, "Those of them that can wait for their sources"),
	WHOLE("store-buffer", store_buffer, 1, MAX_STORE_BUFFER, "Stores that can be in flight"),
	WHOLE("fill-buffers", fill_buffers, 1, MAX_FILL_BUFFERS, "Cache misses that can be in flight"),

	QUICK("load", COST, load, "A load from L1, in cycles of latency/interval"),
	QUICK("indexed", DECIMAL, indexed, "Cycles added if its address has an index"),
	QUICK("scaled", DECIMAL, scaled, "Cycles added instead if that is scaled"),
	{ "sign-extension", FORM_DECIMAL, AT(sign_extension), 0, MAX_EXTENSION_CYCLES,
	  "Cycles added if it extends a sign" },
	QUICK("vector-load", COST, vector_load, "The same into a vector register"),
	QUICK("store", COST, store, "A store, whose latency is that to a load of its data"),
	QUICK("vector-store", COST, vector_store, "The same from a vector register"),
	QUICK("renamed-store", DECIMAL, renamed_store, "That latency, if both have a base and no index"),
	CYCLES("failed-forward", failed_forward, "That latency, if the load is the wider"),
	COST("from-l2", from[VPMU_FOUND_L2], "A load from L2; the interval is for each line of a stream"),
	COST("from-l3", from[VPMU_FOUND_L3], "A load from L3"),
	COST("from-memory", from[VPMU_FOUND_MEMORY], "A load from memory"),
	CYCLES("same-set", same_set, "Cycles between two fills of the same set of L1"),
	CYCLES("crowded-store", crowded_store, "Cycles for a store whose set is full of stores that wait"),
	COST("from-tlb2", from_tlb2, "Added when the first TLB misses/between such misses"),
	COST("walk", walk, "Added when both miss, besides loading the page's entry/between walks"),

	OP("move", MOVE, "A copy of a register, in latency/interval/micro-operations"),
	QUICK("alu", OP, ops[VPMU_OP_ALU], "Addition and logic; the interval bounds all integer work together"),
	OP("increment", INCREMENT, "Adding a small constant to 64 bits"),
	OP("shift", SHIFT, "Shifts, rotations and bit tests"),
	OP("scale", SCALE, "LEA with a scale, and two parts at most"),
	OP("address", ADDRESS, "LEA with three parts"),
	OP("select", SELECT, "CMOV, SETcc, ADC and SBB"),
	OP("double-select", DOUBLE_SELECT, "CMOV on more than one flag, such as CMOVL"),
	OP("bit-count", BIT_COUNT, "POPCNT, LZCNT and TZCNT"),
	OP("bit-scan", BIT_SCAN, "BSF and BSR"),
	OP("deposit", DEPOSIT, "PDEP and PEXT"),
	OP("double-shift", DOUBLE_SHIFT, "SHLD and SHRD"),
	OP("multiply", MULTIPLY, "Integer multiplication"),
	OP("wide-multiply", WIDE_MULTIPLY, "The same, with both halves of the product"),
	OP("divide-32", DIVIDE_32, "Integer division of up to 32 bits"),
	OP("divide-64", DIVIDE_64, "Integer division of 64 bits"),
	OP("crc", CRC, "CRC32"),
	WHOLE("store-turns", store_turns, 0, MAX_TURNS, "Turns of an integer unit that a store takes, where an addition takes 1"),
	WHOLE("address-turns", address_turns, 0, MAX_TURNS, "The same for LEA with three parts"),
	WHOLE("multiply-turns", multiply_turns, 0, MAX_TURNS, "The same for each micro-operation of a multiplication"),

	OP("vector-move", VECTOR_MOVE, "A copy of a vector register"),
	OP("vector", VECTOR, "Integer addition and logic; the interval bounds all vector work"),
	OP("vector-shift", VECTOR_SHIFT, "Shifts of elements"),
	OP("shuffle", SHUFFLE, "Moving elements within 128 bits"),
	OP("permute", PERMUTE, "Moving them further"),
	OP("vector-multiply", VECTOR_MULTIPLY, "Integer multiplication of elements"),
	OP("float-add", FLOAT_ADD, "Floating-point addition and comparison"),
	OP("float-multiply", FLOAT_MULTIPLY, "Floating-point multiplication"),
	OP("multiply-add", MULTIPLY_ADD, "Fused multiply-add"),
	OP("single-divide", SINGLE_DIVIDE, "Division in single precision"),
	OP("double-divide", DOUBLE_DIVIDE, "Division in double precision"),
	OP("single-root", SINGLE_ROOT, "Square root in single precision"),
	OP("double-root", DOUBLE_ROOT, "Square root in double precision"),
	OP("convert", CONVERT, "Conversion between formats"),
	OP("transfer", TRANSFER, "Between vector and general registers"),
	OP("aes", AES, "A round of AES"),
	OP("carryless", CARRYLESS, "PCLMULQDQ"),
	OP("sha", SHA, "Rounds of SHA"),
	OP("text-compare", TEXT_COMPARE, "PCMPISTRI and its like"),
	OP("gather", GATHER, "A gather from L1"),

	OP("atomic", ATOMIC, "An atomic update of a line in L1"),
	OP("fence", FENCE, "MFENCE"),
	OP("load-fence", LOAD_FENCE, "LFENCE, once all before it is done"),
	OP("pause", PAUSE, "PAUSE"),
	OP("read-clock", READ_CLOCK, "RDTSC"),
	OP("microcoded", MICROCODED, "XSAVE, x87 transcendentals and the like"),
	OP("far-branch", FAR_BRANCH, "Entering or leaving the kernel, which empties the pipeline"),
	OP("system", SYSTEM, "CPUID, MSRs, control registers and ports, which empty it too"),
	OP("string-copy", STRING_COPY, "REP MOVS and STOS: to start, and for each 64 bytes"),
	OP("string-scan", STRING_SCAN, "Other REPs: to start, and for each element"),
};
/* clang-format on */

_Static_assert(ARRAY_SIZE(table) <= MAX_SETTINGS, "a file's reader needs room");

const char *vpmu_core_key(size_t index)
{
	return index < ARRAY_SIZE(table) ? table[index].key : NULL;
}

const char *vpmu_core_meaning(size_t index)
{
	return index < ARRAY_SIZE(table) ? table[index].meaning : NULL;
}

int settings_find(const char *key)
{
	for (size_t i = 0; i < ARRAY_SIZE(table); i++) {
		if (same_name(table[i].key, key))
			return (int)i;
	}
	return -1;
}

static bool is_digit(char letter)
{
	return letter >= '0' && letter <= '9';
}

/* Not strtod(), whose decimal point is the locale's. Saturates, like take_number(). */
static bool take_decimal(const char **text, hundredths *number)
{
	uint64_t value = 0;

	*text += strspn(*text, BLANKS);
	if (!is_digit(**text) && !(**text == '.' && is_digit((*text)[1])))
		return false;
	for (; is_digit(**text); ++*text)
		value = value < UINT32_MAX ? value * 10 + 100 * (uint64_t)(**text - '0') : value;
	if (**text == '.') {
		++*text;
		/* The third decimal rounds. */
		for (uint64_t worth = 10, place = 0; is_digit(**text); ++*text, place++) {
			value += place == 2 ? **text >= '5' : worth * (uint64_t)(**text - '0');
			worth /= 10;
		}
	}
	*number = value < UINT32_MAX ? (hundredths)value : UINT32_MAX;
	*text += strspn(*text, BLANKS);
	return true;
}

static bool take_slash(const char **text)
{
	bool found = **text == '/';

	*text += found;
	return found;
}

static bool refuse_range(const struct setting *row, struct vpmu_error *error)
{
	return refuse(error, "%s must be from %" PRIu32 " to %" PRIu32, row->key, row->least,
		      row->most);
}

static bool set_cost(const struct setting *row, struct cost *cost, const char *text, bool amends,
		     struct vpmu_error *error)
{
	bool valid = take_decimal(&text, &cost->latency);

	if (valid && take_slash(&text)) {
		cost->uops = 1;
		valid = take_decimal(&text, &cost->interval) &&
			(row->form != FORM_OP || !take_slash(&text) ||
			 take_number(&text, &cost->uops));
	} else {
		valid = valid && amends;
	}
	if (!valid || *text)
		return refuse(error, "write %s=LATENCY/INTERVAL%s, such as 3/0.5", row->key,
			      row->form == FORM_OP ? " or LATENCY/INTERVAL/MICRO-OPERATIONS" : "");
	if (!cost->uops || cost->uops > MAX_UOPS)
		return refuse(error, "%s must have from 1 to %d micro-operations", row->key,
			      MAX_UOPS);
	return (cost->latency <= 100 * row->most && cost->interval <= 100 * row->most) ||
	       refuse_range(row, error);
}

static bool set_number(const struct setting *row, uint32_t *number, const char *text,
		       struct vpmu_error *error)
{
	bool whole = row->form == FORM_WHOLE;
	uint32_t unit = whole ? 1 : 100;

	if (!(whole ? take_number(&text, number) : take_decimal(&text, number)) || *text)
		return refuse(error, "write %s=%s", row->key,
			      whole ? "NUMBER, a whole one with no unit" :
				      "NUMBER, such as 4 or 1.5");
	return (*number >= unit * row->least && *number <= unit * row->most) ||
	       refuse_range(row, error);
}

bool settings_set(struct settings *settings, size_t index, const char *value, bool amends,
		  struct vpmu_error *error)
{
	const struct setting *row = &table[index];
	void *member = (char *)settings + row->where;

	if (row->form == FORM_PART)
		return geometry_set(&settings->geometry, row->where, value, error);
	if (row->form == FORM_COST || row->form == FORM_OP)
		return set_cost(row, member, value, amends, error);
	return set_number(row, member, value, error);
}

bool settings_check(const struct settings *settings, struct vpmu_error *error)
{
	struct vpmu_geometry geometry = settings->geometry;

	if (settings->huge_page & (settings->huge_page - 1))
		return refuse(error, "huge-page must be a power of two");
	if (settings->hashed_from & (settings->hashed_from - 1))
		return refuse(error, "hashed-from must be a power of two");
	/* The plain predictor has a lower limit. */
	if (geometry.parts[VPMU_PART_HISTORY].size > MAX_HISTORY)
		return refuse(error, "history must be from 0 to %d", MAX_HISTORY);
	geometry.parts[VPMU_PART_HISTORY].size = 0;
	return geometry_check(&geometry, error);
}

static void append_decimal(char *text, const char *before, hundredths number)
{
	size_t length = strlen(text);

	length += (size_t)snprintf(text + length, VPMU_CORE_VALUE_SIZE - length,
				   "%s%" PRIu32 ".%02" PRIu32, before, number / 100, number % 100);
	text[length - (number % 100 == 0 ? 3 : number % 10 == 0)] = '\0';
}

void vpmu_core_value(const struct vpmu_core *core, size_t index, char text[VPMU_CORE_VALUE_SIZE])
{
	const struct setting *row = &table[index];
	const void *member = (const char *)&core->settings + row->where;
	const struct cost *cost = member;

	*text = '\0';
	if (row->form == FORM_PART) {
		vpmu_shape_text(core->settings.geometry.parts[row->where], text,
				VPMU_CORE_VALUE_SIZE);
	} else if (row->form == FORM_WHOLE) {
		snprintf(text, VPMU_CORE_VALUE_SIZE, "%" PRIu32, *(const uint32_t *)member);
	} else if (row->form == FORM_DECIMAL) {
		append_decimal(text, "", *(const hundredths *)member);
	} else {
		append_decimal(text, "", cost->latency);
		append_decimal(text, "/", cost->interval);
		if (cost->uops > 1)
			append_decimal(text, "/", 100 * cost->uops);
	}
}

static bool change_setting(void *settings, const char *key, const char *value,
			   struct vpmu_error *error)
{
	int index = settings_find(key);

	return index < 0 ? refuse(error, "the core has no part '%s'", key) :
			   settings_set(settings, (size_t)index, value, true, error);
}

bool vpmu_core_change(struct vpmu_core *core, const char *changes, struct vpmu_error *error)
{
	struct settings changed = core->settings;

	if (!for_each_change(changes, change_setting, &changed, error) ||
	    !settings_check(&changed, error))
		return false;
	core->settings = changed;
	return true;
}

bool vpmu_core_equals(const struct vpmu_core *a, const struct vpmu_core *b)
{
	return !memcmp(&a->settings, &b->settings, sizeof(a->settings));
}

const char *vpmu_core_description(const struct vpmu_core *core)
{
	return core->description;
}

const char *vpmu_core_checked(const struct vpmu_core *core)
{
	return core->checked;
}

uint32_t vpmu_core_megahertz(const struct vpmu_core *core)
{
	return core->settings.megahertz;
}

struct vpmu_geometry vpmu_core_geometry(const struct vpmu_core *core)
{
	return core->settings.geometry;
}

void vpmu_core_free(struct vpmu_core *core)
{
	free(core);
}
