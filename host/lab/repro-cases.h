/* SPDX-License-Identifier: MIT */
/* The known counter bugs. Each that needs a guest has its kernel in guest-tests/repro/. */
#ifndef LAB_REPRO_CASES_H
#define LAB_REPRO_CASES_H

#include "vm/config.h"

struct repro_case {
	const char *name; /* NULL ends the table */
	const char *pmu;
	bool is_quirk; /* which has the case's name; otherwise the driver is at fault */
	bool reboots;
	bool has_sibling;
	/* In place of a kernel, for a driver case on a PMU that no guest can have. */
	bool (*without_guest)(const struct vm_config *config, bool wrong, GPtrArray *transcript,
			      GError **error);
	const char *symptom;
	const char *why;
	const char *reported_in;
};

extern const struct repro_case repro_cases[];

/* Returns NULL if there is no such case. */
const struct repro_case *find_repro_case(const char *name);

#endif
