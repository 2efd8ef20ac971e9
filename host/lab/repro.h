/* SPDX-License-Identifier: MIT */
/* Runs a case twice, and checks that the guest saw first the bug and then the right thing. */
#ifndef LAB_REPRO_H
#define LAB_REPRO_H

#include "agent/protocol.h"
#include "lab/repro-cases.h"

struct repro_options {
	const struct vpmu_model *pmu; /* NULL for the case's own */
	GPtrArray *quirks; /* for both runs */
	bool no_quirk; /* leaves the case's own off */
	bool verbose;
};

/* The values are exit statuses, and a greater one is worse. */
enum repro_verdict {
	REPRO_PASSED,
	REPRO_FAILED,
	REPRO_NOT_RUN = EXIT_VPMU_FAILED,
};

struct repro_result {
	enum repro_verdict verdict;
	GPtrArray *transcript; /* of both runs */
	GPtrArray *summary;
	/* For REPRO_NOT_RUN. With neither, QEMU has told the user why. */
	GError *error;
	int signal; /* one that should end vpmu, or 0 */
};

struct repro_result repro_run(const struct repro_case *bug, const struct repro_options *options);
void repro_result_clear(struct repro_result *result);

#endif
