/* SPDX-License-Identifier: MIT */
/* A model's event codes as perf takes them: their layout, and what each counts. */
#ifndef VPMU_CODE_H
#define VPMU_CODE_H

#include <vpmu/pmu.h>

/* A term of perf's cpu/NAME=VALUE/, as in the "format" directory of a PMU in sysfs. */
struct vpmu_code_field {
	const char *name; /* NULL ends a list */
	uint64_t bits; /* the value goes into these, from the lowest up */
};

/* Constant and owned by the library. Grows only at the end. */
struct vpmu_format_info {
	const struct vpmu_code_field *fields;
	const char *const *config1_names; /* perf's terms for it, up to a NULL; NULL for none */

	/* The parts of a code. */
	uint64_t event_bits, unit_mask_bits, threshold_bits;

	/* Bits of the control register that say when to count, and so are no part of a code. */
	uint64_t user_bits, kernel_bits, other_control_bits;

	/* A code holds two registers, the first in its upper half, with Linux's event numbers. */
	bool packs_two_registers;
};

const struct vpmu_format_info *vpmu_model_format(const struct vpmu_model *model);

/*
 * Gives what perf's raw event counts on one thread, or an empty sum if that is absent. The code may
 * be one of the model's fixed_codes. @config1 is the value of the event's second register, or 0.
 * Fails if the event cannot take that value. An event that needs a recorder is taken to have one.
 */
bool vpmu_model_decode(const struct vpmu_model *model, uint64_t code, uint64_t config1,
		       struct vpmu_sum *sum, struct vpmu_error *error);

#endif
