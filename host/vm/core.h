/* SPDX-License-Identifier: MIT */
/* The core that times a guest. */
#ifndef VM_CORE_H
#define VM_CORE_H

#include <vpmu/core.h>
#include <glib.h>
#include <vpmu/model.h>

/* What --core and --geometry ask for. */
struct core_choice {
	const char *name; /* of a core or its file; NULL for the default */
	GPtrArray *changes; /* PART=SHAPE */

	/* After core_settle(). */
	struct vpmu_core *core; /* NULL for the flat costs */
	struct vpmu_geometry geometry;
};

/* A core that is built in, or else NULL. */
struct vpmu_core *core_built_in(const char *name);

/* NULL unless the choice is a file. */
const char *core_path(const struct core_choice *choice);

/* Reads the core and applies the changes. By default it is that of the PMU, if that has one. */
bool core_settle(struct core_choice *choice, const struct vpmu_model *pmu, GError **error);

/* Appends the properties that give a CPU in QEMU just that core, with no need for its file. */
void core_append_properties(const struct core_choice *choice, const struct vpmu_model *pmu,
			    GString *option);

#endif
