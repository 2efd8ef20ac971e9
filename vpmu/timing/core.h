/* SPDX-License-Identifier: MIT */
/* A core's settings. */
#ifndef VPMU_TIMING_CORE_H
#define VPMU_TIMING_CORE_H

#include <vpmu/core.h>
#include <vpmu/private/insn.h>

#define MAX_WIDTH 15
#define MAX_WINDOW 1000
#define MAX_STORE_BUFFER 255
#define MAX_FILL_BUFFERS 255
#define MAX_HISTORY 256
#define MAX_L1_CYCLES 60
#define MAX_EXTENSION_CYCLES 8
#define MAX_SETTINGS 128

#define CORE_TEXT_SIZE 120

/* A number that may have two decimals, times 100. */
typedef uint32_t hundredths;

struct cost {
	hundredths latency, interval;
	uint32_t uops;
};

struct vpmu_core {
	char description[CORE_TEXT_SIZE], checked[CORE_TEXT_SIZE];

	struct settings {
		uint32_t megahertz;
		struct vpmu_geometry geometry;
		uint32_t l3_lifetime, huge_page, hashed_from;

		uint32_t taken_branches, op_cache, burst, fusion;
		hundredths next_burst, decode_width, taken_branch, call, indirect, varied_indirect;
		hundredths redirect, mispredict;

		uint32_t width, window, scheduler, store_buffer, fill_buffers;

		struct cost load, vector_load, store, vector_store;
		hundredths indexed, scaled, sign_extension, renamed_store, failed_forward;
		struct cost from[VPMU_FOUND_MEMORY + 1]; /* from L2 on */
		hundredths same_set, crowded_store;
		struct cost from_tlb2, walk;

		struct cost ops[VPMU_OPS];
		uint32_t store_turns, address_turns, multiply_turns;
	} settings;
};

/* The index of the setting with this key, whatever its case; or -1. */
int settings_find(const char *key);

/*
 * Reads a whole value. One that @amends may leave out its later parts, which then stay as they are.
 * Only settings_check() says whether the caches and tables have possible shapes.
 */
bool settings_set(struct settings *settings, size_t index, const char *value, bool amends,
		  struct vpmu_error *error);
bool settings_check(const struct settings *settings, struct vpmu_error *error);

#endif
