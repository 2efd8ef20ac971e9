/* SPDX-License-Identifier: MIT */
/* The language of traces and register scripts. Documentation/drivers/trace.md defines it. */
#ifndef LAB_SCRIPT_H
#define LAB_SCRIPT_H

#include <glib.h>
#include <stdio.h>
#include <vpmu/pmu.h>
#include "base/error.h"

#define SCRIPT_VERSION 3
#define SCRIPT_MAX_LINE 8192
#define SCRIPT_MAX_CPUS 4096
#define SCRIPT_MAX_COUNT (UINT64_C(1) << 50)
#define SCRIPT_MAX_TERMS 128
#define SCRIPT_MAX_WORDS 16

/* The local APIC's entry for the PMU, under its x2APIC number. */
#define MSR_LVTPC 0x834
#define LVTPC_MASKED (UINT64_C(1) << 16)

enum verb {
	VERB_VERSION,
	VERB_PMU,
	VERB_THREADS,
	VERB_COSTS,
	VERB_QUIRK,
	VERB_WRITE,
	VERB_READ,
	VERB_EXPECT,
	VERB_RETIRE,
	VERB_EVENTS,
	VERB_INTERRUPT,
	VERB_RESET,
	VERB_LOAD,
	VERB_BRANCH,
	VERB_SET,
	VERB_MEMORY,
	VERB_BTS_THRESHOLD,
	VERB_EXPECT_INTERRUPTS,
};

/* A script that does not say has a core's events, and also the counter masks of flat costs. */
enum costs {
	COSTS_ANY,
	COSTS_FLAT,
	COSTS_CORE,
};

struct location {
	enum vpmu_space space;
	uint32_t address;
};

struct term {
	uint32_t place;
	enum vpmu_event event;
	uint64_t count;
};

struct statement {
	enum verb verb;
	unsigned int cpu;
	uint64_t guest_address; /* 0 if unknown */

	struct location reg;
	bool has_value;
	uint64_t value;
	bool fault;

	uint64_t from, to; /* a branch's, whose kind and place are the first term's */

	unsigned int word_count; /* of memory, whose address is the value */
	uint64_t words[SCRIPT_MAX_WORDS];

	bool masked;
	bool in_handler;

	const char *word; /* a name, or a saved state in hexadecimal; lasts until the next line */

	unsigned int term_count;
	struct term terms[SCRIPT_MAX_TERMS];
};

struct script {
	FILE *file;
	const struct vpmu_model *model; /* whose registers it names; NULL until one is chosen */
	uint64_t line_number;
	char line[SCRIPT_MAX_LINE + 1];
};

/* Reads the next statement. Returns false at the end, or with @error set. */
bool script_next(struct script *script, struct statement *statement, GError **error);

/* Appends the statement as a line that reads back the same, with its fields as a comment. */
void script_format(GString *out, const struct vpmu_model *model, const struct statement *statement);

/* What the reader and the formatter share. */
extern const char *const script_verbs[]; /* by enum verb; ends with NULL */

struct place_name {
	const char *name;
	uint32_t place;
};

extern const struct place_name script_places[]; /* ends with one that has no name */

#endif
