/* SPDX-License-Identifier: MIT */
/*
 * The words in which a model's file is written. By custom it has four lists of events:
 *
 *  - The plain list is for what the emulator counts directly.
 *  - The "modelled" list is for caches, TLBs and mispredictions. Those models count no prefetch,
 *    speculation or shared line, so such parts of an event add nothing, and alone they are absent.
 *    Events that need write-backs, page sizes or fetches that hit are absent too.
 *  - The "timed" list is for micro-operations, slots and stalls, which need a core. It knows why a
 *    slot issued nothing, but not which ports were busy, so events of execution are absent.
 *  - The "never" list is for features that no emulated CPU has, whose events are an exact 0. An
 *    event that silicon would count for the same program, such as a snoop, is absent instead.
 */
#ifndef VPMU_MODELS_EVENTS_H
#define VPMU_MODELS_EVENTS_H

#include <limits.h>

#include "core/model.h"

/* The sets of events that the vendors' encodings count. */
#define INSTRUCTIONS BIT(VPMU_EVENT_INSTRUCTIONS)
#define CYCLES BIT(VPMU_EVENT_CYCLES)
#define REF_CYCLES BIT(VPMU_EVENT_REF_CYCLES)
#define BRANCHES BIT(VPMU_EVENT_BRANCHES)
#define COND_TAKEN BIT(VPMU_EVENT_COND_TAKEN)
#define NOT_TAKEN BIT(VPMU_EVENT_COND_NOT_TAKEN)
#define CONDITIONAL (COND_TAKEN | NOT_TAKEN)
#define INDIRECT_CALLS BIT(VPMU_EVENT_INDIRECT_CALLS)
#define CALLS (BIT(VPMU_EVENT_DIRECT_CALLS) | INDIRECT_CALLS)
#define RETURNS BIT(VPMU_EVENT_RETURNS)
#define INDIRECT (BIT(VPMU_EVENT_INDIRECT_JUMPS) | INDIRECT_CALLS)
#define FAR_BRANCHES BIT(VPMU_EVENT_FAR_BRANCHES)
#define NEAR_TAKEN (COND_TAKEN | BIT(VPMU_EVENT_DIRECT_JUMPS) | INDIRECT | CALLS | RETURNS)
#define LOADS BIT(VPMU_EVENT_LOADS)
#define STORES BIT(VPMU_EVENT_STORES)
#define LOAD_UOPS (LOADS | BIT(VPMU_EVENT_EXTRA_LOADS))
#define STORE_UOPS (STORES | BIT(VPMU_EVENT_EXTRA_STORES))
#define FP(width) BIT(VPMU_EVENT_FP_##width)
#define FLOPS BIT(VPMU_EVENT_FLOPS)
#define ABSENT 0
/* What silicon may count, but neither the models nor the emulator ever do. */
#define MODELLED_ZERO (VPMU_NEVER_EMULATED | VPMU_BY_CYCLE)

/* References to lines. A set is one of each: LOAD_LINES & PAST_L2 are the loads that miss L2. */
#define LINES_PAST_L1(use)                                                   \
	(BIT(VPMU_EVENT_##use##_FROM_L2) | BIT(VPMU_EVENT_##use##_FROM_L3) | \
	 BIT(VPMU_EVENT_##use##_FROM_MEMORY))
#define FETCH_LINES LINES_PAST_L1(FETCHES)
#define LOAD_LINES (BIT(VPMU_EVENT_LOADS_FROM_L1) | LINES_PAST_L1(LOADS))
#define STORE_LINES (BIT(VPMU_EVENT_STORES_FROM_L1) | LINES_PAST_L1(STORES))
#define DATA_LINES (LOAD_LINES | STORE_LINES)

#define DATA_FROM(level) (BIT(VPMU_EVENT_LOADS_FROM_##level) | BIT(VPMU_EVENT_STORES_FROM_##level))
#define FROM_L1 DATA_FROM(L1)
#define FROM_L2 (DATA_FROM(L2) | BIT(VPMU_EVENT_FETCHES_FROM_L2))
#define FROM_L3 (DATA_FROM(L3) | BIT(VPMU_EVENT_FETCHES_FROM_L3))
#define FROM_MEMORY (DATA_FROM(MEMORY) | BIT(VPMU_EVENT_FETCHES_FROM_MEMORY))
#define PAST_L2 (FROM_L3 | FROM_MEMORY)
#define PAST_L1 (FROM_L2 | PAST_L2)

#define TLB2_HITS(use) BIT(VPMU_EVENT_##use##_TLB2_HITS)
#define WALKS(use) BIT(VPMU_EVENT_##use##_TLB_WALKS)
#define TLB1_MISSES(use) (TLB2_HITS(use) | WALKS(use))
#define DATA_TLB2_HITS (TLB2_HITS(LOAD) | TLB2_HITS(STORE))
#define DATA_WALKS (WALKS(LOAD) | WALKS(STORE))

/* Direct jumps and calls are never mispredicted. */
#define MISPREDICTS VPMU_PREDICTOR_EVENTS
#define COND_TAKEN_MISSES BIT(VPMU_EVENT_COND_TAKEN_MISSES)
#define NOT_TAKEN_MISSES BIT(VPMU_EVENT_COND_NOT_TAKEN_MISSES)
#define CONDITIONAL_MISSES (COND_TAKEN_MISSES | NOT_TAKEN_MISSES)
#define CALL_MISSES BIT(VPMU_EVENT_INDIRECT_CALL_MISSES)
#define INDIRECT_MISSES (BIT(VPMU_EVENT_INDIRECT_JUMP_MISSES) | CALL_MISSES)
#define RETURN_MISSES BIT(VPMU_EVENT_RETURN_MISSES)
#define TAKEN_MISSES (MISPREDICTS & ~NOT_TAKEN_MISSES)

#define UOPS BIT(VPMU_EVENT_UOPS)
#define SLOTS(kind) BIT(VPMU_EVENT_##kind##_SLOTS)
#define RETIRING_SLOTS (SLOTS(LIGHT) | SLOTS(HEAVY))
#define ISSUED_SLOTS (RETIRING_SLOTS | SLOTS(WRONG_PATH))
#define BAD_SPECULATION_SLOTS (SLOTS(WRONG_PATH) | SLOTS(RECOVERY))
#define FRONT_END_SLOTS (SLOTS(FETCH_LATENCY) | SLOTS(FETCH_BANDWIDTH))
#define BACK_END_SLOTS (SLOTS(MEMORY_BOUND) | SLOTS(CORE_BOUND))
#define ALL_SLOTS (RETIRING_SLOTS | BAD_SPECULATION_SLOTS | FRONT_END_SLOTS | BACK_END_SLOTS)
#define RECOVERY_CYCLES BIT(VPMU_EVENT_RECOVERY_CYCLES)
#define FETCH_STALLS BIT(VPMU_EVENT_FETCH_STALLS)
#define STORE_STALLS BIT(VPMU_EVENT_STORE_STALLS)

/* No set can hold the stalls of loads, so these are terms, for EVENT_SUM(). */
#define ONCE(event) TERM(1, VPMU_EVENT_##event)
#define STALLS_PAST_L3 ONCE(MEMORY_STALLS)
#define STALLS_PAST_L2 ONCE(L3_STALLS), STALLS_PAST_L3
#define STALLS_PAST_L1 ONCE(L2_STALLS), STALLS_PAST_L2
#define LOAD_STALLS ONCE(L1_STALLS), STALLS_PAST_L1
#define BACK_END_STALLS ONCE(CORE_STALLS), ONCE(STORE_STALLS), LOAD_STALLS

/* clang-format off */
/* A row that counts a set. A UMASK can be ORed with others of the same event. */
#define EVENT(code, name, alias, events, text) \
	{ { name, alias, code, events, text, { .set = (events) } }, false }
#define UMASK(code, name, events, text) \
	{ { name, NULL, code, events, text, { .set = (events) } }, true }
/* The same for any other sum, such as TERM(4, VPMU_EVENT_CYCLES), TERM(1, VPMU_EVENT_LOADS). */
#define EVENT_SUM(code, name, alias, text, ...) \
	{ { name, alias, code, 0, text, { .terms = { __VA_ARGS__ } } }, false }
#define UMASK_SUM(code, name, text, ...) \
	{ { name, NULL, code, 0, text, { .terms = { __VA_ARGS__ } } }, true }
#define TERM(weight, event) { event, weight }
#define LACKING(feature, code, name) \
	UMASK(code, name, VPMU_NEVER_EMULATED, "Always 0: the emulated CPU has no " feature)
#define END_OF_EVENTS EVENT(0, NULL, NULL, 0, NULL)
#define EVENT_LISTS(...) (const struct event_row *const[]){ __VA_ARGS__, NULL }

#define CPU_MODELS(family, first, last) { family, family, first, last }
#define CPU(family, model) CPU_MODELS(family, model, model)
#define CPU_FAMILIES(first, last) { first, last, 0, UINT_MAX }
#define CPU_LIST(...) (const struct cpu_range[]){ __VA_ARGS__, { 0 } }

#define LINE_AND_PAGE(line, page) [VPMU_PART_LINE] = { line, 0 }, [VPMU_PART_PAGE] = { page, 0 }
/* No vendor describes its predictor, so these sizes are our own. */
#define PREDICTOR(directions, history, targets, returns) \
	[VPMU_PART_DIRECTIONS] = { directions, 0 }, [VPMU_PART_HISTORY] = { history, 0 }, \
	[VPMU_PART_TARGETS] = { targets, 0 }, [VPMU_PART_RETURNS] = { returns, 0 }
/* clang-format on */

#endif
