// SPDX-License-Identifier: MIT
#include <errno.h>
#include "base/error.h"
#include "base/read.h"
#include "base/text.h"
#include "vm/core.h"

struct vpmu_core *core_built_in(const char *name)
{
	const char *text = vpmu_core_file(name);
	struct vpmu_error cause;
	struct vpmu_core *core = text ? vpmu_core_new(text, strlen(text), &cause) : NULL;

	if (text && !core)
		g_error("the core %s: %s", name, cause.message);
	return core;
}

static bool is_flat(const char *name)
{
	return !name || !g_ascii_strcasecmp(name, VPMU_FLAT_CORE);
}

const char *core_path(const struct core_choice *choice)
{
	return is_flat(choice->name) || vpmu_core_file(choice->name) ? NULL : choice->name;
}

static struct vpmu_core *read_core(const char *path, GError **error)
{
	g_autoptr(GString) text = read_at_most(path, VPMU_MAX_CORE_FILE_SIZE + 1);
	struct vpmu_error cause;
	struct vpmu_core *core;

	if (!text) {
		fail_with(error,
			  "cannot read the core '%s': %s; give a file, or one of 'vpmu list cores'",
			  path, g_strerror(errno));
		return NULL;
	}
	core = vpmu_core_new(text->str, text->len, &cause);
	if (!core)
		fail_with(error, "cannot use the core '%s': %s", path, cause.message);
	return core;
}

static char *joined_changes(const struct core_choice *choice)
{
	return g_strdelimit(g_strjoinv("+", (char **)choice->changes->pdata), ",", '+');
}

bool core_settle(struct core_choice *choice, const struct vpmu_model *pmu, GError **error)
{
	const struct vpmu_model_info *info = vpmu_model_info(pmu);
	g_autofree char *changes = joined_changes(choice);
	const char *name = choice->name ?: info->core;
	struct vpmu_error cause;

	g_clear_pointer(&choice->core, vpmu_core_free);
	if (is_flat(name)) {
		choice->geometry = vpmu_model_geometry(pmu);
		return vpmu_geometry_change(&choice->geometry, changes, &cause) ||
		       fail_with(error, "%s; see 'vpmu list geometry%s'", cause.message,
				 info->core ? " --core flat" : "");
	}
	if (!info->core)
		return fail_with(error, "%s has only the flat costs; leave out --core", info->name);
	choice->core = core_built_in(name) ?: read_core(name, error);
	if (!choice->core)
		return false;
	if (!vpmu_core_change(choice->core, changes, &cause))
		return fail_with(error, "%s; see 'vpmu list geometry'", cause.message);
	choice->geometry = vpmu_core_geometry(choice->core);
	return true;
}

static char *differences(const struct vpmu_core *core, const char *base_name)
{
	struct vpmu_core *base = core_built_in(base_name);
	g_autoptr(GPtrArray) changes = strings_new();

	for (size_t i = 0; vpmu_core_key(i); i++) {
		char ours[VPMU_CORE_VALUE_SIZE], theirs[VPMU_CORE_VALUE_SIZE];

		vpmu_core_value(core, i, ours);
		vpmu_core_value(base, i, theirs);
		if (!g_str_equal(ours, theirs))
			strings_add(changes, "%s=%s", vpmu_core_key(i), ours);
	}
	vpmu_core_free(base);
	return g_strjoinv("+", (char **)changes->pdata);
}

/* A file may change, or be a pipe. This way a snapshot's name also covers all that it said. */
void core_append_properties(const struct core_choice *choice, const struct vpmu_model *pmu,
			    GString *option)
{
	const char *base =
		choice->name && !core_path(choice) ? choice->name : vpmu_model_info(pmu)->core;
	g_autofree char *changes =
		choice->core ? differences(choice->core, base) : joined_changes(choice);

	if (choice->core)
		g_string_append_printf(option, ",vpmu-core=%s", base);
	if (*changes)
		g_string_append_printf(option, ",vpmu-geometry=%s", changes);
}
