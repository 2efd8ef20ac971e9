/* SPDX-License-Identifier: MIT */
/*
 * A look inside a PMU, for debuggers and checkers. Nothing here changes it. The structs grow only
 * at the end: set @size to the struct's size, and that much is filled in.
 */
#ifndef VPMU_INSPECT_H
#define VPMU_INSPECT_H

#include <vpmu/pmu.h>

struct vpmu_register_facts {
	uint32_t size;
	unsigned int index; /* in its bank */
	const struct vpmu_register_info *info;
	int counter; /* whose data it holds, or -1 */
	bool clears_bits; /* writing 1 to a bit clears it elsewhere */
	bool sign_extends; /* a write ignores the upper half of its value */
	uint64_t valid_bits;
	uint64_t probed_bits; /* reserved here, but drivers try them to find a feature */
	bool recorded; /* branches change it, so events and accesses do not determine it */
};

/* Returns false if the model has no such register. */
bool vpmu_inspect_register(const struct vpmu_model *model, enum vpmu_space space, uint32_t address,
			   struct vpmu_register_facts *facts);

/* With shared registers, these are as they concern the PMU's own thread. */
struct vpmu_counter_facts {
	uint32_t size;
	bool running; /* nothing stops it, though its event may be absent */
	bool interrupts;
	bool flagged; /* a status register shows its overflow */
	uint32_t filter;
	uint64_t code;
	uint64_t value;
	uint64_t overflows; /* since the last reset or load */
	bool records; /* an overflow leaves a record in the debug store */
};

/* Returns false if the model has no such counter. */
bool vpmu_inspect_counter(const struct vpmu *pmu, unsigned int counter,
			  struct vpmu_counter_facts *facts);

#endif
