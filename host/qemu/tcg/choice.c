// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "qapi/error.h"

#include "base/read.h"
#include "qemu/tcg/choice.h"
#include "qemu/tcg/clock.h"
#include "qemu/tcg/state.h"

static struct vpmu_core *load_core(const char *name, const char *changes, Error **errp)
{
	const char *built_in = vpmu_core_file(name);
	g_autoptr(GString) text =
		built_in ? g_string_new(built_in) : read_at_most(name, VPMU_MAX_CORE_FILE_SIZE + 1);
	struct vpmu_error error;
	struct vpmu_core *core;

	if (!text) {
		error_setg_errno(errp, errno,
				 "vpmu-core: '%s' is none of 'vpmu list cores', and cannot be read",
				 name);
		return NULL;
	}
	core = vpmu_core_new(text->str, text->len, &error);
	if (!core) {
		error_setg(errp, "vpmu-core: %s: %s", name, error.message);
	} else if (!vpmu_core_change(core, changes, &error)) {
		error_setg(errp, "vpmu-geometry: %s", error.message);
		g_clear_pointer(&core, vpmu_core_free);
	}
	return core;
}

/* They share translations, which hold the core's costs, or log one fetch for each line. */
static bool agrees_with_others(const VPMUCounting *c, Error **errp)
{
	CPUState *cpu;

	CPU_FOREACH(cpu) {
		const VPMUCounting *other = cpu->vpmu;

		if (!other || other == c)
			continue;
		if (!other->core != !c->core ||
		    (c->core && !vpmu_core_equals(c->core, other->core))) {
			error_setg(errp, "vpmu-core: all CPUs must have the same core");
			return false;
		}
		if (other->geometry.parts[VPMU_PART_LINE].size !=
		    c->geometry.parts[VPMU_PART_LINE].size) {
			error_setg(errp, "vpmu-geometry: all CPUs must have the same line");
			return false;
		}
	}
	return true;
}

static bool choose_core(VPMUCounting *c, const struct vpmu_model *model,
			const VPMUProperties *properties, Error **errp)
{
	const char *changes = properties->geometry ?: "";
	struct vpmu_error error;

	if (!properties->core || !g_ascii_strcasecmp(properties->core, VPMU_FLAT_CORE)) {
		c->geometry = vpmu_model_geometry(model);
		if (vpmu_geometry_change(&c->geometry, changes, &error))
			return true;
		error_setg(errp, "vpmu-geometry: %s", error.message);
		return false;
	}
	if (!c->target->describes_insns) {
		error_setg(errp, "vpmu-core: this architecture has only the flat costs");
		return false;
	}
	c->core = load_core(properties->core, changes, errp);
	if (!c->core)
		return false;
	c->geometry = vpmu_core_geometry(c->core);
	c->slots = model ? vpmu_model_info(model)->slots : 0;
	return true;
}

bool tcg_vpmu_choose_models(CPUState *cpu, const struct vpmu_model *model,
			    const VPMUProperties *properties, Error **errp)
{
	VPMUCounting *c = cpu->vpmu;

	if (!choose_core(c, model, properties, errp) || !agrees_with_others(c, errp) ||
	    (properties->clock && !clock_choose(cpu, properties->clock, errp)))
		return false;
	if (c->core)
		events_come_from_core(c->tally, properties->clock);
	return true;
}
