// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "qapi/error.h"
#include "qemu/help_option.h"
#include "qemu/qemu-print.h"

#include "qemu/target.h"

static const VPMUTarget *the_target;

void vpmu_target_register(const VPMUTarget *target)
{
	the_target = target;
}

const VPMUTarget *vpmu_target(void)
{
	return the_target;
}

static bool is_for_this_target(const struct vpmu_model *model)
{
	return vpmu_model_info(model)->architecture == the_target->architecture;
}

const struct vpmu_model *vpmu_target_find_model(const char *name, Error **errp)
{
	const struct vpmu_model *model = vpmu_model_find(name);
	g_autoptr(GString) names = NULL;

	if (model && is_for_this_target(model))
		return model;
	names = g_string_new(NULL);
	for (size_t i = 0; (model = vpmu_model_at(i)); i++) {
		if (is_for_this_target(model))
			g_string_append_printf(names, "%s%s", names->len ? ", " : "",
					       vpmu_model_info(model)->name);
	}
	if (is_help_option(name)) {
		qemu_printf("vpmu models: %s\n", names->str);
		exit(EXIT_SUCCESS);
	}
	error_setg(errp, "unknown PMU '%s': vpmu takes one of %s", name, names->str);
	return NULL;
}
