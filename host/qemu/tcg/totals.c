// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"

#include "qemu/tcg/totals.h"
#include "qemu/tcg/words.h"

static void add_unreported(const CPUState *cpu, unsigned int mode, uint64_t unretired,
			   uint64_t counts[EVENTS])
{
	const VPMUCounting *c = cpu->vpmu;
	uint64_t gained[WORDS];

	for (int word = 0; word < WORDS; word++)
		gained[word] = read_word(cpu, mode, word) - c->words_reported[mode][word];
	gained[WORD_MAIN] -= unretired;
	for (size_t i = 0; i < ARRAY_SIZE(packed_events); i++)
		counts[packed_events[i].event] += extract64(
			gained[packed_events[i].word], (int)packed_events[i].shift, FIELD_BITS);
	/* A core's model gives its own. */
	if (c->core)
		counts[VPMU_EVENT_CYCLES] -= extract64(gained[WORD_MAIN], FIELD_CYCLES, FIELD_BITS);
	if (!(cpu->tcg_cflags & INSTRUMENT_UNPACKED))
		return;
	for_each_event(event, &unpacked_events)
		counts[event] += c->unpacked_reported[mode][event] -
				 qatomic_read(&c->unpacked_left[mode][event]);
}

static void report_mode(CPUState *cpu, unsigned int mode, uint64_t unretired)
{
	VPMUCounting *c = cpu->vpmu;
	uint64_t word = read_word(cpu, mode, WORD_MAIN) - unretired, counts[EVENTS];

	/* Whatever is counted also costs a cycle. */
	if (word == c->words_reported[mode][WORD_MAIN])
		return;
	memset(counts, 0, sizeof(counts));
	add_unreported(cpu, mode, unretired, counts);
	c->flat_cycles +=
		extract64(word - c->words_reported[mode][WORD_MAIN], FIELD_CYCLES, FIELD_BITS);
	c->words_reported[mode][WORD_MAIN] = word;
	c->words_reported[mode][WORD_MEMORY] = read_word(cpu, mode, WORD_MEMORY);
	if (cpu->tcg_cflags & INSTRUMENT_UNPACKED)
		memcpy(c->unpacked_reported[mode], c->unpacked_left[mode],
		       sizeof(c->unpacked_reported[mode]));
	for (int event = 0; event < EVENTS; event++) {
		if (counts[event])
			totals_report(c, mode, event, counts[event]);
	}
}

void totals_add_unreported(const CPUState *cpu, unsigned int mode, uint64_t counts[EVENTS])
{
	add_unreported(cpu, mode, 0, counts);
}

uint64_t totals_so_far(const CPUState *cpu, unsigned int mode, enum vpmu_event event)
{
	const VPMUCounting *c = cpu->vpmu;

	for (size_t i = 0; i < ARRAY_SIZE(packed_events); i++) {
		unsigned int word = packed_events[i].word;

		if (packed_events[i].event == event)
			return c->totals[mode][event] +
			       extract64(read_word(cpu, mode, word) - c->words_reported[mode][word],
					 (int)packed_events[i].shift, FIELD_BITS);
	}
	return c->totals[mode][event] +
	       (c->unpacked_reported[mode][event] - c->unpacked_left[mode][event]);
}

void totals_report_all(CPUState *cpu, unsigned int here, uint64_t unretired)
{
	for (unsigned int mode = 0; mode < cpu->vpmu->modes; mode++)
		report_mode(cpu, mode, mode == here ? unretired : 0);
}
