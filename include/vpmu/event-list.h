/* SPDX-License-Identifier: MIT */
/*
 * The base events, one row each. Define VPMU_EVENT_ROW and then include this file, as
 * <vpmu/event.h> does. The columns become the members of struct vpmu_base_event_info:
 *
 *  number           It never changes. 61 to 63 are no events, since a set has marks in those bits.
 *  id, name         The constant is VPMU_EVENT_ and the id. The name is the id in lower case.
 *  fidelity         Under emulation, from enum vpmu_fidelity.
 *  instrumentation  From enum vpmu_instrumentation.
 *  rate             MANY if a cycle can have several, and otherwise ONE. ONE_OF(X) also says that
 *                   it never shares a cycle with X, or with another event that is ONE_OF(X).
 *  scope            CORE if the counts of a core's threads add up, and otherwise THREAD.
 */
#ifdef VPMU_EVENT_ROW
/* clang-format off */
VPMU_EVENT_ROW(0, INSTRUCTIONS, "instructions", EXACT, BLOCKS, ONE, CORE)
VPMU_EVENT_ROW(1, CYCLES, "cycles", MODELLED, BLOCKS, ONE, CORE)
VPMU_EVENT_ROW(2, REF_CYCLES, "ref-cycles", TIMED, CLOCK, MANY, THREAD)
VPMU_EVENT_ROW(3, BRANCHES, "branches", EXACT, BLOCKS, ONE, CORE)

/* Every branch is also exactly one of these eight. */
VPMU_EVENT_ROW(4, COND_TAKEN, "cond-taken", EXACT, BRANCH_KINDS, ONE_OF(COND_TAKEN), CORE)
VPMU_EVENT_ROW(5, COND_NOT_TAKEN, "cond-not-taken", EXACT, BRANCH_KINDS, ONE_OF(COND_TAKEN), CORE)
VPMU_EVENT_ROW(6, DIRECT_JUMPS, "direct-jumps", EXACT, BRANCH_KINDS, ONE_OF(COND_TAKEN), CORE)
VPMU_EVENT_ROW(7, INDIRECT_JUMPS, "indirect-jumps", EXACT, BRANCH_KINDS, ONE_OF(COND_TAKEN), CORE)
VPMU_EVENT_ROW(8, DIRECT_CALLS, "direct-calls", EXACT, BRANCH_KINDS, ONE_OF(COND_TAKEN), CORE)
VPMU_EVENT_ROW(9, INDIRECT_CALLS, "indirect-calls", EXACT, BRANCH_KINDS, ONE_OF(COND_TAKEN), CORE)
VPMU_EVENT_ROW(10, RETURNS, "returns", EXACT, BRANCH_KINDS, ONE_OF(COND_TAKEN), CORE)
VPMU_EVENT_ROW(11, FAR_BRANCHES, "far-branches", EXACT, BRANCH_KINDS, ONE_OF(COND_TAKEN), CORE)

/* Instructions that read or write memory, however often. On x86, a prefetch reads. */
VPMU_EVENT_ROW(12, LOADS, "loads", EXACT, MEMORY, ONE, CORE)
VPMU_EVENT_ROW(13, STORES, "stores", EXACT, MEMORY, ONE, CORE)

/* Floating-point arithmetic instructions, by width in bits. A multiply-add counts twice. */
VPMU_EVENT_ROW(14, FP_SCALAR_DOUBLE, "fp-scalar-double", EXACT, FLOAT, MANY, CORE)
VPMU_EVENT_ROW(15, FP_SCALAR_SINGLE, "fp-scalar-single", EXACT, FLOAT, MANY, CORE)
VPMU_EVENT_ROW(16, FP_128_DOUBLE, "fp-128-double", EXACT, FLOAT, MANY, CORE)
VPMU_EVENT_ROW(17, FP_128_SINGLE, "fp-128-single", EXACT, FLOAT, MANY, CORE)
VPMU_EVENT_ROW(18, FP_256_DOUBLE, "fp-256-double", EXACT, FLOAT, MANY, CORE)
VPMU_EVENT_ROW(19, FP_256_SINGLE, "fp-256-single", EXACT, FLOAT, MANY, CORE)
VPMU_EVENT_ROW(20, FP_512_DOUBLE, "fp-512-double", EXACT, FLOAT, MANY, CORE)
VPMU_EVENT_ROW(21, FP_512_SINGLE, "fp-512-single", EXACT, FLOAT, MANY, CORE)

/* The same but for minimum and maximum, once for each element. */
VPMU_EVENT_ROW(22, FLOPS, "flops", EXACT, FLOAT, MANY, CORE)

/* Mispredicted branches, by kind. These and the next come from the models of <vpmu/uarch.h>. */
VPMU_EVENT_ROW(23, COND_TAKEN_MISSES, "cond-taken-misses",
	       MODELLED, PREDICTOR, ONE_OF(COND_TAKEN_MISSES), THREAD)
VPMU_EVENT_ROW(24, COND_NOT_TAKEN_MISSES, "cond-not-taken-misses",
	       MODELLED, PREDICTOR, ONE_OF(COND_TAKEN_MISSES), THREAD)
VPMU_EVENT_ROW(25, INDIRECT_JUMP_MISSES, "indirect-jump-misses",
	       MODELLED, PREDICTOR, ONE_OF(COND_TAKEN_MISSES), THREAD)
VPMU_EVENT_ROW(26, INDIRECT_CALL_MISSES, "indirect-call-misses",
	       MODELLED, PREDICTOR, ONE_OF(COND_TAKEN_MISSES), THREAD)
VPMU_EVENT_ROW(27, RETURN_MISSES, "return-misses",
	       MODELLED, PREDICTOR, ONE_OF(COND_TAKEN_MISSES), THREAD)

/* References to a line, by where it was found. Fetches that hit L1 have no count. */
VPMU_EVENT_ROW(28, FETCHES_FROM_L2, "fetches-from-l2", MODELLED, CACHES, MANY, THREAD)
VPMU_EVENT_ROW(29, FETCHES_FROM_L3, "fetches-from-l3", MODELLED, CACHES, MANY, THREAD)
VPMU_EVENT_ROW(30, FETCHES_FROM_MEMORY, "fetches-from-memory", MODELLED, CACHES, MANY, THREAD)
VPMU_EVENT_ROW(31, LOADS_FROM_L1, "loads-from-l1", MODELLED, CACHES, MANY, THREAD)
VPMU_EVENT_ROW(32, LOADS_FROM_L2, "loads-from-l2", MODELLED, CACHES, MANY, THREAD)
VPMU_EVENT_ROW(33, LOADS_FROM_L3, "loads-from-l3", MODELLED, CACHES, MANY, THREAD)
VPMU_EVENT_ROW(34, LOADS_FROM_MEMORY, "loads-from-memory", MODELLED, CACHES, MANY, THREAD)
VPMU_EVENT_ROW(35, STORES_FROM_L1, "stores-from-l1", MODELLED, CACHES, MANY, THREAD)
VPMU_EVENT_ROW(36, STORES_FROM_L2, "stores-from-l2", MODELLED, CACHES, MANY, THREAD)
VPMU_EVENT_ROW(37, STORES_FROM_L3, "stores-from-l3", MODELLED, CACHES, MANY, THREAD)
VPMU_EVENT_ROW(38, STORES_FROM_MEMORY, "stores-from-memory", MODELLED, CACHES, MANY, THREAD)

/* References that miss their first-level TLB: found in the second, or not. */
VPMU_EVENT_ROW(39, FETCH_TLB2_HITS, "fetch-tlb2-hits", MODELLED, CACHES, MANY, THREAD)
VPMU_EVENT_ROW(40, FETCH_TLB_WALKS, "fetch-tlb-walks", MODELLED, CACHES, MANY, THREAD)
VPMU_EVENT_ROW(41, LOAD_TLB2_HITS, "load-tlb2-hits", MODELLED, CACHES, MANY, THREAD)
VPMU_EVENT_ROW(42, LOAD_TLB_WALKS, "load-tlb-walks", MODELLED, CACHES, MANY, THREAD)
VPMU_EVENT_ROW(43, STORE_TLB2_HITS, "store-tlb2-hits", MODELLED, CACHES, MANY, THREAD)
VPMU_EVENT_ROW(44, STORE_TLB_WALKS, "store-tlb-walks", MODELLED, CACHES, MANY, THREAD)

/* What micro-operations add to the loads and stores: see <vpmu/cost.h>. */
VPMU_EVENT_ROW(45, EXTRA_LOADS, "extra-loads", MODELLED, MEMORY, MANY, CORE)
VPMU_EVENT_ROW(46, EXTRA_STORES, "extra-stores", MODELLED, MEMORY, ONE_OF(STORES), CORE)

/* The rest need a core of <vpmu/core.h>. A comparison and its branch may be one micro-operation. */
VPMU_EVENT_ROW(47, UOPS, "uops", MODELLED, CORE, MANY, THREAD)

/*
 * Each cycle has as many slots as the PMU's formulas assume, and each slot is one of these eight.
 * The first two retire. A heavy one belongs to an instruction of several micro-operations.
 */
VPMU_EVENT_ROW(48, LIGHT_SLOTS, "light-slots", MODELLED, CORE, MANY, THREAD)
VPMU_EVENT_ROW(49, HEAVY_SLOTS, "heavy-slots", MODELLED, CORE, MANY, THREAD)
VPMU_EVENT_ROW(50, WRONG_PATH_SLOTS, "wrong-path-slots", MODELLED, CORE, MANY, THREAD)
VPMU_EVENT_ROW(51, RECOVERY_SLOTS, "recovery-slots", MODELLED, CORE, MANY, THREAD)
VPMU_EVENT_ROW(52, FETCH_LATENCY_SLOTS, "fetch-latency-slots", MODELLED, CORE, MANY, THREAD)
VPMU_EVENT_ROW(53, FETCH_BANDWIDTH_SLOTS, "fetch-bandwidth-slots", MODELLED, CORE, MANY, THREAD)
VPMU_EVENT_ROW(54, MEMORY_BOUND_SLOTS, "memory-bound-slots", MODELLED, CORE, MANY, THREAD)
VPMU_EVENT_ROW(55, CORE_BOUND_SLOTS, "core-bound-slots", MODELLED, CORE, MANY, THREAD)

/* The slots of recovery, of fetch latency and of the core, in cycles. */
VPMU_EVENT_ROW(56, RECOVERY_CYCLES, "recovery-cycles", MODELLED, CORE, MANY, THREAD)
VPMU_EVENT_ROW(57, FETCH_STALLS, "fetch-stalls", MODELLED, CORE, MANY, THREAD)
VPMU_EVENT_ROW(58, CORE_STALLS, "core-stalls", MODELLED, CORE, MANY, THREAD)

/* And those of memory: for a full store buffer, or for loads, by where they were found. */
VPMU_EVENT_ROW(59, STORE_STALLS, "store-stalls", MODELLED, CORE, MANY, THREAD)
VPMU_EVENT_ROW(64, L1_STALLS, "l1-stalls", MODELLED, CORE, MANY, THREAD)
VPMU_EVENT_ROW(65, L2_STALLS, "l2-stalls", MODELLED, CORE, MANY, THREAD)
VPMU_EVENT_ROW(66, L3_STALLS, "l3-stalls", MODELLED, CORE, MANY, THREAD)
VPMU_EVENT_ROW(67, MEMORY_STALLS, "memory-stalls", MODELLED, CORE, MANY, THREAD)
/* clang-format on */
#endif
