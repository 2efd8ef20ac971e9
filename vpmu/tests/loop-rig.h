/* SPDX-License-Identifier: MIT */
/* A fixture with a small core, on which tests run loops of a few instructions. */
#ifndef VPMU_TESTS_LOOP_RIG_H
#define VPMU_TESTS_LOOP_RIG_H

#include <kselftest_harness.h>

#include "rig.h"
#include "timing-rig.h"

/* Round numbers, so that each expected value can be worked out by hand. */
#define CORE                                                                                             \
	"format=1\nbase=skylake\nwidth=4\nwindow=200\nscheduler=200\nfill-buffers=10\nstore-buffer=50\n" \
	"taken-branch=1\nmispredict=20\nload=5/0.5\nindexed=0\nstore=6/1\nrenamed-store=1\n"             \
	"failed-forward=15\nfrom-l2=15/2\nfrom-l3=45/4\nfrom-memory=305/10\nfrom-tlb2=8\n"               \
	"walk=20\nalu=1/0.25\nmultiply=3/1\ndivide-64=30/20\ndouble-divide=14/4\n"                       \
	"double-root=18/6\nstring-copy=30/4/2\npage=16M\nop-cache=1536\ndecode-width=2\n"
#define ROUNDS 2000
#define LINE 64

#define EXPECT_NEAR(expected, seen, percent)                                  \
	do {                                                                  \
		double value = (seen), margin = (percent) / 100.0;            \
                                                                              \
		EXPECT_TRUE(value >= (expected) * (1 - margin) &&             \
			    value <= (expected) * (1 + margin))               \
		TH_LOG("expected %g, and saw %g", (double)(expected), value); \
	} while (0)

FIXTURE(core)
{
	struct vpmu_core *core;
	struct vpmu_timing *timing;
	struct execution run;
	uint64_t seed;
	uint64_t before[VPMU_EVENT_LIMIT];
	unsigned int round; /* from the first warm-up on */
	uint64_t lines; /* for the loops that take so many in turn */
	unsigned int filler;
};
typedef FIXTURE_DATA(core) core_t;
typedef void body_fn(core_t *self);

static inline bool is_modelled(enum vpmu_event event)
{
	const struct vpmu_base_event_info *row = vpmu_base_event(event);

	return event == VPMU_EVENT_CYCLES ||
	       (row && row->instrumentation >= VPMU_INSTRUMENT_CACHES);
}

static inline void change(core_t *self, const char *changes, unsigned int slots)
{
	if (!vpmu_core_change(self->core, changes, NULL))
		abort();
	vpmu_timing_free(self->timing);
	self->timing = vpmu_timing_new(self->core, slots);
}

FIXTURE_SETUP(core);
FIXTURE_TEARDOWN(core);

FIXTURE_SETUP(core)
{
	*self = (core_t){ .core = vpmu_core_new(CORE, strlen(CORE), NULL),
			  .run.pc = CODE,
			  .seed = 1 };
	ASSERT_TRUE(self->core);
	change(self, "", 0);
}

FIXTURE_TEARDOWN(core)
{
	vpmu_timing_free(self->timing);
	vpmu_core_free(self->core);
}

static inline void work(core_t *self, enum vpmu_op op, uint8_t result, uint8_t source)
{
	execute(&self->run,
		(struct executed){
			.insn = { .op = op, .sources = { source }, .results = { result } } });
}

static inline void load(core_t *self, uint8_t result, struct vpmu_operand operand, uint64_t address)
{
	execute(&self->run, (struct executed){ .insn = { .results = { result }, .load = operand },
					       .load = address });
}

static inline void store(core_t *self, uint8_t source, struct vpmu_operand operand,
			 uint64_t address)
{
	execute(&self->run, (struct executed){ .insn = { .sources = { source }, .store = operand },
					       .store = address });
}

static inline void branch(core_t *self, enum vpmu_event kind, bool taken, uint64_t target)
{
	execute(&self->run, (struct executed){ .insn.op = VPMU_OP_BRANCH,
					       .branch = kind,
					       .taken = taken,
					       .target = target });
}

/* It ends with a drain, as reading a counter does. */
static inline void loop(core_t *self, body_fn *body, unsigned int rounds)
{
	for (unsigned int i = 0; i < rounds; i++, self->round++) {
		body(self);
		branch(self, VPMU_EVENT_DIRECT_JUMPS, true, CODE);
	}
	time_execution(self->timing, self->core, &self->run, NULL);
	vpmu_timing_interrupt(self->timing, 1);
}

static inline double each_round(const core_t *self, enum vpmu_event event)
{
	return (double)(vpmu_timing_total(self->timing, 0, event) - self->before[event]) / ROUNDS;
}

/* Returns the cycles of a round, with its jump, after a warm-up. */
static inline double measure(core_t *self, body_fn *body)
{
	loop(self, body, self->lines && self->lines < 100000 ? self->lines : ROUNDS);
	for (int event = 0; event < VPMU_EVENT_LIMIT; event++)
		self->before[event] =
			is_modelled(event) ? vpmu_timing_total(self->timing, 0, event) : 0;
	loop(self, body, ROUNDS);
	return each_round(self, VPMU_EVENT_CYCLES);
}

static inline double share_of(const core_t *self, enum vpmu_event first, enum vpmu_event last)
{
	double slots = 0;

	while (first <= last)
		slots += each_round(self, first++);
	return slots / 4 / each_round(self, VPMU_EVENT_CYCLES);
}

#endif
