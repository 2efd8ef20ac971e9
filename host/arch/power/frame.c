// SPDX-License-Identifier: MIT
#include "arch/power/frame.h"
#include "linux/bits.h"

#define MAX_INSTRUCTIONS 2048
#define MAX_PATHS 8

enum effect {
	NOTHING,
	PUSHES,
	POPS,
	SAVES_LR,
	RESTORES_LR,
	CALLS,
	RETURNS,
	JUMPS,
	MAY_JUMP,
	LEAVES, /* for somewhere that the code does not show */
};

/* The first match counts. */
static const struct {
	uint32_t mask, value;
	enum effect effect;
} patterns[] = {
	{ 0xffff0003, 0xf8210001, PUSHES }, /* stdu r1,D(r1) */
	{ 0xffff07ff, 0x7c21016a, PUSHES }, /* stdux r1,r1,RB */
	{ 0xffff8000, 0x38218000, PUSHES }, /* addi r1,r1,-D */
	{ 0xffe00000, 0x38200000, POPS }, /* addi r1,RA,D */
	{ 0xffe00003, 0xe8200000, POPS }, /* ld r1,D(RA) */
	{ 0xfc1fffff, 0x7c0802a6, SAVES_LR }, /* mflr */
	{ 0xfc1fffff, 0x7c0803a6, RESTORES_LR }, /* mtlr */
	{ 0xfc000001, 0x48000001, CALLS }, /* bl */
	{ 0xfc0007ff, 0x4c000421, CALLS }, /* bcctrl */
	{ 0xfc0007ff, 0x4c000020, RETURNS }, /* bclr */
	{ 0xfc000003, 0x48000000, JUMPS }, /* b */
	{ 0xfc000003, 0x40000000, MAY_JUMP }, /* bc */
	{ 0xfc0007ff, 0x4c000420, LEAVES }, /* bcctr */
	{ 0xffffffff, 0x4c000024, LEAVES }, /* rfid */
	{ 0xffffffff, 0x4c0000a4, LEAVES }, /* rfscv */
	{ 0xffe00000, 0x0fe00000, LEAVES }, /* twui */
	{ 0xffffffff, 0x00000000, LEAVES },
};

static enum effect effect_of(uint32_t word, uint64_t frame_size)
{
	/* std r0,D(r1): the prologue may put this after the push. */
	if ((word & 0xffff0003) == 0xf8010000 && (word & 0xffff) == frame_size + LR_SAVE_OFFSET)
		return SAVES_LR;
	for (size_t i = 0; i < sizeof(patterns) / sizeof(*patterns); i++)
		if ((word & patterns[i].mask) == patterns[i].value)
			return patterns[i].effect;
	return NOTHING;
}

static uint64_t displacement(uint32_t word, unsigned int width)
{
	return bits_at(word, 0, width) - (bits_at(word, width - 1, 1) << width);
}

/* A place in the code, and what the way there has shown. */
struct path {
	uint64_t ip;
	struct power_frame frame;
	bool stack_known, return_known;
};

static void learn(struct path *path, enum effect effect)
{
	bool untouched = effect == PUSHES || effect == RETURNS;

	if (!path->stack_known && (untouched || effect == POPS || effect == CALLS)) {
		path->stack_known = true;
		path->frame.allocated = !untouched;
	}
	if (!path->return_known &&
	    (untouched || effect == SAVES_LR || effect == RESTORES_LR || effect == CALLS)) {
		path->return_known = true;
		path->frame.returns_by_lr = untouched || effect == SAVES_LR;
	}
}

/* Every way on gives the same answer. The paths take turns, as one may loop or lead nowhere. */
struct power_frame power_frame_at(const struct view *view, uint64_t ip, uint64_t frame_size)
{
	struct path paths[MAX_PATHS] = { { ip, { .allocated = true }, false, false } };
	struct power_frame guess = paths[0].frame;

	for (unsigned int turn = 0, count = 1; count && turn < MAX_INSTRUCTIONS; turn++) {
		struct path *path = &paths[turn % count];
		uint32_t word = view_int(view, path->ip);
		enum effect effect = effect_of(word, frame_size);

		learn(path, effect);
		if (path->stack_known && path->return_known)
			return path->frame;
		if (effect == MAY_JUMP && count < MAX_PATHS && !bits_at(word, 15, 1)) {
			paths[count] = *path;
			paths[count++].ip += displacement(word, 16);
		}
		path->ip += effect == JUMPS ? displacement(word, 26) : 4;
		if (effect == LEAVES) {
			/* After a pop, that is a tail call. */
			guess.returns_by_lr |= path->stack_known;
			*path = paths[--count];
		}
	}
	return guess;
}

bool power_follows_call(const struct view *view, uint64_t address)
{
	return effect_of(view_int(view, address - 4), 0) == CALLS;
}
