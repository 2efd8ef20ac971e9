// SPDX-License-Identifier: MIT
/* The life of a core's model, and its totals. */
#include <stdlib.h>
#include <string.h>

#include "timing/blame.h"
#include "timing/fetch.h"

/* Raise it with any change to the model's counts. It follows on from that of the flat costs. */
#define CORE_MODEL_VERSION 4

/* The queues behind the decoders and before the units hold about this many cycles of work. */
#define QUEUE_CYCLES 12
/* A load, a store and a fetch, with some to spare for a string. */
#define MOST_MISSES 2

unsigned int vpmu_core_model_version(void)
{
	return CORE_MODEL_VERSION;
}

static struct rates rates_of(const struct settings *core)
{
	ticks cycle = to_ticks(core, 100);
	struct rates rates = {
		.cycle = cycle,
		.load = to_ticks(core, core->load.interval),
		.vector_load = to_ticks(core, core->vector_load.interval),
		.translation = to_ticks(core, core->load.latency),
		.forward = to_ticks(core, core->store.latency),
		.failed_forward = to_ticks(core, core->failed_forward),
		.line_gap = earlier(to_ticks(core, core->taken_branch), cycle),
		.decoded_uop = cycle * 100 / core->decode_width,
		.redirect = to_ticks(core, core->redirect),
		/* The measured penalty includes the cycle of the branch itself. */
		.mispredict = past(to_ticks(core, core->mispredict), cycle),
		.queue = QUEUE_CYCLES * cycle,
		.window = later(core->window, ROUND_UOPS),
		.next_burst = to_ticks(core, core->next_burst),
		.burst = core->next_burst ? core->burst : UNLIMITED_BURST,
		.scheduler = later(earlier(core->scheduler, core->window), ROUND_UOPS),
		.scheduler_entry = WHOLE_SCHEDULER / core->scheduler,
		.store_buffer = core->store_buffer - 1,
	};

	rates.longest_forward =
		later(later(rates.forward, rates.failed_forward),
		      to_ticks(core, later(core->vector_store.latency, core->renamed_store)));
	for (size_t op = 0; op < VPMU_OPS; op++)
		rates.intervals[op] = to_ticks(core, core->ops[op].interval);
	return rates;
}

static void empty_pipeline(struct vpmu_timing *t)
{
	struct pipeline *p = &t->pipeline;

	memset(p, 0, sizeof(*p));
	memset(t->blame.spells, 0, sizeof(t->blame.spells));
	p->flow = (struct flow){ .dispatched = DAWN, .retired = DAWN };
	t->counted.time = p->integer_units = p->load_units = DAWN;
	t->counted.uops = t->counted.loads = t->counted.stores = 0;
	t->resume = NULL;
	drain(t, 0, 0);
}

void vpmu_timing_chill(struct vpmu_timing *t)
{
	empty_pipeline(t);
	fetch_empty(t);
	memory_empty(&t->memory, &t->core);
	branches_forget(&t->branches);
}

struct vpmu_timing *vpmu_timing_new(const struct vpmu_core *core, unsigned int slots)
{
	struct vpmu_timing *t = calloc(1, sizeof(*t));

	if (!t)
		return NULL;
	t->core = core->settings;
	t->rates = rates_of(&t->core);
	t->slots = slots ? slots : t->core.width;
	t->counts = t->totals[0];
	if (!fetch_init(t) || !memory_init(&t->memory, &t->core) ||
	    !branches_init(&t->branches, &t->core)) {
		vpmu_timing_free(t);
		return NULL;
	}
	vpmu_timing_chill(t);
	return t;
}

void vpmu_timing_free(struct vpmu_timing *t)
{
	if (!t)
		return;
	free(t->taken_branches.tags);
	memory_release(&t->memory);
	branches_release(&t->branches);
	free(t);
}

void vpmu_timing_set_space(struct vpmu_timing *t, uint64_t space)
{
	memory_set_space(&t->memory, space);
}

bool vpmu_timing_is_huge(const struct vpmu_timing *t, uint64_t space, uint64_t address)
{
	return memory_is_huge(&t->memory, address | space_bits(space));
}

void vpmu_timing_map(struct vpmu_timing *t, uint64_t space, uint64_t address, bool huge)
{
	if (!is_kernels(address))
		memory_map(&t->memory, address | space_bits(space), huge);
}

void vpmu_timing_interrupt(struct vpmu_timing *t, unsigned int account)
{
	ticks since = time_of(&t->pipeline.flow);

	drain(t, 0, 0);
	switch_account(t, account);
	drain(t, to_ticks(&t->core, t->core.ops[VPMU_OP_SYSTEM].latency), 0);
	settle(t);
	if (t->blame.explaining)
		blame_interrupt(t, since);
}

struct vpmu_accesses vpmu_timing_accesses(const struct vpmu_timing *t)
{
	return t->accesses;
}

static uint64_t sum_of(const uint64_t *counts, enum vpmu_event first, enum vpmu_event last)
{
	uint64_t sum = 0;

	while (first <= last)
		sum += counts[first++];
	return sum;
}

static bool is_slots(enum vpmu_event event)
{
	return event >= VPMU_EVENT_LIGHT_SLOTS && event <= VPMU_EVENT_CORE_BOUND_SLOTS;
}

static bool is_cycles(enum vpmu_event event)
{
	return event == VPMU_EVENT_CYCLES || event >= VPMU_EVENT_RECOVERY_CYCLES;
}

/* In ticks, for an event of slots or of cycles. */
static uint64_t amount_of(const uint64_t *counts, enum vpmu_event event)
{
	switch (event) {
	case VPMU_EVENT_LOADS_FROM_L1:
	case VPMU_EVENT_STORES_FROM_L1:
		return counts[event] - sum_of(counts, event + 1, event + VPMU_FOUND_MEMORY);
	case VPMU_EVENT_LIGHT_SLOTS:
		return counts[VPMU_EVENT_UOPS] * SLOT - counts[VPMU_EVENT_HEAVY_SLOTS];
	case VPMU_EVENT_MEMORY_BOUND_SLOTS:
		return counts[VPMU_EVENT_STORE_STALLS] +
		       sum_of(counts, VPMU_EVENT_L1_STALLS, VPMU_EVENT_MEMORY_STALLS);
	case VPMU_EVENT_CORE_BOUND_SLOTS:
		return counts[VPMU_EVENT_CORE_STALLS];
	case VPMU_EVENT_RECOVERY_CYCLES:
		return counts[VPMU_EVENT_RECOVERY_SLOTS];
	case VPMU_EVENT_FETCH_STALLS:
		return counts[VPMU_EVENT_FETCH_LATENCY_SLOTS];
	default:
		return counts[event];
	}
}

uint64_t vpmu_timing_total(const struct vpmu_timing *t, unsigned int account, enum vpmu_event event)
{
	uint64_t amount = amount_of(t->totals[account], event);

	if (is_slots(event))
		return amount / t->rates.cycle * t->slots +
		       amount % t->rates.cycle * t->slots / t->rates.cycle;
	return is_cycles(event) ? amount / t->rates.cycle : amount;
}

uint64_t vpmu_timing_now(const struct vpmu_timing *t)
{
	ticks sum = 0;

	for (unsigned int account = 0; account < VPMU_ACCOUNTS; account++)
		sum += t->totals[account][VPMU_EVENT_CYCLES];
	return sum / t->rates.cycle;
}

uint64_t vpmu_timing_most(const struct vpmu_timing *t, enum vpmu_event event)
{
	const struct memory *m = &t->memory;
	const struct settings *core = &t->core;
	const hundredths gaps[] = { core->taken_branch,	   core->call,	   core->indirect,
				    core->varied_indirect, core->redirect, core->mispredict };
	uint64_t cycles = 0;

	/* A miss for a page's entry, and then for the data. */
	for (size_t level = 0; level < LEVELS; level++)
		cycles = later(cycles, (2 * m->latency[level] + m->walk) / t->rates.cycle);
	for (size_t op = 0; op < VPMU_OPS; op++)
		cycles = later(cycles, later(core->ops[op].latency, core->ops[op].interval) / 100);
	for (size_t i = 0; i < ARRAY_SIZE(gaps); i++)
		cycles = later(cycles, gaps[i] / 100);
	cycles++;
	if (is_slots(event) || event == VPMU_EVENT_UOPS)
		return cycles * t->slots;
	return is_cycles(event) ? cycles : MOST_MISSES;
}
