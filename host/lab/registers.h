/* SPDX-License-Identifier: MIT */
/* Registers by name. */
#ifndef LAB_REGISTERS_H
#define LAB_REGISTERS_H

#include <vpmu/inspect.h>

#include "lab/script.h"

static inline bool is_lvtpc(struct location reg)
{
	return reg.space == VPMU_SPACE_MSR && reg.address == MSR_LVTPC;
}

/* The info is NULL if the model has no such register. */
struct vpmu_register_facts register_facts(const struct vpmu_model *model, struct location reg);

/* The space that a bare number is in. @model may be NULL here and below. */
enum vpmu_space main_space(const struct vpmu_model *model);

/* A PMU that is made of MSRs interrupts through the local APIC. */
static inline bool has_lvtpc(const struct vpmu_model *model)
{
	return main_space(model) == VPMU_SPACE_MSR;
}

/* Also knows the names of the model's relatives, so that a script can run against any of them. */
bool register_by_name(const struct vpmu_model *model, const char *name, struct location *reg);

/* Its name if the model has it, or else its number. */
void append_register(GString *out, const struct vpmu_model *model, struct location reg);

/* The fields that are not 0, each after a space. */
void append_fields(GString *out, const struct vpmu_model *model, struct location reg,
		   uint64_t value);

#endif
