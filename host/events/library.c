// SPDX-License-Identifier: MIT
#include <perfmon/pfmlib_perf_event.h>
#include <vpmu/code.h>
#include "library.h"

#define FORCE "LIBPFM_FORCE_PMU"

#define add_line(lines, ...) g_ptr_array_add(lines, g_strdup_printf(__VA_ARGS__))

static const struct vpmu_model *served;

void library_init(const char *pmu)
{
	g_autofree char *users = g_strdup(g_getenv(FORCE));

	served = vpmu_model_find(pmu);
	if (!vpmu_model_info(served)->libpfm_name)
		return;
	/* Left to itself, it would know the host's events. */
	g_setenv(FORCE, vpmu_model_info(served)->libpfm_name, TRUE);
	pfm_initialize();
	/* The command inherits our environment. */
	if (users)
		g_setenv(FORCE, users, TRUE);
	else
		g_unsetenv(FORCE);
}

const struct vpmu_model *library_model(void)
{
	return served;
}

static bool packs_two_registers(void)
{
	return vpmu_model_format(served)->packs_two_registers;
}

/* Only libpfm4's encoding for perf has Linux's number for the event. */
static uint64_t pack_registers(const char *name, const uint64_t codes[2])
{
	const uint64_t event_field = vpmu_model_format(served)->event_bits;
	struct perf_event_attr attr = { 0 };
	pfm_perf_encode_arg_t request = { .attr = &attr, .size = sizeof(request) };

	if (pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_PERF_EVENT, &request) != PFM_SUCCESS)
		attr.config = event_field;
	return ((codes[0] << 32 | codes[1]) & ~event_field) | (attr.config & event_field);
}

static bool event_info(int index, pfm_event_info_t *info)
{
	*info = (pfm_event_info_t){ .size = sizeof(*info) };
	return pfm_get_event_info(index, PFM_OS_NONE, info) == PFM_SUCCESS;
}

/* With LIBPFM_ENCODE_INACTIVE it also encodes other PMUs' events, whose codes mean others here. */
static bool is_ours(int index)
{
	pfm_pmu_info_t pmu = { .size = sizeof(pmu) };
	pfm_event_info_t event;

	return event_info(index, &event) && pfm_get_pmu_info(event.pmu, &pmu) == PFM_SUCCESS &&
	       !g_strcmp0(pmu.name, vpmu_model_info(served)->libpfm_name);
}

const char *library_encode(const char *name, uint32_t privilege, uint64_t *select, char **qualified)
{
	pfm_pmu_encode_arg_t request = { .size = sizeof(request), .fstr = qualified };
	int levels = (privilege & VPMU_IN_USER ? PFM_PLM3 : 0) |
		     (privilege & VPMU_IN_KERNEL ? PFM_PLM0 : 0);
	int result = pfm_get_os_event_encoding(name, levels, PFM_OS_NONE, &request);

	if (result == PFM_SUCCESS && !is_ours(request.idx))
		result = PFM_ERR_NOTFOUND;
	if (result == PFM_SUCCESS)
		*select = packs_two_registers() ? pack_registers(name, request.codes) :
						  request.codes[0];
	free(request.codes);
	if (result == PFM_ERR_NOINIT)
		return "libpfm4 has no table for it";
	return result == PFM_SUCCESS ? NULL : pfm_strerror(result);
}

uint64_t library_second_code(const char *name)
{
	pfm_pmu_encode_arg_t request = { .size = sizeof(request) };
	uint64_t code = 0;

	if (!packs_two_registers() &&
	    pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_NONE, &request) == PFM_SUCCESS &&
	    request.count > 1)
		code = request.codes[1];
	free(request.codes);
	return code;
}

static bool attribute_info(int index, int number, pfm_event_attr_info_t *info)
{
	*info = (pfm_event_attr_info_t){ .size = sizeof(*info) };
	return pfm_get_event_attr_info(index, number, PFM_OS_NONE, info) == PFM_SUCCESS;
}

void library_add_names(GPtrArray *names)
{
	pfm_event_attr_info_t attribute;
	pfm_event_info_t event;

	for (int number = 0; number < PFM_PMU_MAX; number++) {
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

		if (pfm_get_pmu_info(number, &pmu) != PFM_SUCCESS || !pmu.is_present)
			continue;
		for (int i = pmu.first_event; event_info(i, &event); i = pfm_get_event_next(i)) {
			add_line(names, "%s", event.name);
			for (int a = 0; attribute_info(i, a, &attribute); a++)
				if (attribute.type == PFM_ATTR_UMASK)
					add_line(names, "%s:%s", event.name, attribute.name);
		}
	}
}

void library_describe(const char *name, GPtrArray *rows)
{
	int index = pfm_find_event(name);
	pfm_event_attr_info_t attribute;
	pfm_event_info_t event;

	if (!event_info(index, &event))
		return;
	if (event.equiv)
		add_line(rows, "  alias of\t%s", event.equiv);
	if (library_second_code(name))
		add_line(rows, "  second code\tconfig1=%#" G_GINT64_MODIFIER "x",
			 library_second_code(name));
	for (int a = 0; attribute_info(index, a, &attribute); a++) {
		bool is_privilege =
			g_str_equal(attribute.name, "u") || g_str_equal(attribute.name, "k");

		if (attribute.type == PFM_ATTR_UMASK)
			add_line(rows, "  unit mask\t%s = 0x%02" G_GINT64_MODIFIER "x%s%s%s",
				 attribute.name, attribute.code,
				 attribute.is_dfl ? ", the default" : "",
				 attribute.equiv ? ", alias of " : "",
				 attribute.equiv ? attribute.equiv : "");
		else if (is_privilege)
			add_line(rows, "  modifier\t%s, default as --privilege: %s", attribute.name,
				 attribute.desc);
		else
			add_line(rows, "  modifier\t%s, default %" G_GUINT64_FORMAT ": %s",
				 attribute.name, attribute.dfl_val64, attribute.desc);
	}
}
