// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "timing/branches.h"
#include "uarch/geometry.h"

/* A habit that varies has a two-bit counter, and the length of the latest run of one outcome. */
#define HABIT_VARIES 0x8000
#define HABIT_COUNTER 3
#define HABIT_RUN_STEP 4
#define HABIT_RUN 0x7ffc
/* A run that no history could span ends in a miss anyway, so the short cut loses little. */
#define LEAST_SETTLING_RUN 64

/* An entry for a direction has a three-bit counter, a bit that protects it, and a tag. */
#define ENTRY_COUNTER 7
#define ENTRY_WEAKLY_TAKEN 4
#define ENTRY_USEFUL 8
#define ENTRY_TAG 0xfff0

#define TAG_SHIFT 24
#define MAX_CONFIDENCE 2

_Static_assert(MAX_HISTORY == UINT8_MAX + 1, "an index into the paths wraps by itself");

static struct span span_of(unsigned int length)
{
	struct span span = { 1, length };

	while (length--)
		span.weight *= GOLDEN;
	return span;
}

/* Of tables that each have so many times fewer entries than the part says. */
static unsigned int index_bits(const struct settings *core, enum vpmu_part part, size_t divisor)
{
	return (unsigned int)__builtin_ctzll(
		later(geometry_entries(&core->geometry, part) / divisor, 2));
}

bool branches_init(struct branches *b, const struct settings *core)
{
	static const unsigned int direction_lengths[] = { 3, 8, 20, 52, MAX_HISTORY };
	static const unsigned int target_lengths[] = { 3, 14, 60 };

	b->history = geometry_entries(&core->geometry, VPMU_PART_HISTORY);
	for (size_t i = 0; i < DIRECTION_TABLES; i++)
		b->direction_spans[i] = span_of(earlier(direction_lengths[i], b->history));
	for (size_t i = 0; i < TARGET_TABLES; i++)
		b->target_spans[i] = span_of(earlier(target_lengths[i], b->history));
	b->direction_bits = index_bits(core, VPMU_PART_DIRECTIONS, 4);
	b->target_bits = index_bits(core, VPMU_PART_TARGETS, 2);
	b->return_count = geometry_entries(&core->geometry, VPMU_PART_RETURNS);
	b->directions = calloc(DIRECTION_TABLES << b->direction_bits, sizeof(*b->directions));
	b->targets = calloc(TARGET_TABLES << b->target_bits, sizeof(*b->targets));
	return b->directions && b->targets;
}

void branches_release(struct branches *b)
{
	free(b->directions);
	free(b->targets);
}

void branches_forget(struct branches *b)
{
	b->path = 0;
	memset(b->paths, 0, sizeof(b->paths));
	memset(b->directions, 0, sizeof(*b->directions) * DIRECTION_TABLES << b->direction_bits);
	memset(b->targets, 0, sizeof(*b->targets) * TARGET_TABLES << b->target_bits);
	memset(b->returns, 0, sizeof(b->returns));
	memset(b->last_targets, 0, sizeof(b->last_targets));
	memset(b->habits, 0, sizeof(b->habits));
}

INLINE uint64_t hash_with_span(const struct branches *b, uint64_t pc, const struct span *span)
{
	uint64_t before = span->length ? b->paths[(uint8_t)(b->latest - span->length)] : b->path;

	return (b->path + pc * (GOLDEN ^ GOLDEN >> 27 << 1)) - before * span->weight;
}

INLINE unsigned int moved(unsigned int counter, bool up, unsigned int most)
{
	return counter + (up & (counter < most)) - (!up & (counter > 0));
}

static uint16_t next_habit(const struct branches *b, unsigned int habit, bool taken)
{
	unsigned int counter = habit & HABIT_COUNTER, next = moved(counter, taken, HABIT_COUNTER);
	unsigned int run = next == counter ? (habit & HABIT_RUN) + HABIT_RUN_STEP : 0;

	if (unlikely(run > HABIT_RUN_STEP * later(b->history, LEAST_SETTLING_RUN)))
		return taken;
	return (uint16_t)(HABIT_VARIES | run | next);
}

/* A new entry takes the shortest history beyond the one that failed. */
static void allocate_direction(uint16_t *const *entries, const uint16_t *tags, int failed,
			       bool taken)
{
	for (int i = failed + 1; i < DIRECTION_TABLES; i++) {
		if (!(*entries[i] & ENTRY_USEFUL)) {
			*entries[i] = (uint16_t)(tags[i] | (ENTRY_WEAKLY_TAKEN - !taken));
			return;
		}
	}
	for (int i = failed + 1; i < DIRECTION_TABLES; i++)
		*entries[i] &= (uint16_t)~ENTRY_USEFUL;
}

bool misses_varying_direction(struct branches *b, uint64_t pc, bool taken)
{
	uint16_t *habit = habit_of(b, pc), *entries[DIRECTION_TABLES], tags[DIRECTION_TABLES];
	/* Bit 0 is for the habit, and the others are for the tables. */
	unsigned int matches = 1, guesses = (*habit & HABIT_COUNTER) >> 1, longest, counter;
	bool guess, other_guess;

	/* It may be new, and then is taken to go on so. */
	if (*habit < HABIT_VARIES) {
		*habit = taken ? HABIT_TAKEN : HABIT_VARIES | 1;
		return true;
	}
	*habit = next_habit(b, *habit, taken);
#pragma GCC unroll 8
	for (unsigned int i = 0; i < DIRECTION_TABLES; i++) {
		uint64_t hash = hash_with_span(b, pc, &b->direction_spans[i]);

		entries[i] =
			&b->directions[(hash >> (64 - b->direction_bits)) * DIRECTION_TABLES + i];
		tags[i] = hash >> TAG_SHIFT & ENTRY_TAG;
		matches |= ((*entries[i] & ENTRY_TAG) == tags[i]) << (i + 1);
		guesses |= (*entries[i] / ENTRY_WEAKLY_TAKEN & 1u) << (i + 1);
	}
	longest = 31 - (unsigned int)__builtin_clz(matches);
	guess = guesses >> longest & 1;
	if (guess != taken)
		allocate_direction(entries, tags, (int)longest - 1, taken);
	if (!longest)
		return guess != taken;

	other_guess = guesses >> (31 - __builtin_clz(matches ^ 1u << longest)) & 1;
	counter = *entries[longest - 1] & ENTRY_COUNTER;
	/* An entry that has yet to prove itself is more often wrong than the next best. */
	if (!(*entries[longest - 1] & ENTRY_USEFUL) && counter - (ENTRY_WEAKLY_TAKEN - 1) < 2) {
		bool first = guess;

		guess = other_guess;
		other_guess = first;
	}
	*entries[longest - 1] =
		(uint16_t)((*entries[longest - 1] & ~ENTRY_COUNTER) |
			   moved(counter, taken, ENTRY_COUNTER) |
			   bits_if(guess != other_guess && counter / ENTRY_WEAKLY_TAKEN == taken,
				   ENTRY_USEFUL));
	return guess != taken;
}

static bool misses_varying_target(struct branches *b, uint64_t pc, uint32_t address, uint32_t last)
{
	struct target *entries[TARGET_TABLES];
	uint16_t tags[TARGET_TABLES];
	int longest = -1;

#pragma GCC unroll 4
	for (int i = 0; i < TARGET_TABLES; i++) {
		uint64_t hash = hash_with_span(b, pc, &b->target_spans[i]);

		entries[i] = &b->targets[(hash >> (64 - b->target_bits)) * TARGET_TABLES + i];
		tags[i] = (uint16_t)(hash >> TAG_SHIFT);
		longest = entries[i]->tag == tags[i] ? i : longest;
	}
	if (longest < 0 ? last == address : entries[longest]->address == address) {
		if (longest >= 0)
			entries[longest]->confidence = MAX_CONFIDENCE;
		return false;
	}
	if (longest >= 0 && entries[longest]->confidence)
		entries[longest]->confidence--;
	else if (longest >= 0)
		entries[longest]->address = address;
	for (int i = longest + 1; i < TARGET_TABLES; i++) {
		if (!entries[i]->confidence) {
			*entries[i] = (struct target){ address, tags[i], 0 };
			break;
		}
		entries[i]->confidence--;
	}
	return true;
}

bool misses_target(struct branches *b, uint64_t pc, uint64_t target)
{
	struct target *entry = &b->last_targets[scatter(pc, LAST_TARGET_BITS)], last = *entry;
	uint32_t address = (uint32_t)target;
	bool known = last.tag == (uint16_t)pc;
	bool varies = known && (last.confidence || last.address != address);

	*entry = (struct target){ address, (uint16_t)pc, varies };
	return varies ? misses_varying_target(b, pc, address, last.address) : !known;
}
